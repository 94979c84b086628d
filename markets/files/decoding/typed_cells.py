"""Cells that have a type, in workbooks, JSON, Parquet and data frames, as the text that the reader works on."""

import re
from datetime import date, time
from typing import Any

import numpy as np
import polars as pl

from markets.domain.numbers import number_text
from markets.files.decoding.allowance import check_room
from markets.files.decoding.grids import build_table, check_size, count_characters
from markets.files.options import ReadOptions
from markets.files.table import FileFormat, Table

# A float such as 1.125 gets a final 0, so that its dot cannot be taken to group thousands.
LIKE_THOUSANDS = r"^(-?[1-9][0-9]{0,2}\.[0-9]{3})$"
# How deeply lists within lists are read.
DEEPEST = 5


def cell_text(cell: Any, depth: int = DEEPEST) -> str:
    """Return a typed cell, from a workbook, JSON or a frame, as the text that the reader works on."""
    if isinstance(cell, list | tuple | np.ndarray):
        return "|".join(cell_text(item, depth - 1) for item in cell) if depth else "…"
    if isinstance(cell, float):
        return re.sub(LIKE_THOUSANDS, r"\g<1>0", number_text(cell))
    if isinstance(cell, date):
        return cell.isoformat()
    return "" if cell is None else str(cell).encode(errors="replace").decode()


def read_frame(name: str, frame: pl.DataFrame, description: str, options: ReadOptions) -> Table:
    """Turn a frame into a table, numbering its rows as a spreadsheet would under a header."""
    while structs := [column for column, kind in frame.schema.items() if kind == pl.Struct]:
        frame = frame.unnest(structs, separator=".")
    check_size(name, *frame.shape)
    check_room(name, characters=count_characters(frame))
    columns = [pl.concat([pl.Series([column.name]), _column_texts(column)]) for column in frame]
    columns.append(pl.repeat("", len(frame) + 1, eager=True))
    cells = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    return build_table(name, cells, 0, FileFormat(description), options)


def _column_texts(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0").str.replace(LIKE_THOUSANDS, "${1}0")
    if _holds_days(column):
        # Frames keep a date as its midnight, and a deadline of that date means its end.
        return column.dt.date().cast(pl.String)
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(list(map(cell_text, column.to_list())), dtype=pl.String)
    return column.cast(pl.String)


def _holds_days(column: pl.Series) -> bool:
    is_local = isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone is None
    return is_local and bool((column.dt.time() == time.min).all())
