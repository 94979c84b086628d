"""Turns a hub's tasks into questions, and its observations into their outcomes."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from functools import lru_cache
from typing import Any

import polars as pl

from markets.domain.errors import Refused
from markets.domain.numbers import number_text
from markets.domain.revisions import HUB_SOURCE
from markets.domain.terms import TEXT_LIMITS, Terms
from markets.domain.types.ordered import HIGHEST, LOWEST
from markets.domain.validity import check_terms, read_outcome
from markets.files.dataset import QuestionRow
from markets.files.errors import InputError
from markets.files.layouts.base import Findings, moment_on
from markets.files.layouts.hubverse.cells import as_number, output_id
from markets.files.layouts.hubverse.model_output import Stated
from markets.files.layouts.hubverse.names import FILE, LOCATION, OUTPUT_ID, TASK
from markets.files.layouts.hubverse.places import place_of
from markets.files.layouts.hubverse.target_data import Observations, agreed_values
from markets.files.layouts.hubverse.tasks import CDF, PMF, QUANTILE, Config, Ids, Task, parse_day
from markets.files.table import ROW

# What a cdf over named options leaves for after the last of them.
BEYOND = "beyond those"


def make_questions(
    stated: Stated, config: Config, known: Mapping[str, QuestionRow], places: Mapping[str, str], findings: Findings
) -> dict[Task, Terms]:
    """Make a question for each task. One that the tournament has keeps its terms.

    The tasks of one series and round are a family, whose questions have the same levels or options.
    """
    numbers: dict[tuple, int] = {}
    families = [numbers.setdefault((task.round, task.series), len(numbers)) for task in stated.tasks]
    family = pl.Series("family", families, dtype=pl.UInt32).gather(stated.frame[TASK])
    used: dict[int, list[tuple[list[str], int]]] = defaultdict(list)
    for number, ids, count in stated.frame.with_columns(family).group_by("family", OUTPUT_ID).len().iter_rows():
        used[number].append((ids, count))
    firsts = stated.frame.select(TASK, FILE, ROW).unique(TASK, keep="first").sort(TASK)

    shared: dict[int, dict[str, Any]] = {}
    questions = {}
    for task, number, file, row in sorted(zip(stated.tasks, families, firsts[FILE], firsts[ROW], strict=True)):
        with findings.problems.at(stated.files[file], row):
            if task.key in known:
                questions[task] = known[task.key].terms
                continue
            if number not in shared:
                shared[number] = _family_terms(task, used[number], config)
            questions[task] = _terms(task, shared[number], place_of(task, places))
    return questions


def resolve_questions(
    questions: dict[Task, Terms], observed: Mapping[Task, Observations], now: datetime, findings: Findings
) -> dict[Task, QuestionRow]:
    """Resolve the questions from the target data.

    A nowcast's first figure can be out before its round has closed, so open questions stay
    unresolved.
    """
    settled = {}
    for task, terms in questions.items():
        if terms.closes_at is not None and terms.closes_at > now:
            settled[task] = QuestionRow(terms)
            continue
        try:
            outcome = _to_outcome(task.series.output_type, terms, observed[task])
            settled[task] = QuestionRow(terms, outcome, version=observed[task].version if outcome else None)
        except Refused as refusal:
            last = (observed[task].by_id or observed[task].itself)[-1]
            findings.problems.add(last.file, last.row, None, refusal.message)
    return settled


def _terms(task: Task, shared: dict[str, Any], place: str | None) -> Terms:
    cells = [cell for cell in task.cells if cell not in task.series.target]
    details = ", ".join(place if place and cell[0] == LOCATION else " ".join(cell) for cell in cells)
    terms = Terms(
        task.key,
        title=": ".join(filter(None, [task.series.name, details])),
        source_name=HUB_SOURCE,
        group=task.round,
        tags=tuple(map(":".join, task.cells)),
        **_times(parse_day(task.round), task.end_date),
        **shared,
    )
    check_terms(terms)
    return terms


@lru_cache(maxsize=1024)
def _times(day: date | None, end: date | None) -> dict[str, Any]:
    """Return a question's times. Files do not say when they were sent, so it is open for one day."""
    if day is None:
        return {}
    due_at = moment_on(end, "due_at") if end and end >= day else None
    return {"opens_at": moment_on(day, "opens_at"), "closes_at": moment_on(day, "closes_at"), "due_at": due_at}


def _family_terms(task: Task, written: list[tuple[list[str], int]], config: Config) -> dict[str, Any]:
    """Return the type, and the levels, edges or options, of a task's family.

    `written` counts the family's forecasts that have each list of ids.
    """
    output_type, target = task.series.output_type, task.series.name[: TEXT_LIMITS["unit"]].strip()
    used: Counter[frozenset[str]] = Counter()
    for ids, count in written:
        used[frozenset(output_id(output_type, text) for text in ids)] += count
    commonest = max(used, key=lambda ids: (used[ids], len(ids), sorted(ids)))
    words = sorted(name for name in commonest if as_number(name) is None)
    if output_type == QUANTILE and words:
        raise Refused(OUTPUT_ID, f"'{words[0]}' is not a quantile's level.")
    if output_type == QUANTILE:
        return {"type": "numeric", "quantiles": tuple(sorted(map(float, commonest))), "unit": target}
    if output_type == CDF and not words:
        return {"type": "ordered", "edges": tuple(sorted(map(float, commonest))), "unit": target}
    model_task = config.find_model_task(dict(task.cells), output_type)
    listed = model_task.ids[output_type] if model_task else ()
    if output_type == PMF and model_task and model_task.is_unordered:
        return {"type": "categorical", "options": listed}
    options = _in_order(listed or tuple({name for ids in used for name in ids}), bool(listed), target)
    return {"type": "ordered", "options": options if output_type == PMF else (*options, BEYOND)}


def output_ids(output_type: str, terms: Terms) -> Ids:
    """Return the output_type_id of each number in a forecast on this question."""
    if terms.options:
        return terms.options if output_type == PMF else terms.options[:-1]
    return tuple(number_text(float(each)) for each in terms.quantiles or terms.edges)


def _to_outcome(output_type: str, terms: Terms, observed: Observations) -> str:
    itself, by_id = agreed_values(observed.itself).get("", ""), agreed_values(observed.by_id)
    certain = [name for name, value in by_id.items() if as_number(value) == 1]
    if output_type == PMF and by_id:
        if len(certain) != 1:
            raise Refused(None, f"The oracle gives the value 1 to {len(certain)} of this question's options.")
        return read_outcome(terms, certain[0])
    if by_id and by_id.keys() >= set(asked := output_ids(output_type, terms)):
        option = next((place for place, name in enumerate(asked) if name in certain), len(asked))
        return _cdf_outcome(terms, option, as_number(itself))
    if terms.options:
        # A time series of counts says nothing about a category whose bounds the hub keeps elsewhere.
        return itself if itself in output_ids(output_type, terms) else ""
    return itself and read_outcome(terms, itself)


def _cdf_outcome(terms: Terms, option: int, value: float | None) -> str:
    """Return the outcome of a cdf question, of which the oracle gives only the option.

    Unless the value itself is known and lies in that option, its upper edge stands in.
    """
    if terms.options:
        return terms.options[option]
    edges = list(map(float, terms.edges))
    if value is not None and bisect_left(edges, value) == option:
        return number_text(value)
    return LOWEST if option == 0 else HIGHEST if option == len(edges) else number_text(edges[option])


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
