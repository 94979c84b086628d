"""A question for each task, and the forecasts on them, as a dataset."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from markets.domain.answers import check_forecast
from markets.domain.errors import Refused
from markets.domain.log import NO_TIME, Log
from markets.domain.terms import TEXT_LIMITS, Terms
from markets.domain.validity import check_terms
from markets.files.dataset import Dataset, Forecaster, QuestionRow
from markets.files.decoding.allowance import check_room
from markets.files.layouts.given import Given
from markets.files.layouts.hubverse.config import Config
from markets.files.layouts.hubverse.gathering import HubForecast, Values
from markets.files.layouts.hubverse.outputs import Ids, _family_terms, _output_ids, _to_forecast, _to_outcome
from markets.files.layouts.hubverse.target_data import TargetData
from markets.files.layouts.hubverse.tasks import PMF, Task, parse_day, target_name
from markets.files.layouts.published import Findings, moment_on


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
