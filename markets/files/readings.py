"""Says in words what was read, and turns a doubt about a file into complete readings of it.

A reading is a list of options that has been tried on the data, with a summary and one row as a sentence. So whoever
chooses one sees what it means, and is not asked again.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from markets.domain.log import Ints
from markets.domain.phrases import forecast_phrase, outcome_phrase
from markets.domain.types import BINARY, type_of
from markets.domain.validity import status_of
from markets.files.dataset import Dataset
from markets.files.errors import SKIP_BAD_ROWS, Choice, InputError, Setting, quoted
from markets.files.table import COMPLEMENT, ROW, SIDE

MOST_READINGS, MOST_TRIES = 4, 120
MOST_NAMED, LONGEST_SHOWN = 4, 80
# How many forecasts are looked through for one that makes a good example.
MOST_CANDIDATES = 200


# No more readings are tried once those that worked have had this many forecasts in all.
MOST_FORECASTS = 1_500_000
# A reading that drops rows is often the sign of a wrong earlier answer.
DROPPING_PENALTY = 1.5
# A reading that costs this much more than the likeliest is not offered.
FAR_LESS_LIKELY = 5.5


class Attempt(NamedTuple):
    """A choice that is waiting to be tried, with the further doubts that it answers. The cheapest goes first."""

    cost: float
    order: int
    choice: Choice
    later_doubts: tuple[str, ...] = ()


def ask_with_readings(doubt: InputError, read: Callable[[Sequence[Setting]], Dataset]) -> InputError:
    """Return this doubt with complete readings in place of its choices, if any can be found.

    `read` reads the input with some more settings. Each choice is tried, and each answer to any doubt that follows.
    An answer costs its place among its rivals, plus its penalty.
    """
    order = count()
    waiting = sorted(Attempt(place + each.penalty, next(order), each) for place, each in enumerate(doubt.choices))
    found: dict[object, tuple[Attempt, Dataset]] = {}
    faults: list[str] = []
    dead: list[Choice] = []
    budget = MOST_FORECASTS
    for _ in range(MOST_TRIES):
        if (
            not waiting
            or budget < 0
            or sum(each.cost <= waiting[0].cost for each, _ in found.values()) >= MOST_READINGS
        ):
            break
        attempt = heappop(waiting)
        try:
            dataset = read(attempt.choice.settings)
        except InputError as later:
            answers = [each for each in later.choices if not set(each.settings) <= set(attempt.choice.settings)]
            if not answers and attempt.choice.penalty:
                dead.append(attempt.choice)
            if not answers and not found and not faults and not attempt.cost and _reads_columns(attempt.choice):
                faults = [f"{attempt.choice.condition}, it fails. {cause}" for cause in later.causes[:1]]
            for place, answer in enumerate(answers):
                cost = attempt.cost + place + answer.penalty + DROPPING_PENALTY * _drops_rows(answer)
                doubts = (*attempt.later_doubts, *later.causes[:1])
                heappush(waiting, Attempt(cost, next(order), _combine(attempt.choice, answer), doubts))
        else:
            found.setdefault(_contents(dataset), (attempt._replace(cost=attempt.cost + _oddness(dataset)), dataset))
            budget -= len(dataset.log)
    if not found:
        return InputError(*doubt.causes, *faults, choices=[each for each in doubt.choices if each not in dead])
    best = sorted(found.values(), key=lambda each: each[0])[:MOST_READINGS]
    best = [each for each in best if each[0].cost <= best[0][0].cost + FAR_LESS_LIKELY]
    telling_rows = _rows_that_differ([dataset for _, dataset in best])
    readings = []
    for attempt, dataset in best:
        row = choose_example(dataset, telling_rows if len(telling_rows) else np.arange(len(dataset.log)))
        example = "" if row is None else describe_forecast(dataset, row)
        readings.append(attempt.choice._replace(summary=summarise(dataset), example=example))
    return InputError(*doubt.causes, *best[0][0].later_doubts, *faults, choices=readings)


def _oddness(dataset: Dataset) -> float:
    """Return a penalty for what few real tournaments have: many annulments, one outcome, or a forecaster to a row."""
    outcomes = [row.outcome for row in dataset.questions if row.outcome]
    is_mostly_annulled = outcomes.count("annulled") > max(1, len(outcomes) / 3)
    is_one_sided = len(outcomes) > 10 and len(set(outcomes) - {"annulled"}) == 1
    is_scattered = len(dataset.forecasters) > max(3, len(dataset.log) / 3)
    return 2 * (is_mostly_annulled + is_one_sided + is_scattered) + min(20 * _shortfall(dataset), 2)


def _shortfall(dataset: Dataset) -> float:
    """Return how much less than a blind guess the first forecasts gave to what happened, on average.

    Of a few forecasters it takes the worst, who may be no forecaster at all.
    """
    log, gaps = dataset.log, defaultdict[int, list[float]](list)
    for row in np.flatnonzero(_is_resolved(dataset)[log.question] & (log.length > 0))[:MOST_CANDIDATES]:
        question, values = dataset.questions[log.question[row]], log.values_of(row)
        own = gaps[log.forecaster[row] if len(dataset.forecasters) <= MOST_NAMED else 0]
        if question.outcome in question.terms.options:
            own.append(1 / len(values) - values[question.terms.options.index(question.outcome)])
        elif type_of(question.terms) is BINARY:
            own.append((0.5 - values[0]) * (1 if question.outcome == "yes" else -1))
    # Real forecasters are seldom within a few points of it.
    return max([0, *(float(np.mean(each)) + 0.03 for each in gaps.values() if len(each) > 5)])


def _rows_that_differ(datasets: Sequence[Dataset]) -> Ints:
    """Return the rows whose first number is not the same in all of these logs, if the logs line up."""
    logs = [dataset.log for dataset in datasets]
    if len({len(log) for log in logs}) > 1 or not all(log.length.all() for log in logs):
        return np.zeros(0, dtype=np.int64)
    return np.flatnonzero(np.ptp([log.values[log.start] for log in logs], axis=0))


def _reads_columns(choice: Choice) -> bool:
    return any(each.option in ("column", "side") for each in choice.settings)


def _drops_rows(choice: Choice) -> bool:
    return any(each == SKIP_BAD_ROWS or each.option == "where" for each in choice.settings)


def has_something_to_score(dataset: Dataset) -> bool:
    return bool(_is_resolved(dataset)[dataset.log.question].any())


def _is_resolved(dataset: Dataset) -> np.ndarray:
    return np.array([status_of(row.outcome) == "resolved" for row in dataset.questions], dtype=bool)


def _combine(first: Choice, second: Choice) -> Choice:
    condition = f"{first.condition}; {second.condition[0].lower()}{second.condition[1:]}"
    return Choice(condition, list(dict.fromkeys([*first.settings, *second.settings])))


def _contents(dataset: Dataset) -> object:
    """Return a value that is equal for two readings only if they give the same tournament."""
    log = dataset.log
    columns = log.question, log.forecaster, log.time, np.nan_to_num(log.values), log.length
    # Options may have other names, and still be the same.
    outcomes = [
        row.terms.options.index(row.outcome) if row.outcome in row.terms.options else row.outcome
        for row in dataset.questions
    ]
    terms = [(row.terms.closes_at, row.terms.weight) for row in dataset.questions]
    return (*outcomes, *terms, *(each.tobytes() for each in columns))


def summarise(dataset: Dataset) -> str:
    names = [person.name for person in dataset.forecasters]
    who = "One forecaster" if len(names) == 1 else f"{len(names):,} forecasters"
    if len(names) > 1:
        who += f" ({quoted(names, MOST_NAMED)})"
    count = len(dataset.questions)
    parts = [who, "one question" if count == 1 else f"{count:,} questions"]
    option_counts = {len(row.terms.options) for row in dataset.questions}
    if len(option_counts) == 1 and (option_count := option_counts.pop()):
        parts.append(f"{option_count:,} options each")
    parts.append("one forecast" if len(dataset.log) == 1 else f"{len(dataset.log):,} forecasts")
    return ", ".join(parts) + "."


def choose_example(dataset: Dataset, rows: Ints) -> int | None:
    """Return the one of these rows of the log that shows best how the input was read.

    That is the first with an outcome and a side. At 50%, a forecast looks the same whichever side it is for.
    """
    rows = rows[dataset.log.length[rows] > 0]
    resolved = rows[_is_resolved(dataset)[dataset.log.question[rows]]]
    candidates: list[int] = (resolved if len(resolved) else rows)[:MOST_CANDIDATES].tolist()
    telling = [row for row in candidates if set(dataset.log.values_of(row)) != {0.5}]
    return next(iter(telling or candidates), None)


def describe_forecast(dataset: Dataset, row: int) -> str:
    """Put one row of the log into sentences, with the probability for the side that the file gave it to."""
    log, origins = dataset.log, dataset.origins
    question, values = dataset.questions[log.question[row]], log.values_of(row)
    terms, name = question.terms, dataset.forecasters[log.forecaster[row]].name
    title, is_resolved = quoted([_cut(terms.title or terms.key)]), status_of(question.outcome) == "resolved"
    origin = origins.frame.row(int(log.id[row]), named=True) if origins else {}
    who = f"{_cut(name)} gave " if len(dataset.forecasters) > 1 else ""
    if type_of(terms) is BINARY:
        is_against, happened = bool(origin.get(COMPLEMENT)), question.outcome == "yes"
        chance = forecast_phrase(terms, [round(1 - values[0], 15)] if is_against else values)
        if side := origin.get(SIDE):
            said = f"{who}{chance} for {quoted([side])} in {title}."
            happened ^= is_against
        else:
            said = f"{who}{chance} that {title} {'does not happen' if is_against else 'happens'}."
        result = "It happened." if happened else "It did not happen."
    else:
        said = f"{who}{_cut(forecast_phrase(terms, values), 3 * LONGEST_SHOWN)} on {title}."
        result = f"The outcome was {outcome_phrase(terms, question.outcome)}." if is_resolved else ""
    place = origins.place(origin[ROW]).removeprefix(f"{origins.name}, ") if origins else "for example"
    place = place if origins and origins.parts else place.capitalize()
    return f"{place}: {said} {result if is_resolved else 'It has no outcome.'}"


def _cut(text: str, longest: int = LONGEST_SHOWN) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def example_notes(dataset: Dataset) -> list[str]:
    """Return one row of the input as a note, unless it is an audit bundle, which cannot be misread."""
    row = None if dataset.tournament else choose_example(dataset, np.arange(len(dataset.log)))
    return [] if row is None else [describe_forecast(dataset, row)]
