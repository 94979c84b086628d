"""Gathers the cells that show an input's decimal mark, and whether its days or its months come first."""

import polars as pl

from markets.domain.terms import TIME_TERMS
from markets.files.cells.dates import DATE_LIKE, Dates
from markets.files.cells.numbers import Numbers
from markets.files.options import ReadOptions
from markets.files.table import Table

NUMBER_COLUMNS = ("forecast", "lower", "upper", "quantile", "baseline", "weight", "scale")
DATE_COLUMNS = ("submitted_at", *TIME_TERMS, "known_at")
# These hold numbers, dates or words, depending on the question.
MIXED_COLUMNS = ("edges", "outcome")


def _number_reader(tables: list[Table], options: ReadOptions) -> Numbers:
    """Make a reader of numbers from the cells that show the input's decimal mark."""
    mixed = _list_items(_column_cells(tables, MIXED_COLUMNS))
    # Neither 15.02.2027 nor "over 1,000" shows a decimal mark.
    is_number = ~mixed.str.contains(DATE_LIKE) & ~mixed.str.contains(r"\p{L}")
    cells = pl.concat([_column_cells(tables, NUMBER_COLUMNS), mixed.filter(is_number)])
    return Numbers(cells, options, dots_may_group=any(table.file_format.dots_may_group for table in tables))


def _date_reader(tables: list[Table], date_questions: set[str], options: ReadOptions) -> Dates:
    """Make a reader of dates from the cells that show whether days or months come first."""
    cells = [_column_cells(tables, DATE_COLUMNS)]
    if date_questions:
        is_asked_when = pl.col("question").is_in(list(date_questions))
        asking_when = [table.with_frame(table.frame.filter(is_asked_when)) for table in tables if "question" in table]
        cells.append(_list_items(_column_cells(asking_when, MIXED_COLUMNS)))
    return Dates(pl.concat(cells), options)


def _column_cells(tables: list[Table], columns: tuple[str, ...]) -> pl.Series:
    found = [table.frame[column] for table in tables for column in columns if column in table]
    return pl.concat([pl.Series([""]), *found])


def _list_items(lists: pl.Series) -> pl.Series:
    return lists.unique().str.split("|").explode(empty_as_null=True).str.strip_chars()
