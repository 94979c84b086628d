"""Reads the teams' files, with a row for each level, option or edge, into forecasts."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from markets.domain.numbers import LARGEST_NUMBER
from markets.domain.terms import LONGEST_NAME
from markets.files.decoding.allowance import OverAllowance
from markets.files.errors import SKIP_BAD_ROWS, InputError
from markets.files.filters import is_wanted, where_conditions
from markets.files.layouts.base import Findings, file_reference
from markets.files.layouts.hubverse.cells import Spellings, output_id, read_numbers
from markets.files.layouts.hubverse.finding import OUTPUT_COLUMNS, HubFile, read_hub_table
from markets.files.layouts.hubverse.tasks import SCORED_TYPES, Config, Ids, Task
from markets.files.options import ReadOptions
from markets.files.table import ROW, Table

MODEL = "model_id"
# What the hubverse's tools add when they join many models' output.
MODEL_COLUMNS = (MODEL, "team_abbr", "model_abbr")
UNSCORED_TYPES = ("mean", "median", "sample")
MOST_VALUES_SHOWN = 12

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


class ModelOutput:
    """The teams' files, each reduced to its forecasts as soon as it is read."""

    def __init__(self, config: Config, spellings: Spellings, options: ReadOptions, findings: Findings) -> None:
        self._config, self._spellings, self._options, self._findings = config, spellings, options, findings
        self._by_columns: dict[frozenset[str], list[list[HubForecast]]] = {}
        self._gatherer = Gatherer(findings)
        # Every column, and some of the values of those that --where names, to say what it could have asked for.
        self.examples: dict[str, set[str]] = {}

    def add(self, file: HubFile) -> None:
        try:
            table = read_hub_table(file, self._options)
            table.require(*OUTPUT_COLUMNS)
        except OverAllowance:
            raise
        except InputError as error:
            if any(SKIP_BAD_ROWS not in choice.settings for choice in error.choices):
                raise
            message = " ".join(error.causes).removeprefix(file.source.name).lstrip(":, ")
            self._findings.problems.add(
                file_reference(file.source.name), 1, None, f"This file cannot be read: {message}"
            )
            return
        for note in table.notes:
            self._findings.count(note)
        table = self._add_model_and_round(table, file)
        columns = self._task_columns(table)
        table = self._scored_rows(self._spellings.normalise(table, columns, self._findings.problems))
        values = read_numbers(table, "value", self._options, self._findings.problems)
        stated = self._gatherer.gather(table.with_frame(table.frame.with_columns(value=values)), columns)
        self._by_columns.setdefault(frozenset(columns), []).append(stated)

    def forecasts(self) -> list[HubForecast]:
        """Return the forecasts of all files.

        A file with other columns than the rest would ask questions of its own, so it is a problem.
        """
        usual = max(self._by_columns, key=lambda columns: len(self._by_columns[columns]), default=frozenset())
        allowed = {usual, *(frozenset(each.values) for each in self._config.model_tasks)}
        found = []
        for columns, files in self._by_columns.items():
            for stated in filter(None, files):
                if columns in allowed:
                    found += stated
                else:
                    message = f"Its columns differ from the other files' in '{', '.join(sorted(columns ^ usual))}'."
                    self._findings.problems.add(stated[0].file, 1, None, message)
        return found

    def _add_model_and_round(self, table: Table, file: HubFile) -> Table:
        """Add the model and the round from the file's name, where no column gives them."""
        added = {MODEL: pl.lit(file.model)}
        if MODEL in table:
            added = {MODEL: pl.col(MODEL).replace("", file.model)}
        if file.round and not any(column in table for column in self._config.round_columns):
            added["round_id"] = pl.lit(file.round)
        return table.with_frame(table.frame.with_columns(pl.col("output_type").str.to_lowercase(), **added))

    def _task_columns(self, table: Table) -> list[str]:
        columns = [name for name in table.columns if name not in (*OUTPUT_COLUMNS, *MODEL_COLUMNS)]
        if not self._config.values:
            return columns
        unlisted = [name for name in columns if name not in self._config.values and name != "round_id"]
        for name in unlisted:
            self._findings.count(f"Ignored, in {{}} file(s), the column '{name}', which tasks.json does not have.")
        return [name for name in columns if name not in unlisted]

    def _scored_rows(self, table: Table) -> Table:
        for column in table.columns:
            examples = self.examples.setdefault(column, set())
            if len(examples) < MOST_VALUES_SHOWN and column in where_conditions(self._options):
                examples.update(table.frame[column].unique(maintain_order=True).head(MOST_VALUES_SHOWN))
        frame = table.frame.filter(is_wanted(table, self._options)) if self._options.where else table.frame
        self._findings.count("--where left out {} row(s).", len(table.frame) - len(frame))
        is_scored = pl.col("output_type").is_in(SCORED_TYPES)
        others = frame.filter(~is_scored)
        if not len(others):
            return table.with_frame(frame)
        for output_type, rows in others.group_by("output_type", maintain_order=True).agg(ROW).iter_rows():
            if output_type in UNSCORED_TYPES:
                self._findings.count(f"Skipped {{}} {output_type} row(s), which no metric here scores.", len(rows))
                continue
            for row in rows:
                self._findings.problems.add(table, row, "output_type", f"'{output_type}' is no output type.")
        return table.with_frame(frame.filter(is_scored))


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
