import json

import pytest
import time_machine

from markets.forecasts.submitting import Submission, submit_forecasts
from markets.people.participants import add_member, answer_request_to_organise, update_participant
from markets.storage import bulk
from markets.tournaments.running import update_tournament
from scoring.models import BoardVersion, ScoredPart
from scoring.pipeline import publishing, rescoring, scored_parts
from scoring.pipeline.snapshot import take_snapshot
from scoring.services.boards import update_board
from tests.harness.factories import account, api, ask, column, days, forecast, rescored, settle

BOARD = "/api/v1/tournaments/cup/leaderboards/primary/"


@pytest.fixture
def answered(cup):
    question = ask(cup)
    forecast("alice", question, 0.8)
    return question


def test_corrections_and_taking_back_reach_the_board_and_old_versions_stay(cup, answered):
    for outcome, scores in [("yes", {"alice": 0.04}), ("no", {"alice": 0.64}), ("annulled", {}), ("", {})]:
        settle(answered, outcome)
        assert api().get(BOARD).json()["stale"] is True
        assert column(rescored(cup), "score") == pytest.approx(scores)
    assert [each["number"] for each in api().get(f"{BOARD}versions/").json()["results"]] == [4, 3, 2, 1]
    assert column(api().get(f"{BOARD}?version=2").json(), "score") == pytest.approx({"alice": 0.64})
    assert api().get(f"{BOARD}?version=9").status_code == 404


def test_rescoring_again_publishes_nothing_new(cup, answered):
    settle(answered)
    first = rescored(cup)
    update_tournament(cup, title="Renamed")
    assert rescored(cup) == first


def test_only_changed_questions_are_read(cup, answered, monkeypatch):
    settle(answered)
    other = ask(cup)
    rescored(cup)
    read, real = [], bulk.read_log
    monkeypatch.setattr(bulk, "read_log", lambda ids, *rest: read.extend(ids) or real(ids, *rest))
    settle(other)
    incremental = rescored(cup)
    assert read == [other.pk]
    ScoredPart.objects.all().delete()
    update_tournament(cup, title="Renamed")
    assert rescored(cup) == incremental


def test_renaming_a_board_scores_nothing_again(cup, answered):
    settle(answered)
    rescored(cup)
    parts = set(ScoredPart.objects.values_list("pk"))
    update_board(cup.boards.get(is_primary=True), title="Renamed")
    assert rescored(cup)["title"] == "Renamed"
    assert set(ScoredPart.objects.values_list("pk")) == parts


def test_a_slow_worker_cannot_replace_a_newer_board(cup, answered):
    settle(answered)
    old = take_snapshot(cup.pk)
    settle(answered, "no")
    newer = rescored(cup)
    scored_parts.refresh_parts(old)
    publishing.publish(old)
    assert rescored(cup) == newer


def test_a_version_leaves_out_a_forecast_that_was_stored_after_its_snapshot(cup, answered):
    arrived_at = days(0)
    settle(answered)
    earlier = take_snapshot(cup.pk)
    submit_forecasts(account("bob"), [Submission(answered.pk, [0.3])], arrived_at=arrived_at)
    scored_parts.refresh_parts(earlier)
    publishing.publish(earlier)
    assert column(api().get(BOARD).json(), "score").keys() == {"alice"}
    assert column(rescored(cup), "score").keys() == {"alice", "bob"}


def test_a_failure_leaves_the_old_board_says_so_and_is_retried(cup, answered, organiser, client, monkeypatch):
    settle(answered)
    rescored(cup)
    settle(answered, "no")
    with monkeypatch.context() as patch:
        patch.setattr(publishing, "build_standings", lambda *_: 1 / 0)
        rescoring.rescore(cup.pk)
    board = api().get(BOARD).json()
    assert (board["stale"], column(board, "score")) == (True, pytest.approx({"alice": 0.04}))
    page = client.get("/t/cup/").text
    assert "Rescoring failed" in page
    assert "ZeroDivisionError" not in page + json.dumps(board)
    client.force_login(organiser)
    assert "ZeroDivisionError" in client.get("/admin/scoring/board/").text
    with time_machine.travel(days(0.01)):
        assert rescoring.tournaments_behind() == [cup.pk]
    assert column(rescored(cup), "score") == pytest.approx({"alice": 0.64})


def test_who_is_unranked(cup, organiser):
    question, owner = ask(cup), account("owner")
    former = add_member(cup, account("former"), is_organiser=True)
    update_participant(former, is_organiser=False)
    for user in [
        organiser,
        former.user,
        account("root", is_superuser=True),
        account("house-bot", owner=organiser, is_primary_bot=True),
        account("first-bot", owner=owner, is_primary_bot=True),
        account("second-bot", owner=owner),
    ]:
        forecast(user, question, 0.7)
    settle(question)
    assert column(rescored(cup), "unranked") == {
        "first-bot": None,
        "second-bot": "secondary_bot",
        **dict.fromkeys(["organiser", "former", "root", "house-bot"], "organiser"),
    }


def test_a_published_board_holds_no_name(cup, answered):
    settle(answered)
    rescored(cup)
    assert "alice" not in str(list(BoardVersion.objects.values()))


def test_a_bot_that_organises_unranks_its_owner_whenever_they_join(cup):
    question = ask(cup)
    forecast("early", question, 0.7)
    for owner in ("early", "late"):
        add_member(cup, account(f"{owner}-bot", owner=account(owner)), is_organiser=True)
    answer_request_to_organise(cup, account("early"), accepts=True)
    forecast("late", question, 0.7)
    settle(question)
    assert column(rescored(cup), "unranked") == {"early": "organiser", "late": "organiser"}
