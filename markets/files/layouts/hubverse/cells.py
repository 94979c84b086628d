"""Normalises a hub's cells, since each team's program spells numbers, dates and nulls its own way."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

import polars as pl

from markets.domain.errors import Refused
from markets.domain.numbers import number_text
from markets.files.cells.dates import DAY_AND_MONTH, Dates
from markets.files.cells.numbers import Numbers
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import ROW, Table, is_blank

NOTHING = ("", "NA", "N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "None")
ISO_DAY = re.compile(r"([0-9]{4})[-/]([0-9]{2})[-/]([0-9]{2})(?:[T ]00:00(?::00(?:\.0+)?)?(?:Z|\+00:?00| UTC)?)?")
WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0*")


def task_value(text: str) -> str:
    if day := ISO_DAY.fullmatch(text):
        return "-".join(day.groups())
    if whole := WHOLE_NUMBER.fullmatch(text):
        return whole[1]
    return "" if text in NOTHING else text


def output_id(output_type: str, text: str) -> str:
    """Normalise an output_type_id.

    Programs write a level as 0.150, 0.15000000000000002 or, in single precision, 0.15000000596.
    """
    number = as_number(text.replace(",", ".") if output_type == "quantile" else text)
    if number is None:
        return task_value(text) if text != "None" else text
    if output_type == "pmf":
        return task_value(text)
    return number_text(round(number, 6) if output_type == "quantile" else float(f"{number:.12g}"))


def as_number(text: str) -> float | None:
    with suppress(ValueError):
        return number if math.isfinite(number := float(text)) else None
    return None


def strip_zeros(code: str) -> str:
    """Strip a code's leading zeros, as a spreadsheet does when it turns 06 into 6."""
    return code.lstrip("0") or "0" if code.isdecimal() else code


class Spellings:
    """A normaliser of task values.

    `known` are the hub's own values for each column, which show the codes that have lost their
    zeros.
    """

    def __init__(self, known: Mapping[str, Iterable[str]], options: ReadOptions) -> None:
        self._options = options
        self._codes: dict[tuple[str, str], set[str]] = defaultdict(set)
        for column, values in known.items():
            for value in values:
                self._codes[column, strip_zeros(value)].add(value)

    def normalise(self, table: Table, columns: Iterable[str], problems: Problems) -> Table:
        """Normalise these columns, leaving out the rows with a date that cannot be read."""
        frame = table.frame
        for written in frame.select(pl.col(column).unique().implode() for column in columns):
            column, texts = written.name, written[0].to_list()
            is_dated = "date" in column or column == "as_of"
            has_day_and_month = is_dated and any(re.search(DAY_AND_MONTH, text) for text in texts)
            dates = Dates(written[0], self._options) if has_day_and_month else None
            changes: dict[str, str | None] = {}
            refusals: dict[str, Refused] = {}
            for text in texts:
                try:
                    if (spelled := self._spelled(column, task_value(text), dates)) != text:
                        changes[text] = spelled
                except Refused as refusal:
                    changes[text], refusals[text] = None, refusal
            if refusals:
                refused = frame.select(ROW, column).filter(pl.col(column).is_in(list(refusals)))
                for row, text in refused.unique(column, keep="first", maintain_order=True).iter_rows():
                    problems.add_refusal(table, row, column, refusals[text])
            if changes:
                frame = frame.with_columns(pl.col(column).replace(changes)).drop_nulls(column)
        return table.with_frame(frame)

    def _spelled(self, column: str, value: str, dates: Dates | None) -> str:
        if dates and re.search(DAY_AND_MONTH, value):
            return dates.written(value, column).isoformat()[:10]
        codes = self._codes.get((column, strip_zeros(value)), set())
        return max([value, *codes], key=len) if len(codes) == 1 else value


def read_numbers(table: Table, column: str, options: ReadOptions, problems: Problems) -> pl.Series:
    """Read a column as numbers: null where a cell is blank, and NaN where it has a problem."""
    plain = table.frame[column].cast(pl.Float64, strict=False).fill_nan(None)
    if not plain.has_nulls():
        return plain
    others = table.frame.with_row_index("#place").filter(plain.is_null(), ~is_blank(column))
    numbers, values = Numbers(table.frame[column], options, table.file_format.dots_may_group), []
    for row, text in others.select(ROW, column).iter_rows():
        values.append(math.nan)
        with problems.at(table, row):
            values[-1] = numbers.number(text, column)
    return plain.scatter(others["#place"], pl.Series(values, dtype=pl.Float64))
