"""Turns a hub's quantile, pmf and cdf rows into questions, forecasts and outcomes."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from markets.domain.errors import Refused
from markets.domain.log import NO_TIME, Log
from markets.domain.numbers import number_text
from markets.domain.terms import TEXT_LIMITS, Terms
from markets.domain.types.ordered import HIGHEST, LOWEST
from markets.domain.validity import check_forecast, check_terms, read_outcome
from markets.files.dataset import Dataset, Forecaster, QuestionRow
from markets.files.decoding.allowance import check_room
from markets.files.errors import InputError, quoted
from markets.files.layouts.base import Findings, moment_on
from markets.files.layouts.given import Given
from markets.files.layouts.hubverse.cells import as_number
from markets.files.layouts.hubverse.model_output import HubForecast, Values
from markets.files.layouts.hubverse.target_data import Observations, TargetData
from markets.files.layouts.hubverse.tasks import (
    CDF,
    PMF,
    QUANTILE,
    Config,
    Ids,
    ModelTask,
    Task,
    parse_day,
    target_name,
)

# What a cdf over named options leaves for after the last of them.
BEYOND = "beyond those"
# How far a cdf may dip, or pass 1, through the rounding of whoever wrote it.
ROUNDING = 1e-6


def make_questions(
    forecasts: Sequence[HubForecast], config: Config, given: Given, findings: Findings
) -> dict[Task, QuestionRow]:
    """Make an unresolved question for each task. One that the tournament has keeps its terms."""
    by_task: dict[Task, list[HubForecast]] = defaultdict(list)
    for stated in forecasts:
        by_task[stated.task].append(stated)
    check_room(given.forecasts[0].name, questions=len(by_task))
    used: dict[tuple, Counter[Ids]] = defaultdict(Counter)
    for task, on_task in by_task.items():
        used[_family(task, config)].update(stated.ids for stated in on_task)
    families: dict[tuple, dict[str, Any]] = {}
    questions = {}
    for task in sorted(by_task, key=lambda task: (task.round(config), task)):
        first, family = by_task[task][0], _family(task, config)
        with findings.problems.at(first.file, first.row):
            if task.key in given.known:
                questions[task] = QuestionRow(given.known[task.key].terms)
                continue
            if family not in families:
                model_task = config.find_model_task(dict(task.cells), task.output_type)
                unit = target_name(task.target(config))[: TEXT_LIMITS["unit"]].strip()
                families[family] = _family_terms(task.output_type, used[family], model_task, unit)
            terms = replace(_terms(task, config), **families[family])
            check_terms(terms)
            questions[task] = QuestionRow(terms)
    return questions


def resolve_questions(
    questions: dict[Task, QuestionRow], targets: TargetData, given: Given, findings: Findings
) -> dict[Task, QuestionRow]:
    """Resolve the questions from the target data.

    A nowcast's first figure can be out before its round has closed, so open questions stay
    unresolved.
    """
    settled = {}
    for task, row in questions.items():
        is_open = row.terms.closes_at is not None and row.terms.closes_at > given.options.now
        try:
            outcome = "" if is_open else _to_outcome(task.output_type, row.terms, targets.observations(task))
            settled[task] = replace(row, outcome=outcome)
        except Refused as refusal:
            findings.problems.add(*targets.last_row_about(task), None, refusal.message)
    return settled


def build_dataset(questions: dict[Task, QuestionRow], forecasts: Sequence[HubForecast], findings: Findings) -> Dataset:
    asked = {
        task: (place, row.terms, _output_ids(task.output_type, row.terms))
        for place, (task, row) in enumerate(questions.items())
    }
    kept: dict[tuple[str, int], tuple[HubForecast, Values]] = {}
    for stated in forecasts:
        if (question := asked.get(stated.task)) is None:
            findings.count("Skipped {} forecast(s) on the questions with a fault.")
            continue
        place, terms, ids = question
        try:
            numbers = _checked_numbers(stated, terms, ids)
        except Refused as refusal:
            findings.problems.add_refusal(stated.file, stated.row, refusal.field, refusal)
            continue
        earlier, earlier_numbers = kept.setdefault((stated.model, place), (stated, numbers))
        if earlier is stated:
            if len(stated.ids) > len(ids) and stated.task.output_type != PMF:
                findings.count("{} forecast(s) have more levels or edges than most, and are scored on the usual ones.")
        elif np.array_equal(earlier_numbers, numbers):
            findings.count("Skipped {} forecast(s) that another file has too.")
        else:
            message = f"This model has another forecast on it in {earlier.file.place(earlier.row)}."
            findings.problems.add(stated.file, stated.row, None, message)

    names: dict[str, int] = {}
    values = [numbers for _, numbers in kept.values()]
    log = Log.end_to_end(
        question=np.array([place for _, place in kept]),
        forecaster=np.array([names.setdefault(model, len(names)) for model, _ in kept]),
        time=np.full(len(kept), NO_TIME),
        length=np.array(list(map(len, values))),
        values=np.concatenate([np.zeros(0), *values]),
    )
    return Dataset(list(questions.values()), list(map(Forecaster, names)), log)


def _checked_numbers(stated: HubForecast, terms: Terms, ids: Ids) -> Values:
    """Check a forecast and return its numbers.

    Nearly all of a hub is rising quantiles at the usual levels, which need no further look.
    """
    if stated.is_rising and terms.quantiles and stated.ids == ids:
        return stated.values
    values = stated.values.tolist()
    if math.isnan(sum(values)):
        raise Refused("value", "Some of this forecast's values are blank.")
    numbers = _to_forecast(stated.task.output_type, ids, stated.ids, values)
    check_forecast(terms, numbers, "value")
    return np.array(numbers)


def _family(task: Task, config: Config) -> tuple:
    """Return a key that is shared by the tasks whose questions have the same levels or options."""
    return task.output_type, task.target(config), task.round(config)


def _terms(task: Task, config: Config) -> Terms:
    """Return a task's terms. Files do not say when they were sent, so it is open for one day."""
    target = task.target(config)
    details = ", ".join(f"{column} {value}" for column, value in task.cells if (column, value) not in target)
    terms = Terms(
        task.key,
        title=": ".join(filter(None, [target_name(target), details])),
        source_name="The hub's target data",
        group=task.round(config),
        tags=tuple(f"{column}:{value}" for column, value in task.cells),
    )
    day, end = parse_day(task.round(config)), task.end_date(config)
    if day is None:
        return terms
    due_at = moment_on(end, "due_at") if end and end > day else None
    return replace(terms, opens_at=moment_on(day, "opens_at"), closes_at=moment_on(day, "closes_at"), due_at=due_at)


