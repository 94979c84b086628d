"""A file as columns of text, with the row numbers that a spreadsheet would show."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from markets.files.problems import InputError

ROW = "#row"


@dataclass(frozen=True)
class Table:
    """Empty cells are empty strings. `headers` gives the file's own name for a renamed column."""

    name: str
    frame: pl.DataFrame
    headers: dict[str, str] = field(default_factory=dict)

    def header_of(self, column: str) -> str:
        column = "question" if column == "key" else column
        return self.headers.get(column, column)

    def require(self, *columns: str) -> None:
        for column in columns:
            if column not in self.frame.columns:
                found = ", ".join(name for name in self.frame.columns if name != ROW)
                raise InputError(f"{self.name}, row 1: there is no column '{column}' among {found}.")


def read_table(path: Path) -> Table:
    try:
        frame = pl.read_csv(path.read_bytes(), infer_schema=False)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path.name}: not readable as CSV: {str(error).splitlines()[0]}") from None
    frame = frame.select(pl.all().fill_null("").str.strip_chars())
    return Table(path.name, frame.with_row_index(ROW, offset=2))
