"""Normalises a hub's cells, since each team's program spells numbers, dates and nulls its own way."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from markets.domain.errors import Refused
from markets.domain.numbers import number_text
from markets.files.cells.dates import DAY_AND_MONTH, Dates
from markets.files.cells.numbers import Numbers
from markets.files.layouts.hubverse.names import AS_OF, FILE, VALUE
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


class CellReader:
    """A reader of many files' rows at once. Each file has its own order of day and month, and its own decimal mark.

    `known` are the hub's own values for each column, which show the codes that have lost their zeros.
    """

    def __init__(self, known: Mapping[str, Iterable[str]], options: ReadOptions, problems: Problems) -> None:
        self.files: list[Table] = []
        self._options, self._problems = options, problems
        self._codes: dict[tuple[str, str], set[str]] = defaultdict(set)
        for column, values in known.items():
            for value in values:
                self._codes[column, strip_zeros(value)].add(value)

    def stack(self, tables: Sequence[Table]) -> pl.DataFrame:
        """Return the rows of tables that have the same columns, each with its position in `files`."""
        numbers = np.arange(len(tables), dtype=np.uint32) + len(self.files)
        self.files += [replace(table, frame=pl.DataFrame()) for table in tables]
        rows = pl.concat([table.frame for table in tables], how="diagonal")
        return rows.with_columns(pl.Series(FILE, numbers.repeat([len(table.frame) for table in tables])))

    def normalise(self, rows: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
        """Normalise these columns, leaving out the rows with a date that cannot be read."""
        for column in columns:
            texts = rows[column].unique()
            if ("date" in column or column == AS_OF) and texts.str.contains(DAY_AND_MONTH).any():
                rows = pl.concat(self._read_dates(own, column) for own in rows.partition_by(FILE))
                texts = rows[column].unique()
            if changes := {text: spelled for text in texts if (spelled := self._spelled(column, text)) != text}:
                rows = rows.with_columns(pl.col(column).replace(changes))
        return rows

    def _spelled(self, column: str, text: str) -> str:
        value = task_value(text)
        codes = self._codes.get((column, strip_zeros(value)), set())
        return max([value, *codes], key=len) if len(codes) == 1 else value

    def _read_dates(self, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        firsts = rows.unique(column, keep="first", maintain_order=True)
        dates = Dates(firsts[column], self._options)
        days: dict[str, str | None] = {}
        for file, row, text in firsts.select(FILE, ROW, column).iter_rows():
            days[text] = task_value(text)
            try:
                if re.search(DAY_AND_MONTH, task_value(text)):
                    days[text] = dates.written(text, column).isoformat()[:10]
            except Refused as refusal:
                days[text] = None
                self._problems.add_refusal(self.files[file], row, column, refusal)
        return rows.with_columns(pl.col(column).replace(days)).drop_nulls(column)

    def read_values(self, rows: pl.DataFrame) -> pl.Series:
        """Read the values as numbers: null where a cell is blank, and NaN where it has a problem."""
        plain = rows.select(pl.col(VALUE).cast(pl.Float64, strict=False).fill_nan(None)).to_series()
        others = rows.with_row_index("#place").filter(plain.is_null()).filter(~is_blank(VALUE))
        for own in others.partition_by(FILE):
            file, values = self.files[own[FILE][0]], []
            texts = rows[VALUE].filter(rows[FILE] == own[FILE][0])
            numbers = Numbers(texts, self._options, file.file_format.dots_may_group)
            for row, text in own.select(ROW, VALUE).iter_rows():
                values.append(math.nan)
                with self._problems.at(file, row):
                    values[-1] = numbers.number(text, VALUE)
            plain.scatter(own["#place"], pl.Series(values, dtype=pl.Float64))
        return plain
