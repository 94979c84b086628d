"""On an adjusted board, entrants choose when to stop. That must win them neither a rank nor a claim."""

import numpy as np
import pytest

from scoring.core.rules import RuleError, Rules
from tests.scoring.core.builders import board, by_entrant, question


def answers(entrant, positions):
    return [(n, entrant, None, 0.9) for n in positions]


def one_by_one(count, group_size=1):
    return [question(str(n), opens_at=n, closes_at=n + 1, group=str(n // group_size)) for n in range(count)]


@pytest.mark.parametrize("seed", range(20))
def test_a_rank_takes_the_minimum_or_for_those_still_playing_half_the_busiest(seed):
    random = np.random.default_rng(seed)
    count, least, group_size = (int(random.integers(*limits)) for limits in [(20, 120), (0, 60), (1, 3)])
    played = {0: np.arange(0, count, 1 + seed % 3)}
    played |= {
        who: random.integers(0, random.integers(1, count + 1), random.integers(1, count)) for who in range(1, 12)
    }
    rows = [row for who, positions in played.items() for row in answers(who, set(positions.tolist()))]
    standings = board(one_by_one(count, group_size), rows, missing="adjusted", min_answered=least)

    groups = {who: len(set(positions // group_size)) for who, positions in played.items()}
    half = -(-max(groups.values()) // 2)
    needed = {who: min(least, half) if played[who].max() + 1 > 0.9 * count else least for who in played}
    lacking = {who: max(needed[who] - groups[who], 0) for who in played}
    assert by_entrant(standings, "answers_needed") == lacking
    assert by_entrant(standings, "unranked") == {who: "low_coverage" if lacking[who] else None for who in played}


def test_the_last_tenth_is_counted_in_questions_and_one_answer_reaches_a_whole_round():
    questions = [question(str(n), opens_at=opens, closes_at=9) for n, opens in enumerate([0] * 80 + [1] * 15 + [2] * 5)]
    rows = answers(1, range(100)) + answers(2, range(81)) + answers(3, range(80))
    standings = board(questions, rows, missing="adjusted", min_answered=500)
    assert by_entrant(standings, "answers_needed") == {1: 0, 2: 0, 3: 420}


def test_the_unranked_keep_their_score_and_verdict():
    rows = answers(1, range(100)) + answers(2, range(50))
    leaver = board(one_by_one(100), rows, missing="adjusted", min_answered=500)["entries"][1]
    assert (leaver["rank"], leaver["score"], leaver["verdict"]) == (None, pytest.approx(0.01), "better")


@pytest.mark.parametrize(("missing", "method"), [("baseline", "finished"), ("adjusted", "running")])
def test_a_finished_adjusted_board_keeps_the_running_method(missing, method):
    standings = board(one_by_one(30), answers(1, range(30)), missing=missing)
    assert (standings["finished"], standings["claims"]["method"]) == (True, method)


@pytest.mark.parametrize("value", [-1, 2.5, True, "20", 10**10])
def test_the_minimum_is_a_count(value):
    with pytest.raises(RuleError, match="whole number"):
        Rules(missing="adjusted", min_answered=value)
