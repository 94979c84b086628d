"""Simulated tournaments whose true expected scores are known, to test the board's claims against."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from markets.domain.log import NO_TIME, Log
from markets.domain.types import CATEGORICAL, NUMERIC, ORDERED
from scoring.core.claims.season import Season
from scoring.core.inputs import Question, Roles
from scoring.core.per_question.batch import Batch
from scoring.core.rules import Rules
from scoring.core.standings.board import build_standings

LEVELS = (0.05, 0.5, 0.95)
DAY = 86_400_000_000


@dataclass(frozen=True)
class Draw:
    """One simulated tournament.

    `stated` is entrants by questions by values, NaN where unanswered. `times` has one for each
    entrant.
    """

    questions: list[Question]
    stated: np.ndarray
    times: tuple[int, ...] | None = None

    def results(self, rules, roles=None):
        entrant, question = np.nonzero(~np.isnan(self.stated[:, :, 0]))
        times = np.array(self.times)[entrant] if self.times else np.full(len(entrant), NO_TIME)
        lengths, values = np.full(len(entrant), self.stated.shape[2]), self.stated[entrant, question].ravel()
        return Batch(self.questions, Log.end_to_end(question, entrant, times, lengths, values)).score(rules, roles)

    def board(self, rules, season=None, roles=None):
        return build_standings(self.questions, self.results(rules, roles), rules, roles or Roles(), season or Season())


@dataclass(frozen=True)
class World:
    """A kind of simulated tournament.

    `draw` takes a generator, a number of questions and each entrant's trait, one of `traits`.

    Where they are `all_equal`, every trait has exactly the baseline's expected score.
    """

    draw: Callable[[np.random.Generator, int, np.ndarray], Draw]
    traits: tuple[float, ...]
    metric: str = "brier"
    all_equal: bool = False

    @cached_property
    def truth(self):
        """Each trait's expected difference from the baseline, from one very long tournament."""
        if self.all_equal:
            return np.zeros(len(self.traits))
        long_run = self.draw(np.random.default_rng(0), 100_000, np.array(self.traits))
        entries = sorted(long_run.board(Rules(metric=self.metric))["entries"], key=lambda entry: entry["entrant"])
        return np.array([entry["difference"] for entry in entries])

    def field(self, size):
        """Each entrant's trait and true difference. The closest to the baseline come first: they are hardest."""
        kinds = np.resize(np.argsort(np.abs(self.truth), kind="stable"), size)
        return np.array(self.traits)[kinds], self.truth[kinds]


