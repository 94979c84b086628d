import pytest
import time_machine
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from markets.models import Forecast, Participant
from markets.tournaments.running import create_tournament
from markets.web.api.protocol import LARGEST_BATCH, LARGEST_BODY
from tests.harness.factories import account, api, ask, days, errors, forecast, settle

URL = "/api/v1/forecasts/"


@pytest.fixture
def alice(db):
    return api(account("alice"))


def test_the_server_sets_the_time_and_updates_are_new_rows(cup, alice):
    question, before = ask(cup), timezone.now()
    body = {
        "question": question.pk,
        "forecast": 0.7,
        "rationale": "Clouds.",
    }
    for field, value in [("submitted_at", "2001-01-01T00:00:00Z"), ("forecaster", "bob")]:
        assert list(errors(alice.post(URL, body | {field: value}))) == [field]
    stored = alice.post(URL, body).json()
    assert before <= parse_datetime(stored["submitted_at"]) <= timezone.now()
    alice.post(URL, [{"question": question.pk, "forecast": 1}, {"question": question.pk, "forecast": "withdrawn"}])
    history = alice.get(URL).json()["results"]
    assert [(row["forecast"], row["rationale"]) for row in history] == [
        (0.7, "Clouds."),
        (1, ""),
        ("withdrawn", ""),
    ]


@pytest.mark.parametrize(
    "value",
    [
        "NaN",
        "Infinity",
        "1e999",
        "9" * 400,
        "true",
        "null",
        '"0.5"',
        "1.01",
        "-0.01",
        "[0.5,0.5]",
        "[]",
        "{}",
    ],
)
def test_a_bad_value_names_its_item_and_stores_nothing(cup, alice, value):
    question = ask(cup)
    body = f'[{{"question": {question.pk}, "forecast": 0.5}}, {{"question": {question.pk}, "forecast": {value}}}]'
    assert list(errors(alice.post(URL, body, content_type="application/json"))) == ["1.forecast"]
    assert not Forecast.objects.exists()
    assert not Participant.objects.filter(name="alice").exists()


@pytest.mark.parametrize(
    ("values", "status"),
    [
        ([0.33, 0.33, 0.33], 201),
        ([0.337, 0.337, 0.337], 201),
        ([0.3, 0.3, 0.3], 400),
        ([0.5, 0.5], 400),
        (1, 400),
    ],
)
def test_categorical_forecasts(cup, alice, values, status):
    question = ask(cup, type="categorical", options=["a", "b", "c"])
    response = alice.post(URL, {"question": question.pk, "forecast": values})
    assert response.status_code == status
    assert response.json()["forecast"] == values if status == 201 else list(errors(response)) == ["forecast"]


def test_limits_and_malformed_bodies(cup, alice):
    item = {"question": ask(cup).pk, "forecast": 0.5}
    assert "1000" in str(errors(alice.post(URL, [item] * (LARGEST_BATCH + 1))))
    assert "MiB" in errors(alice.post(URL, item | {"rationale": "x" * LARGEST_BODY}), 413)[None]
    assert list(errors(alice.post(URL, item | {"rationale": "x" * 20_001}))) == ["rationale"]
    assert list(errors(alice.post(URL, item | {"rationale": "a\x00b"}))) == ["rationale"]
    assert list(errors(alice.post(URL, item | {"rational": "typo"}))) == ["rational"]
    assert list(errors(alice.post(URL, item | {"question": True}))) == ["question"]
    assert list(errors(alice.post(URL, [None, item | {"forecast": None}]))) == ["0", "1.forecast"]
    assert list(errors(alice.post(URL, [item | {"forecast": None}]))) == ["0.forecast"]
    assert list(errors(alice.get(f"{URL}?question={10**30}"))) == ["question"]
    assert "JSON" in errors(alice.post(URL, "[" * 100_000, content_type="application/json"))[None]
    assert "slash" in errors(alice.post(URL[:-1], item), 404)[None]
    assert not Forecast.objects.exists()


def test_a_closed_or_once_resolved_question_gives_409(cup, alice):
    closed, taken_back = ask(cup, closes_at=days(-1)), ask(cup)
    settle(taken_back)
    settle(taken_back, "")
    for question in (closed, taken_back):
        assert list(errors(alice.post(URL, {"question": question.pk, "forecast": 0.5}), 409)) == ["question"]


def test_a_question_takes_forecasts_before_it_opens(cup, alice):
    assert alice.post(URL, {"question": ask(cup, opens_at=days(1)).pk, "forecast": 0.5}).status_code == 201


def test_drafts_and_private_questions_look_like_no_question(cup, organiser, alice):
    private = create_tournament(organiser, slug="private", title="Private")
    for question in (ask(cup, published=False), ask(private, closes_at=days(-1))):
        assert "no question" in errors(alice.post(URL, {"question": question.pk, "forecast": 0.5}))["question"]
        assert alice.get(f"/api/v1/questions/{question.pk}/").status_code == 404


def test_a_retry_stores_one_forecast_even_after_the_close(cup, alice):
    body, key = {"question": ask(cup).pk, "forecast": 0.7, "rationale": "Why."}, {"Idempotency-Key": "k"}
    first = alice.post(URL, body, headers=key)
    with time_machine.travel(days(11)):
        again = alice.post(URL, body, headers=key)
    assert (again.status_code, again.json()) == (201, first.json())
    assert errors(alice.post(URL, body | {"forecast": 0.8}, headers=key), 409)
    assert Forecast.objects.count() == 1
    assert api(account("bob")).post(URL, body, headers=key).json()["id"] != first.json()["id"]


def test_a_refused_attempt_does_not_use_up_its_key(cup, alice):
    body, key = {"question": ask(cup).pk, "forecast": 7}, {"Idempotency-Key": "k"}
    assert alice.post(URL, body, headers=key).status_code == 400
    assert alice.post(URL, body | {"forecast": 0.7}, headers=key).status_code == 201


def test_lists_are_paged(cup, alice):
    question = ask(cup)
    for value in (0.1, 0.2, 0.3):
        forecast("alice", question, value)
    page = alice.get(f"{URL}?limit=2").json()
    assert [row["forecast"] for row in page["results"] + alice.get(page["next"]).json()["results"]] == [
        0.1,
        0.2,
        0.3,
    ]
