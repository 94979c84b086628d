"""How often gaps, or stopping at a good moment, win a rank or a claim: python -m benchmarks.luck [SEASONS]"""

import sys
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from benchmarks.worlds import DAY, Draw, noisy
from markets.domain.log import NO_TIME
from scoring.core.claims.season import Season
from scoring.core.inputs import Question, Roles
from scoring.core.rules import DEFAULT_MIN_ANSWERED, Rules

ROUND, RIVALS, NOISE, EDGE = 50, 20, 0.5, 0.005
PRICE, MODEL = 0, 1
AGAINST_THE_PRICE = Roles(reference=PRICE)
QUESTIONS = 200


def benchmark_season(random, rounds):
    """Draw a price, a model that truly beats it by EDGE, and rivals who add noise to its log-odds."""
    count, step = rounds * ROUND, np.sqrt(EDGE)
    price = random.uniform(step, 1 - step, count)
    chance = price + random.choice([-step, step], count)
    rivals = expit(logit(price) + random.normal(0, NOISE, (RIVALS, count)))
    questions = [
        Question(str(n), status="resolved", outcome=float(y), opens_at=n // ROUND, closes_at=n // ROUND + 1)
        for n, y in enumerate(random.random(count) < chance)
    ]
    return Draw(questions, np.vstack([price, chance, rivals])[:, :, None])


def leaving_at_their_best(draw, min_answered):
    """Make each rival leave, with hindsight, after their best round that still leaves them ranked."""
    count = len(draw.questions)
    loss = (draw.stated[:, :, 0] - [question.outcome for question in draw.questions]) ** 2
    ends = np.arange(ROUND, count + 1, ROUND)
    standing = (loss - loss[PRICE]).cumsum(axis=1)[:, ends - 1] / ends
    is_ranked = (ends >= (min_answered or 0)) | (ends > 0.9 * count)
    stays = ends[np.where(is_ranked, standing, np.inf).argmin(axis=1)]
    stays[[PRICE, MODEL]] = count
    return replace(draw, stated=np.where((np.arange(count) < stays[:, None])[:, :, None], draw.stated, np.nan))


def a_rival_is_first(rounds, seasons, min_answered=DEFAULT_MIN_ANSWERED, can_leave=True):
    random, firsts = np.random.default_rng(rounds), []
    rules = Rules(horizon="close", missing="adjusted", needs_price=True, min_answered=min_answered)
    for _ in range(seasons):
        draw = benchmark_season(random, rounds)
        draw = leaving_at_their_best(draw, min_answered) if can_leave else draw
        firsts.append(draw.board(rules, roles=AGAINST_THE_PRICE)["entries"][0]["entrant"] != MODEL)
    return np.mean(firsts)


def a_leaver_is_called_better(seasons):
    """Measure how often a finished adjusted board calls the baseline's equal better.

    The equal stops where a t-test flatters them most.
    """
    random, called = np.random.default_rng(0), []
    for _ in range(seasons):
        draw = noisy(baseline_noise=0.7)(random, QUESTIONS, np.array([0.7]))
        questions = [replace(each, opens_at=n, closes_at=n + 1) for n, each in enumerate(draw.questions)]
        outcome, baseline = np.array([(each.outcome, *each.baseline) for each in questions]).T
        gap = (draw.stated[0, :, 0] - outcome) ** 2 - (baseline - outcome) ** 2
        draw.stated[0, 20 + (gap.cumsum() / np.sqrt((gap**2).cumsum()))[19:].argmin() :] = np.nan
        [entry] = Draw(questions, draw.stated).board(Rules(missing="adjusted"))["entries"]
        called.append(entry["verdict"] == "better")
    return np.mean(called)


def an_equal_beats_the_reference(seasons, share_seen, first_day):
    """Measure how often the reference's equal is called better than it.

    The reference forecasts a share of the ten-day questions, from that day on. The baseline is a
    coin flip.
    """
    random, called = np.random.default_rng(0), []
    for _ in range(seasons):
        draw = noisy(spread=2)(random, QUESTIONS, np.full(2, 0.7))
        draw.stated[PRICE, round(share_seen * QUESTIONS) :] = np.nan
        questions = [replace(each, opens_at=0, closes_at=10 * DAY) for each in draw.questions]
        board = Draw(questions, draw.stated, (first_day * DAY, NO_TIME)).board(Rules(), roles=AGAINST_THE_PRICE)
        called.append(board["entries"][0]["verdict"] == "better")
    return np.mean(called)


def an_equal_is_ahead_of_the_leader(seasons, rivals, method):
    """Measure how often the leader's equal is said to be ahead of them.

    The leader is first by answering everything, and each rival answers a third.
    """
    random, called = np.random.default_rng(rivals), []
    for _ in range(seasons):
        draw = noisy(spread=2)(random, QUESTIONS, np.full(1 + rivals, 0.7))
        draw.stated[1:][random.random((rivals, QUESTIONS)) > 1 / 3] = np.nan
        called.append(
            any("ahead_of_leader" in entry for entry in draw.board(Rules(), Season(method=method))["entries"])
        )
    return np.mean(called)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 600
    print("| A rival is first | 6 rounds | 20 rounds | 52 rounds |")
    cases = {"without the rule": {"min_answered": None}, "with it": {}, "if nobody could leave": {"can_leave": False}}
    for name, case in cases.items():
        rates = [f"{a_rival_is_first(rounds, runs, **case):.0%}" for rounds in (6, 20, 52)]
        print(f"| {' | '.join([name, *rates])} |", flush=True)
    print(f"A leaver is falsely better: {a_leaver_is_called_better(runs):.1%}")
    for share, day in [(1 / 3, 0), (1, 7)]:
        rate = an_equal_beats_the_reference(runs, share, day)
        print(f"An equal beats a reference that saw {share:.0%} of the questions from day {day}: {rate:.1%}")
    for method in ("running", "finished"):
        rates = [f"{an_equal_is_ahead_of_the_leader(runs, rivals, method):.1%}" for rivals in (1, 35)]
        print(f"An equal is ahead of the leader, {method}, among 1 and 35 rivals: {', '.join(rates)}")