def binary(happened, stated, baseline, group_size=1):
    questions = [
        Question(str(n), status="resolved", outcome=float(y), baseline=(float(b),), group=str(n // group_size))
        for n, (y, b) in enumerate(zip(happened, np.broadcast_to(baseline, happened.shape), strict=True))
    ]
    return Draw(questions, stated[:, :, None])


def noisy(centre=0.0, spread=1.2, group_size=1, baseline_noise=None):
    """Return a way to draw binary questions for noisy entrants.

    Entrants see the true log-odds through noise, their trait. With `baseline_noise`, so does the
    baseline.
    """

    def draw(random, count, noise):
        def shared(values):
            return np.repeat(values, group_size, axis=-1)[..., :count]

        groups = -(-count // group_size)
        odds = random.normal(centre, spread, groups)
        stated = shared(expit(odds + noise[:, None] * random.normal(size=(len(noise), groups))))
        baseline = expit(centre)
        if baseline_noise is not None:
            baseline = shared(expit(odds + baseline_noise * random.normal(size=groups)))
        return binary(shared(random.random(groups) < expit(odds)), stated, baseline, group_size)

    return draw


def patchy(random, count, turnout):
    """Draw entrants of equal skill, each of whom answers only a share of the questions."""
    full = noisy(baseline_noise=0.7)(random, count, np.full(len(turnout), 0.7))
    skipped = random.random(full.stated.shape) > turnout[:, None, None]
    return replace(full, stated=np.where(skipped, np.nan, full.stated))


def rare_constants(rate, baseline, group_size=1):
    """Return a way to draw rare events.

    Every event has the same small chance. Entrants repeat one number, which is off by their trait
    in log-odds.
    """

    def draw(random, count, error):
        stated = np.repeat(expit(logit(rate) + error)[:, None], count, axis=1)
        return binary(random.random(count) < rate, stated, baseline, group_size)

    return draw


def by_june(random, count, boldness):
    """Draw questions that can resolve early.

    Rounds of 50 questions, each of which has an even chance of happening at some time in its 100
    days.

    Forecasts are never updated, and the best such forecast is 1/3. The baseline is 0.25 too low. An
    entrant is as much too high on a share of the questions, their trait. So all are equals, but the
    entrants gain on every yes.
    """
    happened, day = random.random(count) < 0.5, random.random(count) * 100
    questions = []
    for n, (yes, when) in enumerate(zip(happened.tolist(), day.tolist(), strict=True)):
        opens_at, closes_at = n // 50 * 100 * DAY, (n // 50 + 1) * 100 * DAY
        # The noes are resolved one by one, just after the deadline.
        known_at = opens_at + round(when * DAY) + 1 if yes else closes_at + n + 1
        times = {"opens_at": opens_at, "closes_at": closes_at, "due_at": closes_at, "known_at": known_at}
        questions.append(Question(str(n), status="resolved", outcome=float(yes), baseline=(1 / 3 - 0.25,), **times))
    is_high = random.random((len(boldness), count, 1)) < boldness[:, None, None]
    return Draw(questions, 1 / 3 + np.where(is_high, 0.25, -0.25))


def categorical(random, count, noise):
    odds = random.normal(size=(count, 3))

    def seen(noise):
        weights = np.exp(odds + noise[:, None, None] * random.normal(size=(len(noise), count, 3)))
        return weights / weights.sum(axis=-1, keepdims=True)

    outcomes = (odds + random.gumbel(size=odds.shape)).argmax(axis=1)
    questions = [
        Question(str(n), CATEGORICAL, 3, "resolved", float(outcome), baseline=tuple(baseline))
        for n, (outcome, baseline) in enumerate(zip(outcomes, seen(np.array([0.7]))[0].tolist(), strict=True))
    ]
    return Draw(questions, seen(noise))


def ordered(options):
    """Return a way to draw ordered questions.

    A normal amount, cut into options. Entrants and the baseline see its mean through the same
    noise.
    """
    edges = np.linspace(-3, 3, options + 1)[1:-1]

    def draw(random, count, noise):
        mean = random.normal(size=count)

        def seen(noise):
            guess = mean + noise[:, None] * random.normal(size=(len(noise), count))
            return np.diff(ndtr(edges - guess[..., None]), prepend=0, append=1)

        outcomes = np.searchsorted(edges, random.normal(mean))
        questions = [
            Question(str(n), ORDERED, options, "resolved", float(outcome), baseline=tuple(baseline))
            for n, (outcome, baseline) in enumerate(zip(outcomes, seen(np.array([0.7]))[0].tolist(), strict=True))
        ]
        return Draw(questions, seen(noise))

    return draw


def numeric(tails, scale_spread=0.0):
    """Return a way to draw numeric questions.

    The baseline gives the true quantiles, so nobody can be better. Entrants' ranges are too narrow
    or wide.
    """
    quantiles = {"normal": ndtri(LEVELS), "heavy": np.array([-2.919986, 0, 2.919986]), "skewed": np.exp(ndtri(LEVELS))}[
        tails
    ]

    def draw(random, count, widths):
        outcome = {
            "normal": random.normal(size=count),
            "heavy": random.standard_t(2, count),
            "skewed": random.lognormal(size=count),
        }[tails]
        size = random.lognormal(0, scale_spread, count)
        stated = quantiles[1] + widths[:, None, None] * (quantiles - quantiles[1])
        stated = (stated + random.normal(0, 0.1, (len(widths), count, 1))) * size[:, None]
        questions = [
            Question(str(n), NUMERIC, 3, "resolved", y * s, baseline=tuple(quantiles * s), levels=LEVELS)
            for n, (y, s) in enumerate(zip(outcome.tolist(), size.tolist(), strict=True))
        ]
        return Draw(questions, stated)

    return draw


def equals(draw, traits=(0.7,), metric="brier"):
    """Return a world whose baseline is as skilled as everyone: the hardest case for a false claim."""
    return World(draw, tuple(traits), metric, all_equal=True)


ERRORS = (-3.4, -2.5, -1.65, -1, -0.5, 0, 0.3, 0.6, 1, 1.5)
WIDTHS = (0.3, 0.45, 0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.5, 2)

PROBABILITY_WORLDS = {
    "equal skills": equals(noisy(baseline_noise=0.7)),
    "equal skills, log loss": equals(noisy(baseline_noise=0.7), metric="log"),
    "equal skills, three options": equals(categorical),
    "equal skills, 12 ordered options": equals(ordered(12)),
    "rare events, 3%": World(rare_constants(0.03, 0.03), ERRORS),
    "rare events, 5% against a 2% baseline": World(rare_constants(0.05, 0.02), ERRORS),
    "rare events, equal skills": equals(noisy(centre=-3.5, spread=0.7, baseline_noise=1), [1.0], "log"),
    "spread skills": World(noisy(), tuple(np.linspace(0.1, 1.9, 10))),
    "correlated groups of 5": equals(noisy(group_size=5, baseline_noise=0.7)),
    "rare events, needlessly in groups of 5": World(rare_constants(0.05, 0.05, group_size=5), ERRORS),
    "patchy coverage": equals(patchy, np.linspace(1, 0.2, 10)),
    "by June, with early yeses": equals(by_june, np.linspace(1, 0.1, 10)),
}
NUMERIC_WORLDS = {
    f"{name}, {metric}": World(numeric(tails, scale_spread), WIDTHS, metric)
    for metric in ("interval", "wis")
    for name, tails, scale_spread in [
        ("normal", "normal", 0),
        ("heavy tails", "heavy", 0),
        ("skewed, mixed sizes", "skewed", 1),
    ]
}
WORLDS = PROBABILITY_WORLDS | NUMERIC_WORLDS
# For measuring power: 36 entrants, against a coin flip.
GRADED_FIELD = World(noisy(), tuple(np.linspace(0.1, 1, 36)))
