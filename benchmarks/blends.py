"""How often `adds` is claimed falsely, and how often it finds a private signal: python -m benchmarks.blends"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit, softmax

from benchmarks.seasons import Replay
from benchmarks.worlds import DAY, binary
from markets.domain.log import Log
from markets.domain.types import BINARY, CATEGORICAL, ORDERED
from scoring.core.claims.blend import remainder_grid
from scoring.core.inputs import Question, Roles
from scoring.core.per_question.batch import Batch
from scoring.core.rules import Rules
from scoring.core.standings.grid import Grid

QUESTIONS = 200
RUNS = {1: 2000, 36: 500, 300: 100}
METHODS, HORIZONS = ("running", "finished"), ("close", "window")
# In log-odds: the spread of a private signal, and of an entrant's noise.
SIGNAL = NOISE = 0.8
# The days of a ten-day question on which the price and the entrants speak, before and after its one piece of news.
PRICE_DAYS, ENTRANT_DAYS = (0, 5), (2, 7)


@dataclass(frozen=True)
class Market:
    """Questions whose price is the true chance at every moment, so that nobody can add to it.

    News moves the price to one of two equally likely distributions. Entrants multiply its log-odds by `scaling`, and
    add `noise`.
    """

    type: object = BINARY
    options: int = 2
    # The mean log-odds of the last option, which is yes.
    centre: float = 0.0
    noise: float = NOISE
    scaling: float = 1.0
    group_size: int = 1

    def draw(self, random, entrants):
        """Return questions and their forecasts. The price is the forecaster numbered `entrants`."""
        groups = QUESTIONS // self.group_size
        log_odds = random.normal(0, 0.8, (groups, self.options)) + random.normal(0, 0.5, (2, groups, self.options))
        log_odds[..., -1] += self.centre
        possible = softmax(log_odds, axis=-1)
        # Before and after the news, by groups, by options. The first of the two possibilities is as random as either.
        prices = np.array([possible.mean(axis=0), possible[0]])
        noise = random.normal(0, self.noise / np.sqrt(2), (entrants, *prices.shape))
        stated = np.concatenate([softmax(self.scaling * np.log(prices) + noise, axis=-1), [prices]])
        outcomes = (random.random((groups, 1)) > prices[1].cumsum(axis=1)[:, :-1]).sum(axis=1)
        stated = stated.repeat(self.group_size, axis=2)
        stated = stated[..., 1:] if self.type is BINARY else stated
        who, step, question = np.indices(stated.shape[:3]).reshape(3, -1)
        days = np.where(who == entrants, np.take(PRICE_DAYS, step), np.take(ENTRANT_DAYS, step))
        width = stated.shape[3]
        terms = {"type": self.type, "width": width, "status": "resolved", "opens_at": 0, "closes_at": 10 * DAY}
        questions = [
            Question(str(n), outcome=float(outcome), group=str(n // self.group_size), **terms)
            for n, outcome in enumerate(outcomes.repeat(self.group_size))
        ]
        return questions, Log.end_to_end(question, who, days * DAY, np.full(len(who), width), stated.ravel())


MARKETS = {
    "noise": Market(),
    "rare events": Market(centre=-4),
    "bolder than the price": Market(noise=0.1, scaling=1.5),
    "more timid than the price": Market(noise=0.1, scaling=0.5),
    "correlated groups of 5": Market(group_size=5),
    "three options": Market(CATEGORICAL, 3),
    "12 ordered options": Market(ORDERED, 12),
}


def replay_blends(questions, results, entrants):
    grid = Grid(results, results.is_scored)
    return Replay.of_grid(questions, remainder_grid(results, grid, grid), entrants)


def who_adds(replay, method):
    """Mark those who are called `adds`: after any resolution of a running board, or at the end of a finished one."""
    looks = replay.looks if method == "running" else replay.looks[-1:]
    return (replay.read_at(looks, method).verdicts() == -1).any(axis=0)


def false_adds(name, horizon, entrants, runs):
    """Return how often anyone at all is called `adds`, by method."""
    random, called = np.random.default_rng([entrants, len(name), len(horizon)]), []
    for _ in range(runs):
        questions, forecasts = MARKETS[name].draw(random, entrants)
        results = Batch(questions, forecasts).score(Rules(horizon=horizon), Roles(reference=entrants))
        replay = replay_blends(questions, results, entrants)
        called.append([who_adds(replay, method).any() for method in METHODS])
    return dict(zip(METHODS, np.mean(called, axis=0), strict=True))


def informed_field(random, count, entrants):
    """Draw a field whose first entrant alone sees a private signal. The price comes last."""
    price, signal = random.normal(0, 1.2, count), random.normal(0, SIGNAL, count)
    stated = price + random.normal(0, NOISE, (entrants, count))
    stated[0] += signal
    # The price is calibrated: it is the mean chance over the signals that it cannot see (MacKay, 1992).
    calibrated = price / np.sqrt(1 + np.pi * SIGNAL**2 / 8)
    return binary(random.random(count) < expit(price + signal), expit(np.vstack([stated, calibrated])), 0.5)


def signal_is_found(count, entrants, runs):
    """Return how often the informed entrant is called `adds` after `count` questions, by method."""
    random, found = np.random.default_rng(count), []
    for _ in range(runs):
        draw = informed_field(random, count, entrants)
        replay = replay_blends(draw.questions, draw.results(Rules(), Roles(reference=entrants)), entrants)
        found.append([replay.read_at([count], method).verdicts()[0, 0] == -1 for method in METHODS])
    return dict(zip(METHODS, np.mean(found, axis=0), strict=True))


def _row(name):
    rates = {horizon: [false_adds(name, horizon, *each) for each in RUNS.items()] for horizon in HORIZONS}
    cells = [
        ", ".join(f"{100 * each[method]:.1f}" for each in rates[horizon])
        for method, horizon in product(METHODS, HORIZONS)
    ]
    return f"| {' | '.join([name, *cells])} |"


def print_blend_rates():
    for count, entrants in [(200, 1), (500, 20)]:
        rates = ", ".join(f"{method} {rate:.0%}" for method, rate in signal_is_found(count, entrants, 2000).items())
        print(f"A private signal is found in a field of {entrants}, at {count} questions: {rates}", flush=True)
    print(f"| Entrants | {' | '.join(f'{method}: {horizon}' for method, horizon in product(METHODS, HORIZONS))} |")
    print("|---" * 5 + "|")
    with ProcessPoolExecutor() as pool:
        for row in pool.map(_row, MARKETS):
            print(row, flush=True)


if __name__ == "__main__":
    print_blend_rates()
