"""A benchmark's board: rounds of questions whose baseline is the opening price, against the price at the deadline."""

import numpy as np
import pytest

from scoring.core.claims.season import Season
from scoring.core.inputs import Roles
from scoring.core.per_question.batch import Batch
from scoring.core.rules import RuleError, Rules
from scoring.core.standings.board import build_standings
from tests.scoring.core.builders import board, by_entrant, forecasts, question

MARKET, SIZE, ROUNDS = 9, 30, 3
ROSTER = Roles({MARKET: "market"}, MARKET)
RULES = {"horizon": "close", "missing": "adjusted", "needs_price": True, "min_active_coverage": 0.9}
EVERY = range(SIZE * ROUNDS)


def missing_by(n, miss):
    return abs(n % 2 - miss)


def price(n):
    """Each round is harder than the one before."""
    return missing_by(n, 0.1 + 0.15 * (n // SIZE) + 0.01 * (n % 7))


QUESTIONS = [
    question(
        str(n),
        n % 2,
        opens_at=n // SIZE * 7,
        closes_at=n // SIZE * 7 + 2,
        baseline=(missing_by(n, 0.3 + 0.01 * (n % 5)),),
        weight=1 + n % 3,
        group=f"event {n // 2}",
    )
    for n in EVERY
]


def answers(who, positions, said):
    return [(n, who, n // SIZE * 7 + 1, said(n)) for n in positions]


def noisy(n):
    return missing_by(n, 0.6 - 0.2 * (n // SIZE))


PRICES = answers(MARKET, EVERY, price)


def test_a_question_without_a_price_is_left_out_after_every_other_reason():
    questions = [question(key) for key in ("priced", "none", "late", "withdrawn", "unshared", "old")]
    questions += [question("early", known_at=3), question("practice", weight=0)]
    prices = [(0, 9, 5, 0.6), (2, 9, 11, 0.6), (3, 9, 1, 0.6), (3, 9, 2, None), (4, 9, 10, 0.6), (5, 9, -3, 0.8)]
    rows = [*prices, *((n, 1, 1, 0.9) for n in (0, 2, 3, 4, 5)), *((n, 2, 1, 0.7) for n in (0, 5))]
    standings = board(questions, rows, ROSTER, horizon="close", missing="common", needs_price=True)
    assert {item["question"]: item["reason"] for item in standings["questions"]["excluded"]} == {
        **dict.fromkeys(["none", "late", "withdrawn"], "no_price"),
        "unshared": "not_common",
        "early": "known_before_horizon",
        "practice": "zero_weight",
    }
    assert standings["baseline"]["score"] == pytest.approx((0.16 + 0.04) / 2)
    assert by_entrant(standings, "score") == pytest.approx({1: 0.01, 2: 0.09})
    assert (standings["reference_coverage"], standings["claims"]["questions"]) == (1, 2)


def test_with_no_price_at_all_there_are_no_entries():
    standings = board(QUESTIONS, answers(1, EVERY, noisy), ROSTER, **RULES)
    assert (standings["entries"], standings["questions"]["scored"]) == ([], 0)


def test_boards_scored_together_do_not_share_a_crowd_across_this_rule():
    batch = Batch(QUESTIONS, forecasts([*PRICES[1:], *answers(1, EVERY, noisy)]))
    cells = [batch.score(Rules(horizon="close", needs_price=needs), ROSTER).cells for needs in (True, False)]
    assert [sorted(each["entrant"][each["question"] == 0]) for each in cells] == [[], [-1, 1]]


@pytest.mark.parametrize("metric", ["brier", "log"])
@pytest.mark.parametrize("stay", [EVERY, EVERY[SIZE:], EVERY[-SIZE:], EVERY[:SIZE]])
def test_a_copy_of_the_price_ties_with_it_whenever_it_joined(metric, stay):
    rows = [*PRICES, *answers(1, stay, price), *answers(2, EVERY, noisy), *answers(3, EVERY[:SIZE], noisy)]
    standings = board(QUESTIONS, rows, ROSTER, metric=metric, **RULES)
    [copy] = [entry for entry in standings["entries"] if entry["entrant"] == 1]
    assert (copy["difference"], copy["skill"], copy["score"]) == (0, 0, standings["baseline"]["score"])


def test_a_score_is_the_markets_plus_the_mean_gap_over_the_stay():
    answered = [n for n in EVERY[SIZE:] if n % 20]
    standings = board(
        QUESTIONS, [*PRICES, *answers(1, answered, noisy), *answers(2, EVERY[:SIZE], noisy)], ROSTER, **RULES
    )
    weights = np.array([each.weight for each in QUESTIONS])
    markets = np.array([(price(n) - n % 2) ** 2 for n in EVERY])
    own = np.array([((noisy(n) if n in answered else QUESTIONS[n].baseline[0]) - n % 2) ** 2 for n in EVERY])
    gap, market = np.average((own - markets)[SIZE:], weights=weights[SIZE:]), np.average(markets, weights=weights)
    assert standings["baseline"]["score"] == pytest.approx(market)
    assert by_entrant(standings, "score")[1] == pytest.approx(market + gap)
    assert by_entrant(standings, "difference")[1] == pytest.approx(gap)
    # The two never met, and the market links them.
    assert by_entrant(standings, "unranked") == {1: None, 2: None}


def test_whoever_skips_most_questions_does_not_inherit_the_opening_price():
    rows = [*PRICES, *answers(1, EVERY, lambda n: 0.5), *answers(2, EVERY[::3], price)]
    assert by_entrant(board(QUESTIONS, rows, ROSTER, **RULES | {"min_active_coverage": 0}), "rank") == {2: 1, 1: 2}
    standings = board(QUESTIONS, rows, ROSTER, **RULES)
    assert by_entrant(standings, "unranked") == {1: None, 2: "low_coverage"}
    assert by_entrant(standings, "active_coverage") == pytest.approx({1: 1, 2: 1 / 6})


def test_one_answer_in_a_round_puts_the_whole_round_in_the_stay():
    questions = [question(str(n), opens_at=n // 10, closes_at=n // 10 + 1) for n in range(250)]

    def answered(who, positions):
        return [(n, who, None, 0.9) for n in positions]

    rows = answered(MARKET, range(250)) + answered(1, range(5, 250, 10)) + answered(2, range(9, 41))
    rows += answered(3, [n for n in range(200, 250) if n % 10]) + answered(
        4, [n for n in range(201, 250) if n % 10][1:]
    )
    standings = board(questions, rows, ROSTER, **RULES)
    assert by_entrant(standings, "active_coverage") == pytest.approx({1: 0.1, 2: 32 / 50, 3: 0.9, 4: 0.88})
    assert by_entrant(standings, "rank") == {1: None, 2: None, 3: 1, 4: None}


def test_a_slice_ranks_only_those_who_covered_both_it_and_the_board():
    within = np.array([n % 15 == 0 for n in EVERY])
    skips_the_slice = [n for n in EVERY if not within[n] or n < 60]
    rows = [*PRICES, *answers(1, EVERY, noisy), *answers(2, EVERY[::15], price), *answers(3, skips_the_slice, price)]
    results = Batch(QUESTIONS, forecasts(rows)).score(Rules(**RULES), ROSTER)
    standings = build_standings(QUESTIONS, results, Rules(**RULES), ROSTER, Season(), within=within)
    assert by_entrant(standings, "unranked") == {1: None, 2: "low_coverage", 3: "low_coverage"}


@pytest.mark.parametrize("rule", [{"min_active_coverage": 90}, {"min_active_coverage": np.nan}, {"needs_price": "no"}])
def test_impossible_rules_are_refused(rule):
    with pytest.raises(RuleError) as refusal:
        Rules(**rule)
    assert [refusal.value.field] == list(rule)
