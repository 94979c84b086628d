"""Mistakes that other forecasting tools have been reported to make, each with its right answer."""

from datetime import UTC, datetime

import pytest
import time_machine

from markets.domain.terms import Terms
from scoring.core.inputs import Roles, core_question
from scoring.core.standings.ledger import outcome_quarter
from tests.harness.factories import api, ask, column, forecast, rescored, settle
from tests.scoring.core.builders import board, by_entrant, head_to_head_of, ledger, question


def test_every_whole_percent_lands_in_one_bin():
    accounts = ledger([question(str(n)) for n in range(101)], [(n, 1, 0, n / 100) for n in range(101)])
    assert [each["count"] for each in accounts.calibration(1, "deciles")["bins"]] == [10] * 9 + [11]
    assert [each["count"] for each in accounts.calibration(1, "confidence")["bins"]] == [19, 20, 20, 20, 22]


@pytest.mark.parametrize(("stated", "outcome", "brier"), [(0.4, 1, 0.36), (0.01, 0, 0.0001)])
def test_a_single_forecast(stated, outcome, brier):
    assert by_entrant(board([question(outcome=outcome)], [(0, 1, 0, stated)]), "score") == {1: pytest.approx(brier)}


def test_an_update_replaces_its_author_in_the_crowd():
    standings = board([question()], [(0, 1, 0, 0.15), (0, 1, 1, 0.51)], horizon="close")
    assert standings["crowd"]["score"] == pytest.approx(0.49**2)


def test_forecasting_alone_adds_nothing_to_peer():
    rows = [(0, 1, 0, 0.9), (0, 2, 0, 0.5), (1, 1, 0, 1), (2, 3, 0, 1)]
    assert by_entrant(board([question(key) for key in "abc"], rows), "peer") == pytest.approx(
        {1: 0.08, 2: -0.08, 3: None}
    )


def test_the_unranked_and_the_reference_count_in_neither_peer_nor_the_crowd():
    standings = board([question()], [(0, 1, 0, 0.6), (0, 2, 0, 1), (0, 3, 0, 1)], Roles({2: "organiser"}, reference=3))
    assert (standings["crowd"]["score"], by_entrant(standings, "peer")) == (pytest.approx(0.16), {1: None, 2: None})


def test_when_everyone_withdraws_coverage_and_peer_stop():
    standings = board([question()], [(0, 1, 0, 0.9), (0, 2, 0, 0.5), (0, 1, 1, None), (0, 2, 1, None)])
    assert by_entrant(standings, "coverage") == {1: 0.1, 2: 0.1}
    assert by_entrant(standings, "peer") == pytest.approx({1: 0.024, 2: -0.024})


def test_a_last_day_forecast_does_not_beat_a_good_one_throughout():
    standings = board([question()], [(0, 1, 9, 0.5), (0, 2, 0, 0.8)])
    assert by_entrant(standings, "score") == pytest.approx({1: 0.25, 2: 0.04})


def test_early_resolution_leaves_coverage_whole():
    assert by_entrant(board([question(known_at=4)], [(0, 1, 0, 0.8)]), "coverage") == {1: 1}


def test_an_old_question_belongs_to_its_own_year():
    assert outcome_quarter(core_question(Terms("old"), "yes", datetime(2019, 12, 31, tzinfo=UTC))) == "2019-Q4"


def test_nothing_in_common_is_not_comparable():
    compared = head_to_head_of([question("a"), question("b")], [(0, 1, 0, 0.9), (1, 2, 0, 0.1)])
    assert (compared["overlap"], compared["verdict"], compared["difference"]) == (0, "not_comparable", None)


def test_correcting_only_known_at_rescores_every_board_and_keeps_the_late_update(cup):
    with time_machine.travel("2020-01-01 01:00+00:00") as clock:
        asked = ask(cup, closes_at="2020-01-01T04:00Z")
        forecast("alice", asked, 0.6)
        clock.move_to("2020-01-01 03:34+00:00")
        forecast("alice", asked, 0.99)
    settle(asked, known_at="2020-01-01T05:00Z")
    before = {each.slug: rescored(cup, each.slug)["entries"] for each in cup.boards.all()}
    settle(asked, known_at="2020-01-01T02:49Z")
    assert all(rescored(cup, slug)["entries"] != entries for slug, entries in before.items())
    assert column(rescored(cup), "score") == {"alice": pytest.approx(0.16)}
    kept = api().get(f"/api/v1/questions/{asked.pk}/forecasts/").json()["results"]
    assert [(each["forecast"], each["too_late"]) for each in kept] == [(0.6, False), (0.99, True)]
