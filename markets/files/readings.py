"""Says in words what was read, and turns a doubt about a file into complete readings of it.

A reading is a list of options that has been tried on the data, with a summary and one row as a sentence. So whoever
chooses one sees what it means, and is not asked again.
"""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from markets.domain.log import Ints
from markets.domain.phrases import forecast_phrase, outcome_phrase
from markets.domain.types import BINARY, type_of
from markets.domain.validity import status_of
from markets.files.dataset import Dataset
from markets.files.errors import SKIP_BAD_ROWS, Choice, InputError, Setting, quoted
from markets.files.table import COMPLEMENT, ROW, SIDE

MOST_READINGS, MOST_TRIES = 4, 16
MOST_NAMED, LONGEST_SHOWN = 4, 80
# How many forecasts are looked through for one that makes a good example.
MOST_CANDIDATES = 200


class Attempt(NamedTuple):
    """A choice that is waiting to be tried.

    It began as the choice at `place` in the first question. `later_doubts` are the further questions that it answers.
    """

    choice: Choice
    place: int
    later_doubts: tuple[str, ...] = ()


def ask_with_readings(
    doubt: InputError, read: Callable[[Sequence[Setting]], Dataset], sample_rows: int = 0
) -> InputError:
    """Return this doubt with complete readings in place of its choices, if any can be found.

    `read` reads the input with some more settings: all of it, or only so many `sample_rows`.
    """
    distinct: dict[object, tuple[Attempt, Dataset]] = {}
    for attempt, dataset in _successes(doubt.choices, read):
        # Readings that look alike in a sample may differ after it.
        distinct.setdefault(tuple(attempt.choice.settings) if sample_rows else _contents(dataset), (attempt, dataset))
    best = sorted(distinct.values(), key=lambda each: _drops_rows_later(each[0].choice, doubt.choices))[:MOST_READINGS]
    if not best:
        return doubt
    telling_rows = _rows_that_differ([dataset for _, dataset in best])
    readings = []
    for attempt, dataset in best:
        row = choose_example(dataset, telling_rows if len(telling_rows) else np.arange(len(dataset.log)))
        summary = summarise(dataset) + (f", in the first {sample_rows:,} rows." if sample_rows else ".")
        example = "" if row is None else describe_forecast(dataset, row)
        readings.append(attempt.choice._replace(summary=summary, example=example))
    later_doubts = dict.fromkeys(cause for attempt, _ in best for cause in attempt.later_doubts)
    return InputError(*doubt.causes, *later_doubts, choices=readings)


def _successes(
    choices: Sequence[Choice], read: Callable[[Sequence[Setting]], Dataset]
) -> list[tuple[Attempt, Dataset]]:
    """Try each choice, and every answer to any doubt that follows, and return those that read the input.

    They take turns by their first choice, so that the best few are not all variants of one.
    """
    waiting = deque(Attempt(choice, place) for place, choice in enumerate(choices))
    found: list[list[tuple[Attempt, Dataset]]] = [[] for _ in choices]
    for _ in range(MOST_TRIES):
        if not waiting:
            break
        choice, place, later_doubts = attempt = waiting.popleft()
        try:
            found[place].append((attempt, read(choice.settings)))
        except InputError as doubt:
            answers = [each for each in doubt.choices if not set(each.settings) <= set(choice.settings)]
            waiting.extend(Attempt(_combine(choice, each), place, (*later_doubts, doubt.causes[0])) for each in answers)
    return [each for each in chain.from_iterable(zip_longest(*found)) if each]


def _rows_that_differ(datasets: Sequence[Dataset]) -> Ints:
    """Return the rows whose first number is not the same in all of these logs, if the logs line up."""
    logs = [dataset.log for dataset in datasets]
    if len({len(log) for log in logs}) > 1 or not all(log.length.all() for log in logs):
        return np.zeros(0, dtype=np.int64)
    return np.flatnonzero(np.ptp([log.values[log.start] for log in logs], axis=0))


def _drops_rows_later(reading: Choice, first_choices: Sequence[Choice]) -> bool:
    """Return whether a later answer made it drop rows, which is often the sign of a wrong first one."""
    later = set(reading.settings).difference(*(each.settings for each in first_choices))
    return any(each == SKIP_BAD_ROWS or each.option == "where" for each in later)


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
    columns = log.question, log.forecaster, log.time, log.start, log.values
    return (*dataset.questions, *(person.name for person in dataset.forecasters), *(each.tobytes() for each in columns))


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
    return ", ".join(parts)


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
