"""What was observed: a hub's time series, or its oracle output."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from markets.domain.errors import Refused
from markets.files.errors import Choice, InputError, Setting, quoted
from markets.files.filters import is_wanted, where_conditions
from markets.files.layouts.hubverse.cells import Spellings, as_number, output_id, strip_zeros, task_value
from markets.files.layouts.hubverse.finding import HubFile, read_hub_table
from markets.files.layouts.hubverse.tasks import CDF, END_DATE, END_DATE_COLUMNS, PMF, Config, Task
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import BLANKS, ROW, Table

ORACLE_VALUE, AS_OF = "oracle_value", "as_of"
VALUE_COLUMNS = (ORACLE_VALUE, "observation", "value")
# Forecasts that differ only in these can be about one observation.
SAME_OBSERVATION = ("horizon", "scenario_id", *END_DATE_COLUMNS)
# In place of an output type, for the number or category itself.
ITSELF = "itself"


class Observed(NamedTuple):
    """One row of target data.

    The oracle's row for one of a pmf's options, or a cdf's edges, has that `id`, and the value 0 or
    1.
    """

    id: str
    value: str
    as_of: str
    file: Table
    row: int


class Observations(NamedTuple):
    """What was observed for one task: the value `itself`, and the oracle's 0 or 1 for each id."""

    itself: str | None
    by_id: dict[str, str]


def read_target_table(file: HubFile, config: Config, options: ReadOptions, problems: Problems) -> Table:
    table = read_hub_table(file, options)
    if not any(column in table for column in VALUE_COLUMNS):
        table.require("observation")
    spelled = [name for name in table.columns if name not in (*VALUE_COLUMNS, "output_type", "output_type_id")]
    # Its other columns, such as a rate, are never matched, and have too many values to spell one by one.
    spelled = [name for name in spelled if name == AS_OF or not table.frame[name].str.contains(r"\.[0-9]*[1-9]$").any()]
    return Spellings(config.values, options).normalise(table, spelled, problems)


@dataclass
class Index:
    """The rows of the files that have these task columns, by their cells and output type."""

    columns: tuple[str, ...]
    is_oracle: bool
    rows: dict[tuple[str, ...], list[Observed]]


class TargetData:
    def __init__(self, tables: list[Table], tasks: Collection[Task], config: Config, options: ReadOptions) -> None:
        self._config, self._options = config, options
        self._cells = {task: self._matched_cells(task) for task in tasks}
        self._values: dict[str, set[str]] = defaultdict(set)
        for task in tasks:
            for column, value in task.cells:
                self._values[column].add(value)
        indexes: dict[tuple[tuple[str, ...], bool], Index] = {}
        # Files that do not name their target are used only if no file does.
        named = [table for table in tables if all(column in table for column in config.target_columns)]
        for table in (named or tables) if tasks else ():
            table = self._rename_end_date(table)
            columns = tuple(sorted(name for name in table.columns if name in self._values or name == END_DATE))
            self._check_tells_apart(table, columns)
            shape = columns, ORACLE_VALUE in table
            self._fill(indexes.setdefault(shape, Index(*shape, defaultdict(list))), table)
        # The oracle is what a hub itself scores against.
        self._indexes = sorted(indexes.values(), key=lambda index: not index.is_oracle)

    def observations(self, task: Task) -> Observations:
        itself = next((found[""] for found in self._latest(task, ITSELF) if found), None)
        return Observations(itself, next(filter(None, self._latest(task, task.output_type)), {}))

    def last_row_about(self, task: Task) -> tuple[Table, int]:
        """Return the file and number of the last row about a task, which must have one."""
        keys = (
            (index, (kind, *self._key(task, index.columns)))
            for kind in (task.output_type, ITSELF)
            for index in self._indexes
        )
        last = next(index.rows[key][-1] for index, key in keys if key in index.rows)
        return last.file, last.row

    def _latest(self, task: Task, output_type: str) -> Iterator[dict[str, str]]:
        """Yield, from each index, the values by id in the last version that has this task."""
        for index in self._indexes:
            rows = index.rows.get((output_type, *self._key(task, index.columns)), [])
            as_of = max((each.as_of for each in rows), default="")
            found: dict[str, Observed] = {}
            for each in rows:
                if each.as_of == as_of and each.value.lower() not in BLANKS:
                    _check_agree(found.setdefault(each.id, each), each)
            yield {name: each.value for name, each in found.items()}

    def _key(self, task: Task, columns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self._cells[task].get(column, "") for column in columns)

    def _matched_cells(self, task: Task) -> dict[str, str]:
        cells = {column: strip_zeros(value) for column, value in task.cells}
        return cells | {END_DATE: str(task.end_date(self._config) or cells.get(END_DATE, ""))}

    def _rename_end_date(self, table: Table) -> Table:
        dated = next((name for name in END_DATE_COLUMNS if name in table), END_DATE)
        table = table.with_frame(table.frame.rename({dated: END_DATE}, strict=False))
        if (
            END_DATE in table
            and "horizon" in self._values
            and not any(cells[END_DATE] for cells in self._cells.values())
        ):
            raise InputError(
                f"{table.name}: it is by date, and the forecasts have no {END_DATE}. Give the hub's tasks.json with "
                "--questions, so that the date can be worked out from the horizon."
            )
        return table

    def _check_tells_apart(self, table: Table, columns: tuple[str, ...]) -> None:
        """Refuse target data that lacks a column in which the forecasts differ.

        Otherwise one target's or age group's observations would settle another's questions.
        """
        for column, values in self._values.items():
            if len(values) > 1 and column not in (*columns, *SAME_OBSERVATION, *self._config.round_columns):
                choices = [
                    Choice(f"If it is about '{each}'", [Setting("where", f"{column}={each}")])
                    for each in sorted(values)
                ]
                raise InputError(
                    f"{table.name}: it has no column '{column}', and the forecasts have {quoted(sorted(values))}.",
                    choices=[] if column in where_conditions(self._options) else choices[:10],
                )

    def _fill(self, index: Index, table: Table) -> None:
        value = next(column for column in VALUE_COLUMNS if column in table)
        # A condition on the forecasts has been applied already. One on as_of picks a version.
        own_columns = table.frame.drop(*index.columns, "output_type", strict=False)
        frame = table.frame.filter(is_wanted(table.with_frame(own_columns), self._options))
        frame = table.with_frame(frame).padded(AS_OF, "output_type", "output_type_id").frame
        wanted = {self._key(task, index.columns) for task in self._cells}
        file = table.with_frame(frame.clear())
        rows = frame.select(ROW, value, AS_OF, "output_type", "output_type_id", *index.columns).iter_rows()
        for row, text, as_of, output_type, name, *cells in rows:
            if (key := tuple(map(strip_zeros, cells))) in wanted:
                is_by_id = index.is_oracle and output_type in (PMF, CDF)
                observed = Observed(
                    output_id(output_type, name) if is_by_id else "", task_value(text), as_of, file, row
                )
                index.rows[output_type if is_by_id else ITSELF, *key].append(observed)


def _check_agree(first: Observed, second: Observed) -> None:
    number = as_number(first.value)
    if first.value != second.value and (number is None or number != as_number(second.value)):
        raise Refused(
            None,
            f"The target data has two values for this: '{first.value}' in {first.file.place(first.row)} and "
            f"'{second.value}' in {second.file.place(second.row)}.",
        )
