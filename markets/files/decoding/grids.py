"""Turns rows of cells, or a data frame, into a table of text under its header."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, time
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import polars as pl

from markets.domain.numbers import number_text
from markets.files.cells.formulas import FORMULA
from markets.files.decoding.allowance import check_room, is_limited, spend
from markets.files.errors import InputError, are_few
from markets.files.headers import header_score
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import ROW, FileFormat, Table

HEADER_WITHIN = 50
MOST_CELLS = 200_000_000
# As many as a spreadsheet has.
MOST_COLUMNS = 16_384
# Small batches leave Python's garbage collector little to search.
ROWS_PER_STEP = 2000
SUMMARY = re.compile(
    r"(?i)((grand|total|mean|average|avg\.?|sum|brier|log|loss|skill|scores?|totals|median|rank|points|count) ?)+:?"
)
INVISIBLE = "\x00\ufeff\u200b\x1a"

# A float such as 1.125 gets a final 0, so that its dot cannot be taken to group thousands.
LIKE_THOUSANDS = r"^(-?[1-9][0-9]{0,2}\.[0-9]{3})$"
# How deeply lists within lists are read.
DEEPEST = 5


def find_header(name: str, top: Sequence[list[str]], options: ReadOptions) -> int:
    """Return the position of the header: the row with the most known headers, then the fullest.

    Rows above it are taken for a title. But if the best row has only one known header and a full
    row lies above it, the full row is the header.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in top]
    if not any(filled):
        raise InputError(f"{name}: the file is empty.")
    scores = [
        header_score(row, options) if count >= min(2, max(filled)) else -1
        for row, count in zip(top, filled, strict=True)
    ]
    best = max(range(len(top)), key=lambda place: (scores[place], filled[place]))
    # A column of row numbers often has no header.
    first_full = next(
        place for place, count in enumerate(filled) if count >= max(filled[best] - 1, min(2, max(filled)))
    )
    return first_full if scores[best] < 2 and len(top[first_full]) >= len(top[best]) and first_full < best else best


def rows_to_frame(name: str, rows: Iterable[Sequence[str]], width: int) -> pl.DataFrame:
    """Build a frame of `width` columns, and one more for whatever lay beyond them."""
    rows, steps, count = iter(rows), [], 0
    while step := list(islice(rows, ROWS_PER_STEP)):
        count += len(step)
        check_size(name, count, width)
        if max(map(len, step)) > width:
            step = [[*row[:width], "".join(row[width:])] if len(row) > width else row for row in step]
        columns = [pl.Series(column, dtype=pl.String) for column in zip_longest(*step, fillvalue="")]
        columns += [pl.repeat("", len(step), eager=True)] * (width + 1 - len(columns))
        steps.append(pl.DataFrame({str(place): column for place, column in enumerate(columns)}))
    return pl.concat(steps, rechunk=True)


def check_size(name: str, rows: int, columns: int) -> None:
    check_room(name, columns=columns, cells=rows * columns)
    if columns > MOST_COLUMNS:
        raise InputError(f"{name}: {columns:,} columns are over the limit of {MOST_COLUMNS:,}.")
    if rows * columns > MOST_CELLS:
        raise InputError(f"{name}: {rows:,} rows of {columns:,} columns are over the limit of {MOST_CELLS:,} cells.")


def count_characters(frame: pl.DataFrame) -> int:
    """Count a frame's characters, or return 0 if reading is not limited.

    Cells can share one copy of a text, until a step gives each its own.
    """
    return sum(map(_count_column_characters, frame)) if is_limited() else 0


def _count_column_characters(column: pl.Series) -> int:
    if column.dtype == pl.Struct:
        return count_characters(column.struct.unnest())
    if column.dtype.is_nested():
        return _count_column_characters(column.explode(empty_as_null=False))
    if column.dtype == pl.Binary:
        return int(column.bin.size().cast(pl.Int64).sum())
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        lengths = column.str.len_bytes() if column.dtype == pl.String else column.cat.len_bytes()
        return int(lengths.cast(pl.Int64).sum())
    return 0


