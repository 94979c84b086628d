"""A quick pass over the simulations that error_rates.py, intervals.py and luck.py in benchmarks/ run in full."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.error_rates import best_is_found, false_claims, false_claims_at_a_chosen_finish
from benchmarks.intervals import description_errors
from benchmarks.luck import (
    a_leaver_is_called_better,
    a_rival_is_first,
    an_equal_beats_the_reference,
    an_equal_is_ahead_of_the_leader,
)
from benchmarks.seasons import Replay
from benchmarks.worlds import WORLDS
from scoring.core.claims.season import Season
from scoring.core.rules import Rules

pytestmark = pytest.mark.on_sqlite

IN_GROUPS_OF_5 = ["correlated groups of 5", "rare events, needlessly in groups of 5"]
SIDES = {"better": -1, "worse": 1}


@pytest.mark.parametrize("world", WORLDS)
def test_descriptions_are_rarely_wrong(world):
    for count, runs in [(20, 100), (100, 80), (500, 30)]:
        rates = description_errors(world, count, runs)
        assert max(rates["range misses"], rates["best is out"]) <= 0.07, (count, rates)
        if world in IN_GROUPS_OF_5 and count == 20:
            # Four groups are too few for anyone to be judged.
            assert "mean coverage" not in rates, rates
        else:
            assert rates["mean coverage"] >= 0.88, (count, rates)


@pytest.mark.parametrize("world", WORLDS)
def test_false_claims_are_rare_over_a_season(world):
    """So few runs can only bound the rate over all the claims."""
    rates = [rate for size, runs in [(1, 40), (2, 40), (36, 15)] for rate in false_claims(world, size, runs).values()]
    assert np.mean(rates) <= 0.05


@pytest.mark.parametrize(("size", "runs"), [(1, 400), (2, 400), (1000, 15)])
def test_each_false_claim_is_rare_among_equals(size, runs):
    rates = false_claims("equal skills", size, runs)
    assert max(rates.values()) <= 0.07, rates


def test_picking_the_moment_to_finish_gains_nothing():
    rates = false_claims_at_a_chosen_finish(2, 400)
    assert max(rates.values()) <= 0.07, rates


def test_picking_the_moment_to_leave_wins_no_claim():
    assert a_leaver_is_called_better(400) <= 0.07


def test_picking_the_moment_to_leave_seldom_wins_a_benchmark():
    assert a_rival_is_first(20, 60) <= 0.07
    assert a_rival_is_first(20, 30, min_answered=None) >= 0.8


@pytest.mark.parametrize(("share_seen", "first_day"), [(1 / 3, 0), (1, 7)])
def test_a_references_gaps_win_no_claim(share_seen, first_day):
    assert an_equal_beats_the_reference(200, share_seen, first_day) <= 0.07


@pytest.mark.parametrize("rivals", [1, 35])
def test_an_equal_is_seldom_called_ahead_of_the_leader(rivals):
    assert an_equal_is_ahead_of_the_leader(200, rivals, "finished") <= 0.07


def test_the_best_of_36_is_found():
    found = best_is_found(250)
    assert found["finished", 100] >= 0.5
    assert found["running", 200] >= 0.55


@pytest.mark.parametrize("method", ["running", "finished"])
@pytest.mark.parametrize(
    "name", ["spread skills", "correlated groups of 5", "patchy coverage", "by June, with early yeses", "normal, wis"]
)
def test_the_simulation_claims_what_the_boards_do(name, method):
    world, rules = WORLDS[name], Rules(metric=WORLDS[name].metric)
    draw = world.draw(np.random.default_rng(1), 200, world.field(5)[0])
    # One entrant knows much of each outcome, so that there is something to claim.
    draw.stated[0] = 0.5 * draw.stated[0] + 0.5 * np.array([[each.outcome] for each in draw.questions])
    replay = Replay.of(draw, rules).read_at([19, 47, 103, 148, 200], method)
    assert replay.verdicts().any()
    for resolved, sides, leader in zip(replay.resolved, replay.verdicts(), replay.real_leaders(), strict=True):
        pairs = list(zip(draw.questions, resolved, strict=True))
        questions = [each if is_in else replace(each, status="unresolved", known_at=None) for each, is_in in pairs]
        now = max(each.known_at or 0 for each in questions)
        board = replace(draw, questions=questions).board(rules, Season(now, False, method))
        claimed = {entry["entrant"]: SIDES.get(entry["verdict"], 0) for entry in board["entries"]}
        assert claimed == dict(enumerate(sides))
        assert leader == (board["entries"][0]["entrant"] if board["lead"] == "real" else -1)
