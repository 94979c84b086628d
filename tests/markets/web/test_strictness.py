"""What the API would not act on is a 400."""

import json

import pytest

from markets.web.api.base import ApiView
from tests.brierboard.test_access import routes
from tests.harness.factories import api, ask, errors

QUESTIONS = "/api/v1/tournaments/cup/questions/"
PREDICTIONS = "/api/metaculus/questions/forecast/"


def test_every_endpoint_checks_its_query():
    views = {route: view.cls for route, view in routes() if route.startswith("api/")}
    unchecked = {route for route, view in views.items() if not issubclass(view, ApiView)}
    assert unchecked == {"api/v1/schema/", "api/v1/docs/"}


@pytest.mark.parametrize(
    ("path", "parameter"),
    [
        (f"{QUESTIONS}?tag=weather", "tag"),
        (f"{QUESTIONS}?limit=ten", "limit"),
        (f"{QUESTIONS}?status=open&status=closed", "status"),
        ("/api/v1/tournaments/cup/?limit=1", "limit"),
        ("/api/v1/tournaments/cup/leaderboards/?version=1", "version"),
        ("/api/v1/tournaments/cup/leaderboards/primary/?forecaster=alice", "forecaster"),
        ("/api/metaculus/posts/?categories=weather", "categories"),
    ],
)
def test_a_parameter_that_would_be_ignored(cup, path, parameter):
    assert list(errors(api().get(path))) == [parameter]


def test_a_write_takes_no_parameters(cup, organiser):
    response = api(organiser).post(f"{QUESTIONS}?status=draft", {"title": "Rain?", "closes_at": "tomorrow"})
    assert (list(errors(response)), cup.questions.count()) == (["status"], 0)


def test_what_was_read_can_be_sent_back_but_not_changed(cup, organiser):
    boss, url = api(organiser), f"/api/v1/questions/{ask(cup).pk}/"
    read = boss.get(url).json()
    assert boss.put(url, read | {"title": "Snow?"}).json() == read | {"title": "Snow?"}
    assert list(errors(boss.put(url, read | {"status": "closed"}))) == ["status"]


def test_a_metaculus_field_that_would_be_dropped(cup, organiser):
    body = {"question": ask(cup).pk, "source": "api", "probability_yes": 0.5, "continuous_cdf": None}
    assert api(organiser).post(PREDICTIONS, [body]).status_code == 201
    assert list(errors(api(organiser).post(PREDICTIONS, [body | {"forecaster": "bob"}]))) == ["0.forecaster"]


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("/api/v1/tournaments/cup/leaderboards/", {"metric": "\ud800"}, "metric"),
        (QUESTIONS, [{"type": "\ud800"}], "0.type"),
        (QUESTIONS, {"\ud800": 1}, "body"),
        (PREDICTIONS, [{"probability_yes_per_category": {"\ud800": None}}], "0.probability_yes_per_category"),
    ],
)
@pytest.mark.parametrize("encoding", ["ascii", "utf-8"])
def test_half_a_surrogate_pair(cup, organiser, path, body, field, encoding):
    data = json.dumps(body, ensure_ascii=encoding == "ascii").encode(encoding, "surrogatepass")
    assert list(errors(api(organiser).post(path, data, content_type="application/json"))) == [field]


def test_options_describes_a_path_that_takes_put_and_has_nothing_yet(cup, organiser):
    assert "PUT" in api(organiser).options("/api/v1/tournaments/cup/rule/").json()["actions"]
