"""Simulated forecasters, each named for a habit that the boards should reveal."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from brierboard.demo.questions import WINDOW, Simulated
from markets.domain.log import Log
from markets.domain.times import to_microseconds
from markets.domain.types import type_of
from markets.files.dataset import Dataset, Forecaster


@dataclass(frozen=True)
class Habit:
    name: str
    rationale: str
    insight: float = 0.75
    noise: float = 0.2
    boldness: float = 1.0
    turnout: float = 0.95
    first_look: float = 0.0
    updates: int = 3


HABITS = [
    Habit(
        "careful",
        "Started from the base rate and moved as the news came in.",
        insight=1,
        noise=0.1,
        updates=5,
    ),
    Habit("steady", "A small step from the base rate."),
    Habit("overconfident", "This one is as good as settled.", boldness=2.8),
    Habit("timid", "Could go either way.", boldness=0.35),
    Habit("late", "Waited for the last of the news.", insight=1, first_look=0.85, updates=1),
    Habit("one-shot", "First impression, and sticking to it.", updates=1),
    Habit("casual", "Had a spare minute.", turnout=0.35),
    Habit("noisy", "Just a hunch.", insight=0.4, noise=0.7),
    Habit("bot", "Output of the weekly model run.", insight=0.9, noise=0.25, turnout=1, updates=6),
]
BIRDS = ("heron", "finch", "plover", "wren")


def simulate_forecasts(random: np.random.Generator, questions: list[Simulated], now: datetime) -> Dataset:
    cast = [(f"{habit.name}-{bird}", habit) for habit in HABITS for bird in BIRDS]
    rows = sorted(
        (time, place, number, values)
        for number, (_, habit) in enumerate(cast)
        for place, question in enumerate(questions)
        if random.random() < habit.turnout
        for time, values in _submissions(random, habit, question)
        if time < to_microseconds(now)
    )
    times, places, numbers, stated = zip(*rows, strict=True)
    columns = map(np.array, (places, numbers, times, [len(values) for values in stated]))
    log = Log.end_to_end(*columns, values=np.concatenate(stated))  # type: ignore[misc]
    rationales = {row: cast[number][1].rationale for row, number in enumerate(numbers)}
    people = [Forecaster(name, "bot" if habit.name == "bot" else "human") for name, habit in cast]
    return Dataset([question.row for question in questions], people, log, rationales)


def _submissions(random: np.random.Generator, habit: Habit, question: Simulated) -> Iterator[tuple[int, tuple]]:
    opens_at = question.row.terms.opens_at
    assert opens_at
    first = habit.first_look + random.uniform(-0.05, 0.06)
    error = random.normal(0, habit.noise)
    for progress in (first, *np.sort(random.uniform(first, 1, habit.updates - 1))):
        belief = question.belief(max(progress, 0), habit.insight, error)
        state = _stated_range if type_of(question.row.terms).takes_quantiles else _stated_probabilities
        yield to_microseconds(opens_at + WINDOW * progress), state(belief, habit.boldness)


def _stated_range(belief: tuple[float, ...], boldness: float) -> tuple[float, ...]:
    middle = np.median(belief)
    return tuple(np.round(middle + (np.array(belief) - middle) / boldness))


def _stated_probabilities(belief: tuple[float, ...], boldness: float) -> tuple[float, ...]:
    """Return probabilities that are bolder or meeker than the belief, in whole percent."""
    powered = np.array(belief if len(belief) > 1 else (belief[0], 1 - belief[0])) ** boldness
    percent = np.maximum(np.round(100 * powered / powered.sum()), 1)
    percent[percent.argmax()] += 100 - percent.sum()
    return tuple((percent / 100)[: len(belief)])
