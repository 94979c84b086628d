"""No tactic beats honesty in expected sum(w * loss) on the default board.

The expectations are exact: each way that things can turn out is a question, weighted by its chance.
"""

import numpy as np
import pytest

from scoring.core.inputs import Roles
from scoring.services.boards import ROUND_RULES
from tests.scoring.core.builders import board, by_entrant, question

STEPS = 20
HAZARD = 1 - 0.5 ** (1 / STEPS)
DAYS = np.arange(STEPS) * 10 / STEPS


def scores(worlds, tactic):
    """Worlds are (chance, terms, the honest forecast at each step). Everyone shares one denominator."""
    questions = [question(str(n), weight=chance, **terms) for n, (chance, terms, _) in enumerate(worlds)]
    rows = [
        (place, entrant, day, stated)
        for place, (_, _, beliefs) in enumerate(worlds)
        for entrant, play in enumerate([honest, tactic])
        for day, stated in play(np.array(beliefs))
    ]
    found = by_entrant(board(questions, rows), "score")
    return found[0], found[1]


def by_june():
    """An event with a constant hazard, which ends the question early when it happens."""
    beliefs = 1 - (1 - HAZARD) ** (STEPS - np.arange(STEPS))
    yes = [
        ((1 - HAZARD) ** n * HAZARD, {"outcome": 1, "known_at": (n + 1) * 10 / STEPS}, beliefs) for n in range(STEPS)
    ]
    return [*yes, (0.5, {"outcome": 0}, beliefs)]


def with_news():
    """Easy and hard questions, on which good or bad news comes half way."""
    return [
        (later if outcome else 1 - later, {"outcome": outcome}, [prior] * (STEPS // 2) + [later] * (STEPS // 2))
        for prior, step in [(0.05, 0.04), (0.35, 0.25), (0.6, 0.3), (0.92, 0.05)]
        for later in (prior - step, prior + step)
        for outcome in (0, 1)
    ]


def ordered(width, **terms):
    return {"type": "ordered", "width": width} | terms


def when():
    """On which quarter of the window the same event falls, or "later". It ends the question when it happens."""
    chance_on_step = (1 - HAZARD) ** np.arange(STEPS) * HAZARD
    still_possible = np.triu(np.tile(chance_on_step, (STEPS, 1))).reshape(STEPS, 4, -1).sum(axis=2)
    beliefs = normalised(np.column_stack([still_possible, np.full(STEPS, 0.5)]))
    early = [
        (chance, ordered(5, outcome=4 * n // STEPS, known_at=(n + 1) * 10 / STEPS), beliefs)
        for n, chance in enumerate(chance_on_step)
    ]
    return [*early, (0.5, ordered(5, outcome=4), beliefs)]


def how_many():
    """An easy count and a hard one. Half way, news points up or down."""
    worlds = []
    for after_news in np.array([[[0.9, 0.08, 0.02], [0.8, 0.1, 0.1]], [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]]]):
        for later in after_news:
            beliefs = [after_news.mean(axis=0)] * (STEPS // 2) + [later] * (STEPS // 2)
            worlds += [(chance, ordered(3, outcome=outcome), beliefs) for outcome, chance in enumerate(later)]
    return worlds


def normalised(weights):
    return weights / weights.sum(axis=1, keepdims=True)


def certain_of(options, beliefs):
    return np.eye(beliefs.shape[1])[options]


def honest(beliefs):
    return list(zip(DAYS, beliefs, strict=True))


TACTICS = {
    "answering only when it looks easy": lambda b: [(d, p if abs(p - 0.5) > 0.4 else None) for d, p in honest(b)],
    "waiting until the last day": lambda b: [(day, p) for day, p in honest(b) if day >= 9],
    "99% until the very end": lambda b: [(0, 0.99), (9.999, 0.01)],
    "inflating early": lambda b: honest(np.minimum(b + 0.2 * (1 - DAYS / 10), 1)),
    "exaggerating": lambda b: honest(b**2 / (b**2 + (1 - b) ** 2)),
    "withdrawing when losing": lambda b: [(day, p if p >= b[0] else None) for day, p in honest(b)],
    "jittering a thousand times": lambda b: [
        (n / 100, b[n * STEPS // 1000] * (1 + 0.02 * (-1) ** n)) for n in range(1000)
    ],
}


@pytest.mark.parametrize("worlds", [by_june, with_news])
@pytest.mark.parametrize("tactic", TACTICS)
def test_the_tactic_loses(worlds, tactic):
    honest_score, tactical_score = scores(worlds(), TACTICS[tactic])
    assert honest_score < tactical_score


ORDERED_TACTICS = {
    "answering only when it looks easy": lambda b: [(day, p if p.max() > 0.7 else None) for day, p in honest(b)],
    "waiting until the last day": TACTICS["waiting until the last day"],
    "always saying now": lambda b: honest(certain_of((b > 0).argmax(axis=1), b)),
    "leaning early": lambda b: honest(normalised(b * 0.8 ** np.arange(b.shape[1]))),
    "leaning late": lambda b: honest(normalised(b * 1.2 ** np.arange(b.shape[1]))),
    "staking all on the median": lambda b: honest(certain_of((b.cumsum(axis=1) >= 0.5).argmax(axis=1), b)),
    "hedging towards the middle": lambda b: honest(0.9 * b + 0.1 * certain_of(b.shape[1] // 2, b)),
    "exaggerating": lambda b: honest(normalised(b**2)),
    "withdrawing when losing": lambda b: [(day, p if p[0] >= b[0, 0] else None) for day, p in honest(b)],
}


@pytest.mark.parametrize("worlds", [when, how_many])
@pytest.mark.parametrize("tactic", ORDERED_TACTICS)
def test_the_tactic_loses_on_ordered_questions(worlds, tactic):
    honest_score, tactical_score = scores(worlds(), ORDERED_TACTICS[tactic])
    assert honest_score < tactical_score


@pytest.mark.parametrize("worlds", [by_june, with_news, when, how_many])
def test_repeating_ones_belief_a_thousand_times_changes_nothing(worlds):
    honest_score, busy_score = scores(worlds(), lambda b: [(n / 100, b[n * STEPS // 1000]) for n in range(1000)])
    assert busy_score == pytest.approx(honest_score, abs=1e-12)


@pytest.mark.parametrize("needs_price", [True, False])
@pytest.mark.parametrize(("seen", "start"), [(100, 0), (300, 7)], ids=["a third of the questions", "from day 7"])
def test_watering_down_a_reference_is_proven_worse_whatever_its_gaps(seen, start, needs_price):
    questions = [question(str(n), n % 2) for n in range(300)]
    rows = [(n, 0, start, abs(n % 2 - 0.1)) for n in range(seen)] + [(n, 1, 0, abs(n % 2 - 0.3)) for n in range(300)]
    [entry] = board(questions, rows, Roles(reference=0), needs_price=needs_price)["entries"]
    assert (entry["difference"], entry["verdict"]) == (pytest.approx(0.09 - 0.01), "worse")


@pytest.mark.parametrize("rounds", [2, 6, 20])
def test_leaving_after_one_lucky_round_does_not_lead_the_default_benchmark_board(rounds):
    count = 50 * rounds
    questions = [question(str(n), opens_at=n // 50, closes_at=n // 50 + 1) for n in range(count)]
    plays = [(0, 0.6, count), (1, 0.65, count), (2, 0.9, 50)]
    rows = [(n, who, None, stated) for who, stated, stay in plays for n in range(stay)]
    standings = board(questions, rows, Roles(reference=0), **ROUND_RULES.to_json())
    assert by_entrant(standings, "rank") == {1: 1, 2: None}
