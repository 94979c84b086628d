"""What was observed: a hub's time series, or its oracle output."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

import polars as pl

from markets.domain.errors import Refused
from markets.domain.revisions import LATEST, last_version_allowed
from markets.domain.terms import Terms
from markets.files.cells.dates import DAY_AND_MONTH
from markets.files.errors import Choice, InputError, Setting, column_settings, quoted
from markets.files.filters import is_wanted, kept_values, where_conditions
from markets.files.layouts.base import Findings
from markets.files.layouts.hubverse.cells import (
    ISO_DAY,
    CellReader,
    as_number,
    output_id,
    task_value,
)
from markets.files.layouts.hubverse.names import (
    AS_OF,
    END_DATE,
    END_DATE_COLUMNS,
    FILE,
    LIMIT,
    NEWEST,
    ORACLE_VALUE,
    OUTPUT_ID,
    OUTPUT_TYPE,
    SAME_OBSERVATION,
    TASK,
    VALUE,
    VALUE_COLUMNS,
    VERSION,
)
from markets.files.layouts.hubverse.tasks import CDF, PMF, Config, Task
from markets.files.mapping import told_columns
from markets.files.options import ReadOptions
from markets.files.table import ROW, Table, is_blank

# The roles by which --column names the target data's columns, and what each column holds.
DATE_ROLE, VALUE_ROLE = "due_at", "outcome"
HOLDS = {DATE_ROLE: "dates", VALUE_ROLE: "observations"}


class Observed(NamedTuple):
    """One row of target data. The oracle's row for a pmf's option, or a cdf's edge, has that `id`."""

    id: str
    value: str
    file: Table
    row: int
    version: date


class Observations(NamedTuple):
    """The rows that count for one task: those with the value `itself`, and the oracle's 0 or 1 for each id.

    `newest` is the newest version that was read for the task, which may be later than the one that counts.
    """

    itself: Sequence[Observed] = ()
    by_id: Sequence[Observed] = ()
    newest: date | None = None

    @property
    def version(self) -> date:
        return (self.by_id or self.itself)[0].version


def agreed_values(rows: Sequence[Observed]) -> dict[str, str]:
    """Return these rows' values by id, or refuse two that disagree."""
    found: dict[str, Observed] = {}
    for each in rows:
        first = found.setdefault(each.id, each)
        if first.value != each.value and (
            as_number(first.value) is None or as_number(first.value) != as_number(each.value)
        ):
            raise Refused(
                None,
                f"The target data has two values for this: '{first.value}' in {first.file.place(first.row)} and "
                f"'{each.value}' in {each.file.place(each.row)}.",
            )
    return {name: each.value for name, each in found.items()}


