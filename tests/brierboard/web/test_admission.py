"""Each kind of request queues among its own kind, and nothing queues in front of a forecast."""

from contextlib import ExitStack, suppress

import pytest

from markets.domain.errors import Busy
from markets.web import admission
from markets.web.admission import FORECASTS, LARGE_READS, READS, WRITES
from tests.harness.factories import account, api, ask, forecast, rescored, settle

BOARD = "/api/v1/tournaments/cup/leaderboards/primary/"


@pytest.fixture
def fill(monkeypatch):
    """Take every place under some limits, and have others give up at once."""
    with ExitStack() as held:

        def take_all(*limits):
            for limit in limits:
                monkeypatch.setattr(limit, "wait_seconds", 0)
                with suppress(Busy):
                    while True:
                        held.enter_context(limit.place())

        yield take_all


@pytest.mark.parametrize("path", [f"{BOARD}?limit=1000", "/t/cup/changes/", "/api/v1/tournaments/cup/changes/"])
def test_a_large_read_is_turned_away_while_the_board_is_served(client, cup, fill, monkeypatch, path):
    question = ask(cup)
    forecast("ann", question, 0.8)
    settle(question)
    rescored(cup)
    monkeypatch.setattr(admission, "MANY_ROWS", 0)
    fill(LARGE_READS)
    refused = client.get(path)
    assert (refused.status_code, refused["Retry-After"], "busy" in refused.text) == (503, "2", True)
    assert [client.get(each).status_code for each in ("/t/cup/", BOARD, "/t/cup/audit.zip")] == [200] * 3


def test_forecasts_get_through_when_every_other_queue_is_full(client, cup, fill):
    question = ask(cup)
    client.force_login(account("bo"))
    fill(READS, LARGE_READS, WRITES)
    assert client.get("/t/cup/").status_code == client.post("/accounts/logout/").status_code == 503
    assert client.get("/healthz").status_code == 200
    assert api(account("ann")).post("/api/v1/forecasts/", {"question": question.pk, "forecast": 0.8}).status_code == 201
    assert client.post(question.get_absolute_url(), {"value0": "30"}).status_code == 302
    assert question.forecasts.count() == 2


@pytest.mark.parametrize(
    "path",
    ["/api/v1/tournaments/cup/forecasts/", "/api/metaculus/questions/forecast/", "/forecast/", "/t/cup/forecast/"],
)
def test_every_door_for_forecasts_is_under_their_limit(client, cup, fill, path):
    assert client.post(path).status_code not in (404, 503)
    fill(FORECASTS)
    assert client.post(path).status_code == 503


def test_a_request_gives_its_place_back_however_it_ends(client, cup):
    paths = ["/t/cup/", "/t/nowhere/", f"{BOARD}?limit=1000", f"{BOARD}?limit=1000&version=99", f"{BOARD}?what=1"]
    assert [client.get(path).status_code for path in paths * 5] == [200, 404, 200, 404, 400] * 5
