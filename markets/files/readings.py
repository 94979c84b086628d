"""Says in words what was read, and turns a doubt about a file into complete readings of it.

A reading is a list of options that has been tried on the data, with a summary and one row as a sentence. So whoever
chooses one sees what it means, and is not asked again.
"""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

import numpy as np

from markets.domain.log import Ints
from markets.domain.phrases import forecast_phrase, outcome_phrase
from markets.domain.types import BINARY, type_of
from markets.domain.validity import status_of
from markets.files.dataset import Dataset
from markets.files.errors import SKIP_BAD_ROWS, Choice, InputError, Setting, quoted
from markets.files.table import COMPLEMENT, ROW, SIDE

MOST_READINGS, MOST_TRIES = 4, 16
MOST_NAMED, LONGEST_SHOWN = 4, 100
# How many forecasts are looked through for one that makes a good example.
MOST_CANDIDATES = 200


def complete_readings(
    choices: Sequence[Choice], read: Callable[[Sequence[Setting]], Dataset], are_distinct: bool = False
) -> list[Choice]:
    """Try each choice, answer in every way any doubt that follows, and return those that read the input.

    `read` reads it with some more settings. Readings that come to the same are offered once, unless they
    `are_distinct` in rows that `read` leaves out.
    """
    waiting = deque(enumerate(choices))
    found: list[dict[object, Choice]] = [{} for _ in choices]
    for _ in range(MOST_TRIES):
        if not waiting:
            break
        place, choice = waiting.popleft()
        try:
            dataset = read(choice.settings)
        except InputError as doubt:
            answers = [each for each in doubt.choices if not set(each.settings) <= set(choice.settings)]
            waiting.extend((place, _combine(choice, answer)) for answer in answers)
        else:
            example = choose_example(dataset, np.arange(len(dataset.log)))
            sentence = "" if example is None else describe_forecast(dataset, example)
            contents = tuple(choice.settings) if are_distinct else _contents(dataset)
            found[place].setdefault(contents, choice._replace(summary=summarise(dataset), example=sentence))
    # Each of the first choices gets a reading before any gets a second.
    readings: dict[object, Choice] = {}
    for contents, reading in filter(None, chain.from_iterable(zip_longest(*(each.items() for each in found)))):
        readings.setdefault(contents, reading)
    return sorted(readings.values(), key=lambda reading: _drops_rows_later(reading, choices))[:MOST_READINGS]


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
    title, is_resolved = quoted([(terms.title or terms.key)[:LONGEST_SHOWN]]), status_of(question.outcome) == "resolved"
    origin = origins.frame.row(int(log.id[row]), named=True) if origins else {}
    who = f"{name[:LONGEST_SHOWN]} gave " if len(dataset.forecasters) > 1 else ""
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
        said = f"{who}{forecast_phrase(terms, values)[: 3 * LONGEST_SHOWN]} on {title}."
        result = f"The outcome was {outcome_phrase(terms, question.outcome)}." if is_resolved else ""
    place = origins.place(origin[ROW]).removeprefix(f"{origins.name}, ") if origins else "for example"
    place = place if origins and origins.parts else place.capitalize()
    return f"{place}: {said} {result if is_resolved else 'It has no outcome.'}"
