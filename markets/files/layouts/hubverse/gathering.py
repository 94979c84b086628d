"""From a file's rows, one for each level, option or edge, to its forecasts."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from markets.domain.numbers import LARGEST_NUMBER
from markets.domain.terms import LONGEST_NAME
from markets.files.layouts.hubverse.cells import output_id
from markets.files.layouts.hubverse.outputs import Ids
from markets.files.layouts.hubverse.tasks import Task
from markets.files.layouts.published import Findings, file_reference
from markets.files.table import ROW, Table

MODEL = "model_id"
# Reading has removed this character from every cell.
BETWEEN_IDS = "\0"
Values = NDArray[np.float64]


class HubForecast(NamedTuple):
    """One forecast as a file has it, from its first `row`. `ids` are the levels, options or edges of its values.

    It `is_rising` if every value is there, within the limit on numbers, and none is below the one before.
    """

    model: str
    task: Task
    ids: Ids
    values: Values
    is_rising: bool
    file: Table
    row: int


class Gatherer:
    """A collector of a file's rows, one for each level, option or edge, into forecasts."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        # Many forecasts share a task, so only one copy is kept.
        self._tasks: dict[tuple, Task] = {}

    def gather(self, table: Table, columns: list[str]) -> list[HubForecast]:
        """Group a table's rows into forecasts.

        Its values must be numbers: null where the cell is blank, and NaN where it has a problem.
        """
        value = pl.col("value")
        grouped = table.frame.group_by(MODEL, "output_type", *columns, maintain_order=True).agg(
            pl.col(ROW).first(),
            pl.col("output_type_id").str.join(BETWEEN_IDS),
            value,
            value.is_null().all().alias("#blank"),
            value.is_nan().any().alias("#bad"),
        )
        self._findings.blanks += int(grouped["#blank"].sum())
        grouped = grouped.filter(~pl.col("#blank"), ~pl.col("#bad").fill_null(False))
        values = grouped["value"].explode(empty_as_null=False).to_numpy()
        lengths = grouped["value"].list.len().to_numpy().astype(np.int64)
        starts = lengths.cumsum() - lengths

        file, found, names = file_reference(table.name), [], tuple(columns)
        rows = zip(
            *(grouped[name].to_list() for name in (ROW, MODEL, "output_type_id")),
            grouped.select("output_type", *columns).rows(),
            starts.tolist(),
            _are_rising(values, starts).tolist(),
            strict=True,
        )
        for row, model, written_ids, cells, start, is_rising in rows:
            if len(model) > LONGEST_NAME:
                self._findings.problems.add(file, row, MODEL, f"This is over the limit of {LONGEST_NAME} characters.")
                continue
            task = self._task(names, cells)
            ids, has_repeats = _spelled_ids(task.output_type, written_ids)
            own = values[start : start + len(ids)]
            if has_repeats:
                ids, own = self._without_exact_repeats(ids, own)
            found.append(HubForecast(model, task, ids, own, is_rising, file, row))
        return found

    def _task(self, columns: tuple[str, ...], cells: tuple[str, ...]) -> Task:
        """Return the one shared Task for these cells, of which the first is the output type."""
        task = self._tasks.get((columns, cells))
        if task is None:
            task = self._tasks[columns, cells] = Task.of(cells[0], dict(zip(columns, cells[1:], strict=True)))
        return task

    def _without_exact_repeats(self, ids: Ids, values: Values) -> tuple[Ids, Values]:
        # NaN, which stands for a blank, does not equal itself.
        stated = [None if math.isnan(value) else value for value in values.tolist()]
        distinct = dict.fromkeys(zip(ids, stated, strict=True))
        self._findings.count("Skipped {} row(s) that repeat another exactly.", len(ids) - len(distinct))
        return tuple(name for name, _ in distinct), np.array([value for _, value in distinct], dtype=float)


@lru_cache(maxsize=1024)
def _spelled_ids(output_type: str, written: str) -> tuple[Ids, bool]:
    """Return a forecast's normalised ids, and whether any is there twice."""
    ids = tuple(output_id(output_type, text) for text in written.split(BETWEEN_IDS))
    return ids, len(set(ids)) < len(ids)


def _are_rising(values: Values, starts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Return whether each forecast's values rise and are in range. `starts` are their offsets."""
    is_in_order = values >= np.roll(values, 1)
    is_in_order[starts] = True
    return np.logical_and.reduceat(is_in_order & (np.abs(values) <= LARGEST_NUMBER), starts)