def _family_terms(output_type: str, used: Counter[Ids], model_task: ModelTask | None, target: str) -> dict[str, Any]:
    """Return the type, and the levels, edges or options, of a family of questions.

    `used` counts the forecasts, on this target and in this round, that have each list of ids.
    """
    if output_type == QUANTILE:
        return {"type": "numeric", "quantiles": _numbers(_commonest(used)), "unit": target}
    if output_type == CDF and all(as_number(name) is not None for name in _commonest(used)):
        return {"type": "ordered", "edges": _numbers(_commonest(used)), "unit": target}
    listed = model_task.ids[output_type] if model_task else ()
    if output_type == PMF and model_task and model_task.is_unordered:
        return {"type": "categorical", "options": listed}
    options = _in_order(listed or tuple({name for ids in used for name in ids}), bool(listed), target)
    return {"type": "ordered", "options": options if output_type == PMF else (*options, BEYOND)}


def _output_ids(output_type: str, terms: Terms) -> Ids:
    """Return the output_type_id of each number in a forecast on this question."""
    if terms.options:
        return terms.options if output_type == PMF else terms.options[:-1]
    return _as_ids(terms.quantiles or terms.edges)


@lru_cache(maxsize=1024)
def _as_ids(numbers: tuple) -> Ids:
    return tuple(number_text(float(each)) for each in numbers)


