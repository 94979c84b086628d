"""A file as columns of text, with the row numbers that a spreadsheet would show."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from markets.files.errors import InputError, quoted

ROW = "#row"
# Where a forecast came from one of several columns, that column's header.
HEADER = "#header"
# True where a forecast is the chance of no.
COMPLEMENT = "#complement"
# Where a forecast is the chance of a named side, such as a team, that name.
SIDE = "#side"
# What people and programs write for "nothing here", in lower case.
BLANKS = ("", "na", "n/a", "#n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "undefined", "-", "–", "—", "?", ".")


def is_blank(column: str) -> pl.Expr:
    return pl.col(column).str.to_lowercase().is_in(BLANKS)


@dataclass(frozen=True)
class FileFormat:
    """How a file's bytes were read. The `description` is only for the report."""

    description: str = ""
    # Semicolons separate cells where the decimal mark is a comma, and there 1.234 may be over a thousand.
    dots_may_group: bool = False
    # A workbook keeps 0.8 in a cell that shows 80%.
    hides_percent_signs: bool = False
    # Its forecasts may mark options as not offered. No entrant writes such a file.
    marks_later_options: bool = False


@dataclass(frozen=True)
class Table:
    """A file's rows as a frame of text, in which empty cells are empty strings.

    `headers` gives the file's own name for a renamed column, and `unused` are those that were given no role. If
    several files were stacked, `parts` gives each one's name and what was added to its row numbers. `notes` count
    the rows that were left out on the way, and say what was inferred.
    """

    name: str
    frame: pl.DataFrame
    file_format: FileFormat = field(default_factory=FileFormat)
    headers: dict[str, str] = field(default_factory=dict)
    unused: tuple[str, ...] = ()
    parts: tuple[tuple[str, int], ...] = ()
    notes: tuple[str, ...] = ()

    def __contains__(self, column: str) -> bool:
        return column in self._names

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.frame.columns)

    @property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if name not in (ROW, HEADER, COMPLEMENT, SIDE)]

    @cached_property
    def profiles(self) -> dict[object, Any]:
        """A cache of what is known about its columns, which every reading needs."""
        return {}

    def header_of(self, column: str) -> str:
        """Return the file's own header for a column."""
        column = "question" if column == "key" else column
        return self.headers.get(column, column)

    def place(self, row: int) -> str:
        """Return a row's file and number, as a message gives them."""
        name, offset = next((part for part in reversed(self.parts) if part[1] < row), (self.name, 0))
        return f"{name}, row {row - offset}"

    def with_notes(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def with_frame(self, frame: pl.DataFrame) -> "Table":
        return replace(self, frame=frame)

    def padded(self, *columns: str) -> "Table":
        """Return a copy with an empty column for each of these that is missing."""
        return self.with_frame(self.frame.with_columns(pl.lit("").alias(name) for name in columns if name not in self))

    def require(self, *columns: str) -> None:
        """Refuse the table unless it has all of these columns."""
        for column in columns:
            if column not in self:
                found = quoted([self.header_of(each) for each in self.columns], 30)
                raise InputError(f"{self.name}: there is no '{column}' column among: {found}.")


class Tables(NamedTuple):
    forecasts: Table
    questions: Table | None = None
