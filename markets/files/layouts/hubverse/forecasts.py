"""Checks a hub's forecasts against their questions, as a matrix for all those that have the same ids."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from markets.domain.errors import Refused
from markets.domain.log import NO_TIME, Log
from markets.domain.numbers import LARGEST_NUMBER
from markets.domain.terms import Terms
from markets.domain.types import type_of
from markets.domain.types.base import SUM_TOLERANCE
from markets.domain.validity import check_forecast
from markets.files.dataset import Dataset, Forecaster, QuestionRow
from markets.files.decoding.allowance import check_room
from markets.files.errors import quoted
from markets.files.layouts.base import Findings
from markets.files.layouts.hubverse.cells import output_id
from markets.files.layouts.hubverse.model_output import Stated
from markets.files.layouts.hubverse.names import FILE, MODEL, MODEL_OUTPUT, OUTPUT_ID, TASK, VALUE
from markets.files.layouts.hubverse.questions import output_ids
from markets.files.layouts.hubverse.tasks import CDF, PMF, Ids, Task
from markets.files.table import ROW

# How far a cdf may dip, or pass 1, through the rounding of whoever wrote it.
ROUNDING = 1e-6
# Checking copies the numbers several times, so only this many forecasts are checked at once.
FORECASTS_PER_STEP = 10_000


def build_dataset(questions: dict[Task, QuestionRow], stated: Stated, findings: Findings) -> Dataset:
    places = {task: place for place, task in enumerate(questions)}
    question = pl.Series([places.get(task) for task in stated.tasks], dtype=pl.Int64).gather(stated.frame[TASK])
    frame = stated.frame.with_columns(question=question).drop_nulls("question").with_row_index("place")
    asked = [(task.series.output_type, row.terms) for task, row in questions.items()]
    log, faults = _read_log(frame, asked, findings)
    for place, refusal in faults.items():
        findings.problems.add_refusal(stated.files[frame[FILE][place]], frame[ROW][place], refusal.field, refusal)
    valid = frame.drop(OUTPUT_ID, VALUE).filter(~pl.col("place").is_in(list(faults)))
    kept = _drop_repeats(valid, log, stated, findings)

    names = kept[MODEL].unique(maintain_order=True)
    forecaster = kept[MODEL].cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)
    log = replace(log.take(kept["place"].to_numpy()), id=np.arange(len(kept)), forecaster=forecaster)
    return Dataset(list(questions.values()), list(map(Forecaster, names)), log)


def _read_log(
    frame: pl.DataFrame, asked: list[tuple[str, Terms]], findings: Findings
) -> tuple[Log, dict[int, Refused]]:
    """Return a log of all the forecasts, without their forecasters, and the faults by row.

    `asked` has each question's output type and terms.
    """
    question = frame["question"].to_numpy()
    length = np.array([type_of(terms).width(terms) for _, terms in asked], dtype=np.int64)[question]
    check_room(MODEL_OUTPUT, numbers=int(length.sum()))
    log = Log.end_to_end(
        question, np.zeros_like(question), np.full(len(frame), NO_TIME), length, np.zeros(length.sum())
    )
    # Questions that ask for the same numbers share a form, which is the position of the first of them.
    firsts: dict[tuple, int] = {}
    forms = [
        firsts.setdefault((kind, terms.quantiles, terms.edges, terms.options), place)
        for place, (kind, terms) in enumerate(asked)
    ]
    faults: dict[int, Refused] = {}
    for step in frame.with_columns(form=np.array(forms)[question]).iter_slices(FORECASTS_PER_STEP):
        for (form, written), block in step.group_by("form", OUTPUT_ID, maintain_order=True):
            output_type, terms = asked[form]
            ids = tuple(output_id(output_type, text) for text in written)
            values = block[VALUE].explode(empty_as_null=False).to_numpy().reshape(len(block), -1)
            numbers, refusals = _check(output_type, terms, ids, values, findings)
            places = block["place"].to_numpy()
            log.values[log.start[places, None] + np.arange(numbers.shape[1])] = numbers
            faults |= {int(places[row]): refusal for row, refusal in refusals.items()}
    return log, faults


def _drop_repeats(frame: pl.DataFrame, log: Log, stated: Stated, findings: Findings) -> pl.DataFrame:
    """Keep each model's first forecast on a question. Another one is a problem, unless it is the same."""
    is_first = pl.struct(MODEL, "question").is_first_distinct()
    firsts, later = frame.filter(is_first), frame.filter(~is_first)
    for pair in later.join(firsts, on=[MODEL, "question"], suffix="_first").iter_rows(named=True):
        if log.values_of(pair["place"]) == log.values_of(pair["place_first"]):
            findings.count("Skipped {} forecast(s) that another file has too.")
        else:
            earlier = stated.files[pair[f"{FILE}_first"]].place(pair[f"{ROW}_first"])
            message = f"This model has another forecast on it in {earlier}."
            findings.problems.add(stated.files[pair[FILE]], pair[ROW], None, message)
    return firsts