def _to_forecast(output_type: str, asked: Ids, ids: Ids, values: list[float]) -> list[float]:
    """Convert a file's values to a forecast's numbers. An option that a pmf omits has 0."""
    stated = [0.0 if place is None else values[place] for place in _positions(output_type, asked, ids)]
    if output_type != CDF:
        return stated
    masses = [high - low for low, high in pairwise([0.0, *stated, 1.0])]
    if min(masses) < -ROUNDING:
        raise Refused("value", "A cdf's values rise from 0 to 1, and these do not.")
    # 0.3 - 0.1 is not quite 0.2 in floating point.
    return [0.0 if mass < 0 else min(float(f"{mass:.15g}"), 1.0) for mass in masses]


def _to_outcome(output_type: str, terms: Terms, observed: Observations) -> str:
    asked = _output_ids(output_type, terms)
    certain = [name for name, value in observed.by_id.items() if as_number(value) == 1]
    if output_type == PMF and observed.by_id:
        if len(certain) != 1:
            raise Refused(None, f"The oracle gives the value 1 to {len(certain)} of this question's options.")
        return read_outcome(terms, certain[0])
    if terms.options and output_type == PMF:
        # A time series of counts says nothing about a category whose bounds the hub keeps elsewhere.
        return observed.itself if observed.itself in terms.options else ""
    if observed.by_id and observed.by_id.keys() >= set(asked):
        return _cdf_outcome(
            terms, next((place for place, name in enumerate(asked) if name in certain), len(asked)), observed
        )
    return (
        read_outcome(terms, observed.itself)
        if observed.itself and (not terms.options or observed.itself in asked)
        else ""
    )


def _cdf_outcome(terms: Terms, option: int, observed: Observations) -> str:
    """Return the outcome of a cdf question, of which the oracle gives only the option.

    Unless the value itself is known and lies in that option, its upper edge stands in.
    """
    if terms.options:
        return terms.options[option]
    edges, value = list(map(float, terms.edges)), as_number(observed.itself or "")
    if value is not None and bisect_left(edges, value) == option:
        return number_text(value)
    return LOWEST if option == 0 else HIGHEST if option == len(edges) else number_text(edges[option])


@lru_cache(maxsize=1024)
def _positions(output_type: str, asked: Ids, ids: Ids) -> list[int | None]:
    places = {name: place for place, name in enumerate(ids)}
    if len(places) < len(ids):
        [(repeated, _)] = Counter(ids).most_common(1)
        raise Refused("output_type_id", f"This forecast has two different values for '{repeated}'.")
    if output_type == PMF and (unknown := [name for name in ids if name not in asked]):
        raise Refused("output_type_id", f"'{unknown[0]}' is not one of the options, which are {quoted(asked)}.")
    if output_type != PMF and (missing := [name for name in asked if name not in places]):
        raise Refused("output_type_id", f"This forecast has no row for {quoted(missing)}, which the others have.")
    return [places.get(name) for name in asked]


def _commonest(used: Counter[Ids]) -> frozenset[str]:
    sets: Counter[frozenset[str]] = Counter()
    for ids, count in used.items():
        sets[frozenset(ids)] += count
    return max(sets, key=lambda ids: (sets[ids], len(ids), sorted(ids)))


def _numbers(ids: frozenset[str]) -> tuple[float, ...]:
    if wrong := sorted(name for name in ids if as_number(name) is None):
        raise Refused("output_type_id", f"'{wrong[0]}' is not a quantile's level.")
    return tuple(sorted(map(float, ids)))


def _in_order(options: Sequence[str], are_as_configured: bool, target: str) -> Ids:
    if all(as_number(name) is not None for name in options):
        return tuple(sorted(options, key=float))
    if all(map(parse_day, options)):
        return tuple(sorted(options))
    if not are_as_configured:
        raise InputError(
            f"The order of the options of '{target}' is in hub-config/tasks.json. Give that file with --questions, "
            "or keep to another target with --where."
        )
    return tuple(options)
