"""Reads the teams' files, with a row for each level, option or edge, into one frame with a row for each forecast."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from markets.domain.terms import LONGEST_NAME
from markets.files.decoding.allowance import OverAllowance, check_room
from markets.files.errors import SKIP_BAD_ROWS, InputError
from markets.files.filters import is_wanted, where_conditions
from markets.files.layouts.base import Findings, file_reference
from markets.files.layouts.hubverse.cells import CellReader
from markets.files.layouts.hubverse.finding import HubFile, read_hub_table
from markets.files.layouts.hubverse.names import (
    FILE,
    FORECAST,
    LENGTH,
    MODEL,
    MODEL_COLUMNS,
    MODEL_OUTPUT,
    OUTPUT_COLUMNS,
    OUTPUT_ID,
    OUTPUT_TYPE,
    ROUND,
    RUN,
    TASK,
    VALUE,
)
from markets.files.layouts.hubverse.tasks import SCORED_TYPES, Config, Task
from markets.files.options import ReadOptions
from markets.files.table import ROW, Table

UNSCORED_TYPES = ("mean", "median", "sample")
MOST_VALUES_SHOWN = 12
# Each call to polars has a fixed cost, which the files of a batch share. Only one batch is ever in memory as text.
ROWS_PER_BATCH = 250_000
# Reading has removed this character from every cell.
BETWEEN_CELLS = "\0"
EMPTY = dict.fromkeys([FILE, ROW, MODEL, TASK, OUTPUT_ID, VALUE], pl.String)


class Stated(NamedTuple):
    """Forecasts as the files have them.

    Each row of `frame` has a FILE among `files`, its first ROW, a MODEL, a TASK among `tasks`, and two lists of one
    length: OUTPUT_ID and VALUE.
    """

    frame: pl.DataFrame
    tasks: list[Task]
    files: list[Table]


class ModelOutput:
    """A reader of the teams' files."""

    def __init__(self, config: Config, cells: CellReader, options: ReadOptions, findings: Findings) -> None:
        self._config, self._cells, self._options, self._findings = config, cells, options, findings
        self._models: list[str] = []
        self._columns: list[frozenset[str]] = []
        self._ids = pl.Categorical(pl.Categories.random())
        # Every column, and some of the values of those that --where names, to say what it could have asked for.
        self.examples: dict[str, set[str]] = {}

    def read(self, files: Sequence[HubFile]) -> Stated:
        batches = [self._gather(self._cells.stack(tables)) for tables in self._batches(files)]
        frame = self._drop_unlike_files(pl.concat(batches)) if batches else pl.DataFrame(schema=EMPTY)
        texts = frame[TASK].unique(maintain_order=True)
        check_room(MODEL_OUTPUT, questions=len(texts))
        tasks = []
        for output_type, *cells in texts.str.split(BETWEEN_CELLS).to_list():
            tasks.append(Task.of(output_type, dict(zip(cells[::2], cells[1::2], strict=True)), self._config))
        return Stated(frame.with_columns(pl.col(TASK).cast(pl.Enum(texts)).to_physical()), tasks, self._cells.files)

    def _batches(self, files: Sequence[HubFile]) -> Iterator[list[Table]]:
        """Yield the files' tables in order, in batches that have the same columns."""
        batch: list[Table] = []
        for done, file in enumerate(files, 1):
            if table := self._open(file):
                is_full = sum(len(each.frame) for each in batch) >= ROWS_PER_BATCH
                if batch and (is_full or set(table.columns) != set(batch[0].columns)):
                    yield batch
                    batch = []
                batch.append(table)
            self._options.on_progress(done, len(files))
        if batch:
            yield batch

    def _open(self, file: HubFile) -> Table | None:
        """Open a file, taking the round from its name if no column gives it."""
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
            return None
        for note in table.notes:
            self._findings.count(note)
        if file.round and not any(column in table for column in self._config.round_columns):
            table = table.with_frame(table.frame.with_columns(pl.lit(file.round).alias(ROUND)))
        columns = {name for name in table.columns if name not in (*OUTPUT_COLUMNS, *MODEL_COLUMNS)}
        unlisted = columns - {ROUND, *self._config.values} if self._config.values else set()
        for name in sorted(unlisted):
            self._findings.count(f"Ignored, in {{}} file(s), the column '{name}', which tasks.json does not have.")
        self._columns.append(frozenset(columns - unlisted))
        self._models.append(file.model)
        return table

    def _gather(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Reduce a batch's rows to its forecasts.

        Neighbouring rows mostly differ only in id and value, so the other cells are read once for each such run.
        """
        shared = pl.exclude(ROW, *{OUTPUT_ID, VALUE} - where_conditions(self._options).keys())
        starts = rows.select(pl.any_horizontal(shared.ne_missing(shared.shift()))).to_series()
        lengths = np.diff(starts.arg_true(), append=len(rows))
        runs = self._scored_runs(rows.filter(starts).with_columns(pl.Series(LENGTH, lengths)).with_row_index(RUN))

        # A forecast is numbered by its first run, and the rows that are left out by -1.
        numbers = np.full(len(lengths), -1)
        numbers[runs[RUN]] = runs.select(pl.col(RUN).first().over(FILE, MODEL, TASK)).to_series()
        rows = rows.select(FILE, ROW, OUTPUT_ID, VALUE, pl.Series(FORECAST, numbers.repeat(lengths)))
        rows = rows.filter(pl.col(FORECAST) >= 0)
        rows = rows.select(FORECAST, pl.col(OUTPUT_ID).cast(self._ids), self._cells.read_values(rows))
        # With their ids in one order, forecasts that have the same ids can be checked together.
        order = rows.select(pl.col(FORECAST) * 2**32 + pl.col(OUTPUT_ID).to_physical()).to_series().to_numpy()
        rows = rows.rechunk()[np.argsort(order, kind="stable")].set_sorted(FORECAST)
        forecasts = rows.group_by(FORECAST, maintain_order=True).agg(
            OUTPUT_ID, VALUE, is_blank=pl.col(VALUE).count() == 0, is_bad=pl.col(VALUE).is_nan().any()
        )
        self._findings.blanks += int(forecasts["is_blank"].sum())
        forecasts = forecasts.filter(~pl.col("is_blank"), ~pl.col("is_bad"))
        firsts = runs.select(FILE, ROW, MODEL, TASK)[runs[RUN].search_sorted(forecasts[FORECAST].cast(pl.UInt32))]
        return firsts.hstack(forecasts.select(OUTPUT_ID, VALUE))

    def _scored_runs(self, runs: pl.DataFrame) -> pl.DataFrame:
        """Return the runs that are wanted and can be scored, each with its MODEL and its TASK as one text."""
        columns = sorted(self._columns[runs[FILE][0]]) if len(runs) else []
        model = pl.lit(pl.Series(self._models)).gather(pl.col(FILE))
        if MODEL in runs.columns:
            model = pl.when(pl.col(MODEL) != "").then(MODEL).otherwise(model)
        runs = runs.with_columns(pl.col(OUTPUT_TYPE).str.to_lowercase(), model.alias(MODEL))
        runs = self._wanted_runs(self._cells.normalise(runs, columns))
        for kind in UNSCORED_TYPES:
            count = int(runs[LENGTH].filter(runs[OUTPUT_TYPE] == kind).sum())
            self._findings.count(f"Skipped {{}} {kind} row(s), which no metric here scores.", count)
        unknown = runs.filter(~pl.col(OUTPUT_TYPE).is_in(SCORED_TYPES + UNSCORED_TYPES))
        for file, row, kind in unknown.select(FILE, ROW, OUTPUT_TYPE).iter_rows():
            self._findings.problems.add(self._cells.files[file], row, OUTPUT_TYPE, f"'{kind}' is no output type.")
        runs = runs.filter(pl.col(OUTPUT_TYPE).is_in(SCORED_TYPES))
        is_too_long = pl.col(MODEL).str.len_chars() > LONGEST_NAME
        for file, row in runs.filter(is_too_long).select(FILE, ROW).iter_rows():
            message = f"This is over the limit of {LONGEST_NAME} characters."
            self._findings.problems.add(self._cells.files[file], row, MODEL, message)
        cells = [pl.when(pl.col(name) != "").then(pl.lit(name + BETWEEN_CELLS) + pl.col(name)) for name in columns]
        task = pl.concat_str(OUTPUT_TYPE, *cells, separator=BETWEEN_CELLS, ignore_nulls=True)
        return runs.filter(~is_too_long).with_columns(task.alias(TASK))

    def _wanted_runs(self, runs: pl.DataFrame) -> pl.DataFrame:
        table = Table("", runs.drop(FILE, RUN, LENGTH))
        for column in table.columns:
            examples = self.examples.setdefault(column, set())
            if len(examples) < MOST_VALUES_SHOWN and column in where_conditions(self._options):
                examples.update(runs[column].unique(maintain_order=True).head(MOST_VALUES_SHOWN))
        wanted = runs.filter(is_wanted(table, self._options))
        self._findings.count("--where left out {} row(s).", int(runs[LENGTH].sum()) - int(wanted[LENGTH].sum()))
        return wanted

    def _drop_unlike_files(self, forecasts: pl.DataFrame) -> pl.DataFrame:
        """Drop and report the files with other columns than the rest, which would ask questions of their own."""
        [(usual, _)] = Counter(self._columns).most_common(1)
        allowed = {usual, *(frozenset(each.values) for each in self._config.model_tasks)}
        unlike = [file for file in forecasts[FILE].unique() if self._columns[file] not in allowed]
        for file in unlike:
            message = f"Its columns differ from the other files' in '{', '.join(sorted(self._columns[file] ^ usual))}'."
            self._findings.problems.add(self._cells.files[file], 1, None, message)
        return forecasts.filter(~pl.col(FILE).is_in(unlike))