def _check(
    output_type: str, terms: Terms, ids: Ids, values: np.ndarray, findings: Findings
) -> tuple[np.ndarray, dict[int, Refused]]:
    """Turn a row of `values`, one for each id, into each forecast's numbers. Return them, and any row's first fault."""
    faults: dict[int, Refused] = {}

    def refuse(is_bad: ArrayLike, column: str, message: str) -> None:
        for row in np.flatnonzero(np.broadcast_to(is_bad, len(values))).tolist():
            faults.setdefault(row, Refused(column, message))

    refuse(np.isnan(values).any(axis=1), VALUE, "Some of this forecast's values are blank.")
    places: dict[str, int] = {}
    for place, name in enumerate(ids):
        if places.setdefault(name, place) != place:
            is_same = values[:, place] == values[:, places[name]]
            findings.count("Skipped {} row(s) that repeat another exactly.", int(is_same.sum()))
            refuse(~is_same, OUTPUT_ID, f"This forecast has two different values for '{name}'.")
    asked = output_ids(output_type, terms)
    missing, extra = [name for name in asked if name not in places], [name for name in places if name not in asked]
    if output_type == PMF and extra:
        refuse(True, OUTPUT_ID, f"'{extra[0]}' is not one of the options, which are {quoted(asked)}.")
    if output_type != PMF and missing:
        refuse(True, OUTPUT_ID, f"This forecast has no row for {quoted(missing)}, which the others have.")

    numbers = values.take([places.get(name, 0) for name in asked], axis=1)
    # An option that a pmf omits has 0.
    numbers[:, [name in missing for name in asked]] = 0
    if output_type == CDF:
        masses = np.diff(numbers, prepend=0, append=1)
        refuse((masses < -ROUNDING).any(axis=1), VALUE, "A cdf's values rise from 0 to 1, and these do not.")
        # 0.3 - 0.1 is not quite 0.2 in floating point.
        numbers = np.char.mod("%.15g", masses).astype(float).clip(0, 1)
    for row in np.flatnonzero(~_are_plainly_valid(terms, numbers)).tolist():
        try:
            check_forecast(terms, numbers[row].tolist(), VALUE)
        except Refused as refusal:
            faults.setdefault(row, refusal)
    if extra:
        note = "{} forecast(s) have more levels or edges than most, and are scored on the usual ones."
        findings.count(note, len(values) - len(faults))
    return numbers, faults


def _are_plainly_valid(terms: Terms, numbers: np.ndarray) -> np.ndarray:
    """Return which rows need no further look: rising quantiles, or probabilities that add up to 1."""
    if terms.quantiles:
        is_rising = (numbers[:, 1:] >= numbers[:, :-1]).all(axis=1)
        return is_rising & (numbers[:, 0] >= -LARGEST_NUMBER) & (numbers[:, -1] <= LARGEST_NUMBER)
    return ((numbers >= 0) & (numbers <= 1)).all(axis=1) & (np.abs(numbers.sum(axis=1) - 1) <= SUM_TOLERANCE)