def build_table(
    name: str,
    cells: pl.DataFrame,
    header_at: int,
    file_format: FileFormat,
    options: ReadOptions,
    tidy: bool = True,
    is_clean: bool = False,
) -> Table:
    """Build a table from the rows under the header, dropping empty rows, remarks and totals.

    The last column of `cells` holds whatever lay beyond the header's width.
    """
    rows, columns = cells.height, cells.width - 1
    spend(name, rows=rows, columns=columns, cells=rows * columns, characters=count_characters(cells))
    filled = [column.fill_null("") if column.has_nulls() else column for column in cells]
    cells = pl.DataFrame(filled if is_clean else [_clean_column(column, tidy) for column in filled])
    *headers, _ = cells.row(header_at)
    if not any(headers):
        raise InputError(f"{name}: the file is empty.")
    table = Table(name, cells.with_row_index(ROW, offset=1)[header_at + 1 :], file_format)
    table = table.with_frame(table.frame.filter(pl.any_horizontal(pl.col(cells.columns) != "")))
    if tidy:
        table = _drop_summaries(_drop_remarks(table, headers))
    table = _drop_overlong_rows(table, headers, options)
    names: dict[str, pl.Series] = {}
    for number, (column, header) in enumerate(zip(table.columns, headers, strict=False), 1):
        if header in names and not table.frame[column].equals(names[header]):
            raise InputError(f"{name}, row {header_at + 1}: two columns are called '{header}'.")
        if header or (table.frame[column] != "").any():
            names[header if header and not header.startswith(ROW) else f"(column {number})"] = table.frame[column]
    return table.with_frame(pl.DataFrame({ROW: table.frame[ROW], **names}))


def _drop_remarks(table: Table, headers: list[str]) -> Table:
    first, *rest = map(pl.col, table.columns)
    is_remark = pl.all_horizontal(each == "" for each in rest) & first.str.contains("^(# |```)")
    is_header = pl.all_horizontal(
        pl.col(column) == header for column, header in zip(table.columns, headers, strict=False)
    )
    kept = table.frame.filter(~is_remark & ~is_header)
    if skipped := len(table.frame) - len(kept):
        table = table.with_notes(f"{table.name}: skipped {skipped:,} row(s) that are remarks or repeat the header.")
    return table.with_frame(kept)


def _drop_summaries(table: Table) -> Table:
    """Drop rows at the end that have only numbers and one label, such as "Total".

    The row stays if that label is also a name above it.
    """
    while len(table.frame):
        last = table.frame.row(-1, named=True)
        labels = [column for column in table.columns if re.search(r"[^\W\d_]{2}", last[column])]
        if len(labels) != 1 or not SUMMARY.fullmatch(label := last[labels[0]]):
            break
        if (table.frame[labels[0]] == label).sum() > 1:
            break
        table = table.with_frame(table.frame[:-1]).with_notes(
            f"{table.place(last[ROW])}: skipped '{label}' as a summary."
        )
    return table


def _drop_overlong_rows(table: Table, headers: list[str], options: ReadOptions) -> Table:
    """Drop the rows that have more cells than the header, and report each as a problem."""
    spills, problems = pl.col(table.columns[-1]) != "", Problems(options.skip_bad_rows)
    for row in table.frame.filter(spills)[ROW]:
        problems.add(
            table, row, headers[-1], "More cells follow than the header has. Quote text that holds a separator."
        )
    kept = table.frame.filter(~spills)
    skipped = problems.refuse_or_report(len(kept) > 0, (), are_few(len(problems), len(table.frame)))
    return table.with_frame(kept).with_notes(*skipped)


def _clean_column(column: pl.Series, tidy: bool) -> pl.Series:
    cell = pl.first()
    if tidy and column.str.contains("[^ -~]").any():
        cell = cell.str.replace_many(list(INVISIBLE), [""]).str.replace_all("[\xa0\u202f]", " ").str.normalize("NFC")
    if tidy:
        cell = cell.str.strip_chars()
    column = column.to_frame().select(cell).to_series()
    return column.str.replace(f"^'({FORMULA.pattern})", "$1") if column.str.starts_with("'").any() else column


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
