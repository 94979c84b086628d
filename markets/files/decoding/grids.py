"""Turns rows of cells, or a data frame, into a table of text under its header."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date, time
from statistics import mode
from typing import Any

import numpy as np
import polars as pl

from markets.domain.numbers import number_text
from markets.files.cells.formulas import FORMULA
from markets.files.decoding.allowance import check_room, is_limited, spend
from markets.files.errors import InputError, are_few
from markets.files.headers import header_score
from markets.files.mapping import IN_QUESTIONS
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import ROW, FileFormat, Table

HEADER_WITHIN = 50
MOST_CELLS = 200_000_000
# As many as a spreadsheet has.
MOST_COLUMNS = 16_384
NUMBER = re.compile(r"[-+]?[.,]?[0-9][0-9.,:/-]*%?")
SUMMARY = re.compile(
    r"(?i)((grand|total|mean|average|avg\.?|sum|brier|log|loss|skill|scores?|totals|median|rank|points|count) ?)+:?"
)
INVISIBLE = "\x00\ufeff\u200b\x1a"

# A float such as 1.125 gets a final 0, so that its dot cannot be taken to group thousands.
LIKE_THOUSANDS = r"^(-?[1-9][0-9]{0,2}\.[0-9]{3})$"
# How deeply lists within lists are read.
DEEPEST = 5


# Polars reads * and ^...$ as patterns, and the other two start names of our own.
RESERVED = re.compile(rf"\*$|\^.*\$$|{ROW}|{IN_QUESTIONS}", re.DOTALL)


def find_header(name: str, top: Sequence[list[str]], options: ReadOptions) -> int:
    """Return the position of the header: the row with the most known headers, then the fullest.

    Rows above it are taken for a title. But a full row above it is the header, if the best row
    looks like data or has only one known header.
    """
    filled = [sum(map(bool, map(str.strip, row))) for row in top]
    if not any(filled):
        raise InputError(f"{name}: the file is empty.")
    # A row of data that spills past the others is not the fuller for it.
    usual = mode([len(row) for row in top if len(row) > 1] or [1])
    filled = [usual if count > usual and has_number(row) else count for row, count in zip(top, filled, strict=True)]
    fewest = min(2, max(filled))
    scores: list[int] = []
    for place, row in enumerate(top):
        score = header_score(row, options) if filled[place] >= fewest else -1
        is_over_data = not has_number(row) and any(map(has_number, top[place + 1 : place + 2]))
        if score > 1 and is_over_data and filled[place] == max(filled) and score > max(scores, default=0):
            return place
        # One known word beside a number is a cell of data, or a title such as "Date, 2027-03-01".
        scores.append(0 if score == 1 and has_number(row) and filled[place] < max(filled) - 1 else score)
    best = max(range(len(top)), key=lambda place: (scores[place], filled[place]))
    # A column of row numbers often has no header.
    first_full = next(place for place, count in enumerate(filled) if count >= max(filled[best] - 1, fewest))
    looks_like_data = has_number(top[best]) and not has_number(top[first_full])
    if looks_like_data and (scores[best] == 0 or filled[first_full] >= filled[best]):
        return first_full
    return first_full if scores[best] < 2 and len(top[first_full]) >= len(top[best]) else best


def has_number(row: list[str]) -> bool:
    return any(NUMBER.fullmatch(cell.strip()) for cell in row)


def rows_to_frame(rows: Sequence[Sequence[str]], width: int) -> pl.DataFrame:
    return pl.DataFrame(rows, {str(place): pl.String for place in range(width)}, orient="row")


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
    headers: Sequence[str],
    cells: pl.DataFrame,
    file_format: FileFormat,
    options: ReadOptions,
    header_row: int = 1,
    is_tidy: bool = False,
    is_exact: bool = False,
) -> Table:
    """Build a table from the cells under the header, dropping empty rows, remarks and totals.

    One more column than there are headers holds whatever lay beyond them. `is_tidy` says that no
    cell needs cleaning, and `is_exact` that only guards against formulas and empty rows may go.
    """
    rows, columns = header_row + cells.height, len(headers)
    spend(
        name,
        rows=rows,
        columns=columns,
        cells=rows * columns,
        characters=count_characters(cells) + sum(map(len, headers)),
    )
    cells = pl.DataFrame([column.fill_null("") if column.has_nulls() else column for column in cells])
    if not is_tidy:
        headers = _clean_column(pl.Series(headers, dtype=pl.String), is_exact).to_list()
        cells = pl.DataFrame([_clean_column(column, is_exact) for column in cells])
    if not any(headers):
        raise InputError(f"{name}: the file is empty.")
    table = Table(name, cells.with_row_index(ROW, offset=header_row + 1), file_format)
    table = _drop_fillers(table, headers, is_exact)
    table = table if is_exact else _drop_summaries(table)
    if cells.width > columns:
        table = _drop_overlong_rows(table, headers, options)
    named = [
        table.frame[column].alias(new_name)
        for column, header, new_name in zip(cells.columns, headers, _name_columns(headers), strict=False)
        if header or (table.frame[column] != "").any()
    ]
    return table.with_frame(pl.DataFrame([table.frame[ROW], *named]))


def _name_columns(headers: Sequence[str]) -> list[str]:
    """Give each column a name of its own: a second Q1 is Q1 (2), and one with no header has its number."""
    stems = [
        header if header and not RESERVED.match(header) else f"(column {number})"
        for number, header in enumerate(headers, 1)
    ]
    names, taken, counts = [], set(stems), Counter[str]()
    for stem in stems:
        counts[stem] += 1
        while f"{stem} ({counts[stem]})" in taken and counts[stem] > 1:
            counts[stem] += 1
        names.append(f"{stem} ({counts[stem]})" if counts[stem] > 1 else stem)
    return names


def _drop_fillers(table: Table, headers: Sequence[str], is_exact: bool) -> Table:
    """Drop the empty rows and, unless `is_exact`, the remarks and repeats of the header."""
    first, *rest = table.columns
    starts_a_remark = pl.col(first).str.starts_with("# ") | pl.col(first).str.starts_with("```")
    # The first cell clears nearly every row, which spares a look at the others.
    suspects = table.frame.select(starts_a_remark | (pl.col(first) == "") | (pl.col(first) == headers[0]))
    if not suspects.to_series().any():
        return table
    filled = table.frame.filter(pl.any_horizontal(pl.col(table.columns) != ""))
    is_remark = pl.all_horizontal(starts_a_remark, *(pl.col(column) == "" for column in rest))
    is_header = pl.all_horizontal(pl.col(column) == text for column, text in zip(table.columns, headers, strict=False))
    kept = filled if is_exact else filled.filter(~is_remark & ~is_header)
    if skipped := len(filled) - len(kept):
        table = table.with_notes(f"{table.name}: skipped {skipped:,} row(s) that are remarks or repeat the header.")
    return table.with_frame(kept)


def _drop_summaries(table: Table) -> Table:
    """Drop rows at the end that have only numbers and one label, such as "Total".

    The row stays if that label is also a name above it.
    """
    while len(table.frame) > 1:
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


def _drop_overlong_rows(table: Table, headers: Sequence[str], options: ReadOptions) -> Table:
    """Drop the rows that have more cells than the header, and report each as a problem."""
    spills, problems = pl.col(table.columns[-1]) != "", Problems(options.skip_bad_rows)
    for row in table.frame.filter(spills)[ROW]:
        problems.add(
            table, row, headers[-1], "More cells follow than the header has. Quote text that holds a separator."
        )
    kept = table.frame.filter(~spills)
    skipped = problems.refuse_or_report(len(kept) > 0, (), are_few(len(problems), len(table.frame)))
    return table.with_frame(kept).with_notes(*skipped)


def _clean_column(column: pl.Series, is_exact: bool) -> pl.Series:
    if not is_exact:
        if column.str.contains("[^ -~]").any():
            column = column.str.replace_many(list(INVISIBLE), [""])
            column = column.str.replace_all("[\xa0\u202f]", " ").str.normalize("NFC")
        column = column.str.strip_chars()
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
    cells = pl.DataFrame({str(place): _column_texts(column) for place, column in enumerate(frame)})
    return build_table(name, frame.columns, cells, FileFormat(description), options)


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