class TargetData:
    """A matcher of target data to these tasks, by a rule for revisions."""

    def __init__(
        self, tasks: Mapping[Task, Terms], config: Config, options: ReadOptions, findings: Findings, rule: str
    ) -> None:
        self._rule = rule
        self._tasks, self._config, self._options, self._findings = tasks, config, options, findings
        self._reader = CellReader(config.values, options, findings.problems)
        self._told = {each.role: each.header for each in told_columns(options)}
        cells = pl.DataFrame([dict(task.cells) for task in tasks], infer_schema_length=None)
        self._values = {column.name: sorted(column.drop_nulls().unique()) for column in cells}
        ends = [str(task.end_date or dict(task.cells).get(END_DATE, "")) for task in tasks]
        self._cells = cells.fill_null("").hstack([pl.Series(OUTPUT_TYPE, [task.series.output_type for task in tasks])])
        self._cells = self._cells.with_columns(pl.Series(END_DATE, ends)).with_row_index(TASK)
        limits = [last_version_allowed(rule, terms.scheduled_end) for terms in tasks.values()]
        self._cells = self._cells.with_columns(pl.Series(LIMIT, limits, dtype=pl.Date))

    def observations(self, tables: Sequence[Table]) -> dict[Task, Observations]:
        # Files that do not name their target are used only if no file does.
        named = [table for table in tables if all(column in table for column in self._config.target_columns)]
        shapes: dict[tuple[bool, tuple[str, ...]], list[pl.DataFrame]] = defaultdict(list)
        for table in map(self._name_columns, named or tables):
            columns = tuple(sorted(name for name in table.columns if name in self._values or name == END_DATE))
            self._check_tells_apart(table, columns)
            shapes[table.header_of(VALUE) == ORACLE_VALUE, columns].append(self._rows(table, columns))
        found: dict[tuple[int, str], list[Observed]] = {}
        newest: dict[tuple[int, str], date] = {}
        # The oracle is what a hub itself scores against, so it comes last and wins a tie.
        for shape in sorted(shapes, key=lambda shape: not shape[0])[::-1]:
            matched = self._matched(pl.concat(shapes[shape]), shape[1])
            for place, output_type, version in matched.group_by(TASK, OUTPUT_TYPE).agg(pl.max(NEWEST)).iter_rows():
                newest[place, output_type] = max(version, newest.get((place, output_type), version))
            for key, rows in self._counting(matched).items():
                if not self._suits_better(key[0], found.get(key, ()), rows):
                    found[key] = rows
        observed = {}
        for place, (task, terms) in enumerate(self._tasks.items()):
            itself, by_id = (found.get((place, each), ()) for each in ("", task.series.output_type))
            is_settled_by_value = terms.edges and self._suits_better(place, itself, by_id)
            # A time series cannot revise the oracle's choice among named options.
            kinds = [task.series.output_type] if terms.options and by_id else ["", task.series.output_type]
            read = max((newest[place, kind] for kind in kinds if (place, kind) in newest), default=None)
            observed[task] = Observations(itself, () if is_settled_by_value else by_id, read)
        return observed

    def _suits_better(self, place: int, one: Sequence[Observed], other: Sequence[Observed]) -> bool:
        """Return whether a rule other than `latest` takes the first rows' version over the second's.

        An oracle often holds only its newest version, beside a time series that holds them all.
        """
        if self._rule == LATEST or not one or not other:
            return False
        limit, version, rival = self._cells[LIMIT][place], one[0].version, other[0].version
        return rival < version <= limit or (version < rival and limit < rival)

    def _name_columns(self, table: Table) -> Table:
        """Call the table's column of observations VALUE, and its column of dates, if it has one, END_DATE."""
        own = [name for name in table.columns if name not in (*self._values, AS_OF, OUTPUT_TYPE, OUTPUT_ID)]
        numeric = (
            name for name in own if _filled(table, name).cast(pl.Float64, strict=False).is_not_null().mean() == 1
        )
        headers = {VALUE: self._choose(table, VALUE_ROLE, VALUE_COLUMNS, numeric) or "observation"}
        table.require(headers[VALUE])
        usual = [self._config.date_column, *END_DATE_COLUMNS] if self._config.date_column in own else END_DATE_COLUMNS
        if dated := self._choose(table, DATE_ROLE, usual, self._dated_columns(table, own)):
            headers[END_DATE] = dated
            if "horizon" in self._values and (self._cells[END_DATE] == "").all():
                raise InputError(
                    f"{table.name}: it is by date, and the forecasts have no {END_DATE}. Give the hub's tasks.json "
                    "with --questions, so that the date can be worked out from the horizon."
                )
        frame = table.frame.drop(*headers, *headers.values(), strict=False)
        return replace(
            table, frame=frame.hstack([table.frame[old].alias(new) for new, old in headers.items()]), headers=headers
        )

    def _dated_columns(self, table: Table, own: list[str]) -> Iterator[str]:
        """Yield the columns that could say which date each row is about, unless the round says it."""
        is_needed = "horizon" in self._values or (self._cells[END_DATE] != "").any()
        if is_needed and not any(name in table and name in self._values for name in self._config.round_columns):
            yield from (
                name
                for name in own
                if _filled(table, name).str.contains(f"^{ISO_DAY.pattern}$|{DAY_AND_MONTH}").mean() == 1
            )

    def _choose(self, table: Table, role: str, usual: Sequence[str], possible: Iterable[str]) -> str | None:
        """Return the column with a role: the one that was told, or has a usual name, or else the only possible one."""
        if named := next((name for name in (self._told.get(role, ""), *usual) if name in table), None):
            return named
        names = list(possible)
        if len(names) > 1:
            choices = [Choice(f"If they are in '{name}'", column_settings(role, name)) for name in names]
            raise InputError(f"{table.name}: its {HOLDS[role]} could be in {quoted(names)}.", choices=choices)
        for name in names:
            self._findings.count(f"Took '{name}' as the {HOLDS[role]} in {{}} file(s) of target data.")
        return next(iter(names), None)

    def _check_tells_apart(self, table: Table, columns: tuple[str, ...]) -> None:
        """Refuse target data that lacks a column in which the forecasts differ.

        Otherwise one target's or age group's observations would settle another's questions.
        """
        for column, values in self._values.items():
            if len(values) > 1 and column not in (*columns, *SAME_OBSERVATION, *self._config.round_columns):
                choices = [
                    Choice(f"If it is about '{each}'", [Setting("where", f"{column}={each}")]) for each in values
                ]
                raise InputError(
                    f"{table.name}: it has no column '{column}', and the forecasts have {quoted(values)}.",
                    choices=[] if kept_values(self._options, column) else choices[:10],
                )

    def _rows(self, table: Table, columns: tuple[str, ...]) -> pl.DataFrame:
        """Return the wanted rows. Only the oracle's rows for a pmf or a cdf keep their output type."""
        # A condition on the forecasts has been applied already. One on as_of picks a version.
        own = [
            name for name in where_conditions(self._options) if name in table and name not in (*columns, OUTPUT_TYPE)
        ]
        rows = self._reader.stack([table.padded(AS_OF, OUTPUT_TYPE, OUTPUT_ID)])
        rows = self._reader.normalise(rows, [*columns, *own, AS_OF])
        rows = rows.filter(is_wanted(table.with_frame(rows.select(own)), self._options))
        is_by_id = pl.col(OUTPUT_TYPE).is_in([PMF, CDF]) & (table.header_of(VALUE) == ORACLE_VALUE)
        output_type = pl.when(is_by_id).then(OUTPUT_TYPE).otherwise(pl.lit(""))
        rows = rows.select(FILE, ROW, AS_OF, output_type, OUTPUT_ID, VALUE, *columns)
        return self._dated(table, rows)

    def _dated(self, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
        """Add each row's version. Under `latest`, data that has none is dated by this reading of it.

        A blank is kept only if it has a date, since all that it shows is that its version was read.
        """
        today = self._options.now.date()
        stated = pl.col(AS_OF).str.slice(0, len("2025-01-31")).str.to_date("%Y-%m-%d", strict=False)
        rows = rows.with_columns(stated.alias(VERSION)).filter(pl.col(VERSION).is_not_null() | ~is_blank(VALUE))
        versions = rows[VERSION]
        if versions.has_nulls() and self._rule != LATEST:
            raise InputError(
                f"{table.name}: the rule '{self._rule}' needs a date in the column {AS_OF} of every row. Otherwise the "
                "outcomes would depend on when the data was read."
            )
        # A version from the future would pass for newer than every real one. A day allows for time zones.
        if self._options.is_import and (versions > today + timedelta(days=1)).any():
            raise InputError(f"{table.name}: its {AS_OF} has {versions.max()!s}, which is in the future.")
        return rows.with_columns(versions.fill_null(today))

    def _matched(self, rows: pl.DataFrame, columns: tuple[str, ...]) -> pl.DataFrame:
        """Return each row beside each TASK that it is about, with the NEWEST version of its series.

        A series is the rows that differ only in their date, such as one target's in one place. Some hubs repeat a
        date only when its value changes, so a version of the series speaks for all of its dates.
        """
        tasks = pl.concat([self._cells, self._cells.with_columns(pl.lit("").alias(OUTPUT_TYPE))])
        keys = [pl.col(OUTPUT_TYPE), *(pl.col(name).str.replace("^0+([0-9]+)$", "$1") for name in columns)]
        series = [OUTPUT_TYPE, *(name for name in columns if name != END_DATE)]
        rows = rows.with_columns(keys).with_columns(pl.max(VERSION).over(series).alias(NEWEST))
        return rows.join(tasks.select(TASK, LIMIT, *keys), [OUTPUT_TYPE, *columns], maintain_order="left")

    def _counting(self, matched: pl.DataFrame) -> dict[tuple[int, str], list[Observed]]:
        """Return the rows of the version that counts for each task, by the task's position and their output type.

        That is the newest up to the task's limit or, if there is none, the first.
        """
        rows = matched.filter(~is_blank(VALUE))
        newest_in_time = pl.when(pl.col(VERSION) <= pl.col(LIMIT)).then(AS_OF).max().over(TASK, OUTPUT_TYPE)
        rows = rows.filter(pl.col(AS_OF) == newest_in_time.fill_null(pl.col(AS_OF).min().over(TASK, OUTPUT_TYPE)))
        found = defaultdict(list)
        for place, output_type, name, text, file, row, version in rows.select(
            TASK, OUTPUT_TYPE, OUTPUT_ID, VALUE, FILE, ROW, VERSION
        ).iter_rows():
            name = output_id(output_type, name) if output_type else ""
            found[place, output_type].append(Observed(name, task_value(text), self._reader.files[file], row, version))
        return found


def _filled(table: Table, column: str) -> pl.Series:
    return table.frame.select(column).unique().filter(~is_blank(column)).to_series()
