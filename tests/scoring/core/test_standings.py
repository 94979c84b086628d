from dataclasses import replace

import pytest

from scoring.core.inputs import Roles
from scoring.core.rules import RuleError, Rules
from scoring.presenting.wording import cutoff_verb
from tests.scoring.core.builders import DAY, board, by_entrant, question


def test_a_board_with_nothing_scored_has_no_entries_and_null_scores():
    standings = board([question(status="unresolved", outcome=None)], [(0, 1, 0, 0.5)])
    assert (standings["entries"], standings["baseline"], standings["provisional"]) == (
        [],
        {"score": None},
        True,
    )
    assert board([], [])["questions"] == {"scored": 0, "excluded": []}


@pytest.mark.parametrize(
    ("terms", "horizon", "reason"),
    [
        ({"known_at": 0}, "window", "known_before_horizon"),
        ({"known_at": 9.99}, "close", "known_before_horizon"),
        ({}, "close-11d", "horizon_outside_window"),
        ({"known_at": 1}, "open+241h", "horizon_outside_window"),
        ({"weight": 0, "known_at": 0}, "window", "zero_weight"),
        ({"known_at": 10}, "close", None),
        ({}, "close-10d", None),
        ({"closes_at": None, "known_at": 3}, "close-99d", None),
    ],
)
def test_why_a_question_is_left_out(terms, horizon, reason):
    excluded = board([question(**terms)], [], horizon=horizon)["questions"]["excluded"]
    assert excluded == ([{"question": "q", "reason": reason}] if reason else [])


def test_without_an_opening_time_a_question_opens_at_its_first_forecast():
    standings = board([question(opens_at=None)], [(0, 1, 2, 0.8), (0, 2, 6, 0.8)])
    assert by_entrant(standings, "coverage") == {1: 1, 2: 0.5}


def test_without_a_deadline_the_last_counted_forecast_stands_throughout():
    standings = board([question(closes_at=None, known_at=5)], [(0, 1, 1, 0.1), (0, 1, 4, 0.8), (0, 1, 5, 1)])
    assert by_entrant(standings, "score") == {1: pytest.approx(0.04)}


@pytest.mark.parametrize(("extended_on", "score"), [(9, 0.16), (7, 0.01)])
def test_an_extension_moves_only_a_horizon_that_is_still_ahead(extended_on, score):
    extended = replace(question(closes_at=20), extensions=((extended_on * DAY, 10 * DAY),))
    standings = board([extended], [(0, 1, 0, 0.6), (0, 1, 15, 0.9)], horizon="close-2d")
    assert by_entrant(standings, "score") == {1: pytest.approx(score)}


def test_the_unranked_come_last_and_do_not_narrow_the_common_questions():
    rows = [(0, 1, 0, 0.6), (1, 1, 0, 0.6), (0, 2, 0, 1), (1, 3, 9, 1)]
    roles = Roles({2: "organiser"})
    standings = board([question("a"), question("b")], rows, roles, missing="common", min_coverage=0.5)
    assert standings["questions"]["scored"] == 2
    assert [(entry["rank"], entry["unranked"]) for entry in standings["entries"]] == [
        (1, None),
        (None, "organiser"),
        (None, "low_coverage"),
    ]


def test_clipping_is_counted_at_both_ends():
    rows = [(0, 1, 0, 0), (0, 1, 2, 1), (0, 1, 4, 0.5), (0, 1, 11, 0)]
    assert by_entrant(board([question()], rows, metric="log"), "clipped") == {1: 2}


def test_an_infinite_baseline_harms_only_those_it_stands_in_for():
    questions = [question("a", baseline=(0,)), question("b")]
    standings = board(questions, [(0, 1, 0, 1), (1, 1, 0, 1), (1, 2, 0, 1)], metric="log", clip=None)
    assert by_entrant(standings, "score") == {1: 0, 2: "Infinity"}
    assert by_entrant(standings, "skill") == {1: None, 2: None}


@pytest.mark.parametrize(
    "rules",
    [{"metric": "mse"}, {"horizon": "close+1d"}, {"min_coverage": float("nan")}, {"clip": 0.5}, {"level": 1}],
)
def test_bad_rules_name_their_field(rules):
    with pytest.raises(RuleError) as refused:
        Rules(**rules)
    assert [refused.value.field] == list(rules)


def test_an_outcome_with_no_time_is_dated_by_when_it_was_due():
    terms = [{"known_at": 11}, {"known_at": 16}, {}, {"due_at": 14}, {"due_at": 40}, {"due_at": 40, "known_at": 12}]
    questions = [question(str(n), **each) for n, each in enumerate(terms)]
    rows = [(n, 1, 0, 0.5) for n in range(len(terms))]
    [entry] = board(questions, rows, Roles(cutoffs={1: 15 * DAY}))["entries"]
    assert (entry["before_cutoff"], entry["before_cutoff_undated"]) == (4, 2)
    assert cutoff_verb(entry) == "may have resolved"
