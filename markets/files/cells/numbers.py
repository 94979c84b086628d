"""Reads numbers and probabilities as people type them.

What one cell leaves open, the rest of the file may settle: its decimal mark, and whether its bare
numbers are fractions, percentages or odds.
"""

import re
import unicodedata
from typing import Any

import polars as pl

from markets.domain.errors import Refused
from markets.domain.terms import split_list
from markets.domain.types.base import SUM_TOLERANCE
from markets.files.errors import SKIP_BAD_ROWS, AmbiguousCell, Choice, InputError, Setting, are_few
from markets.files.headers import PERCENT, header_words
from markets.files.options import ReadOptions
from markets.files.table import HEADER, ROW, Table

NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
PLAIN_FRACTION = re.compile(r"0\.[0-9]+")
GROUPED = r"[+-]?[1-9][0-9]{{0,2}}(?:{0}[0-9]{{3}})+"
UNIT_SIGNS = " %$€£"
MINUS_AND_PLUS = "-−()+"
# How far past 1 a probability can land by a program's rounding.
NOISE = 1e-6

FRACTION, PERCENTAGE, ODDS = "fraction", "percent", "odds"
AS_PERCENT = Choice("If they are percentages", [Setting("probabilities", PERCENTAGE)])
AS_ODDS = Choice("If they are decimal odds", [Setting("probabilities", ODDS)])
# Most odds and ratings are under USUAL_ODDS. Odds on outsiders reach LONG_ODDS, but have decimals.
USUAL_ODDS, LONG_ODDS = 10, 25


class NotANumber(Refused):
    pass


class Numbers:
    """A reader of one input's numbers."""

    def __init__(self, cells: pl.Series, options: ReadOptions, dots_may_group: bool = False) -> None:
        """Settle the decimal mark from `cells`, which are all those that hold numbers.

        Dots may also group thousands if a cell is like 1.000.000.
        """
        dots_may_group = dots_may_group or bool(cells.str.contains(r"[0-9]\.[0-9]{3}\.[0-9]{3}").any())
        self.decimal = options.decimal
        self.doubtful = ",." if dots_may_group else ","
        if self.decimal is None and (dots_may_group or cells.str.contains(",", literal=True).any()):
            self.decimal = _decimal_mark_shown(cells)

    def number(self, text: str, field: str) -> float:
        """Read one number. A percent sign is dropped, and scaling is left to the caller."""
        if PLAIN_FRACTION.fullmatch(text):
            return float(text)
        bare = unicodedata.normalize("NFKC", text).replace("−", "-").strip(UNIT_SIGNS)
        bare = re.sub(r"^\(([0-9., ]+)\)$|^([0-9., ]+)-$", r"-\1\2", bare)
        if re.fullmatch(GROUPED.format("[ '’]") + "([.,][0-9]+)?", bare):
            bare = re.sub("[ '’]", "", bare)
        if self.decimal is None and re.fullmatch(f"[+-]?[1-9][0-9]{{0,2}}[{self.doubtful}][0-9]{{3}}", bare):
            raise _thousands_or_decimals(field, text, "," in bare)
        for mark, other, is_decimal in ((",", ".", self.decimal == "comma"), (".", ",", self.decimal != "comma")):
            groups = re.fullmatch(GROUPED.format(re.escape(mark)) + f"({re.escape(other)}[0-9]+)?", bare)
            if groups and (groups[1] or bare.count(mark) > 1 or not is_decimal):
                bare = bare.replace(mark, "")
        if not NUMBER.fullmatch(bare := bare.replace(",", ".")):
            raise NotANumber(field, f"'{text}' is not a number.")
        return float(bare)

    def numbers(self, text: str, field: str) -> tuple[float, ...]:
        return tuple(self.number(part, field) for part in split_list(text))

    def probabilities(self, text: str, field: str, bare_are_percent: bool) -> tuple[float, ...]:
        values = [
            self.number(part, field) / (100 if bare_are_percent or has_percent_sign(part) else 1)
            for part in split_list(text)
        ]
        return tuple(1.0 if 1 < each < 1 + NOISE else each for each in values)


def as_numbers(cells: pl.Series) -> pl.Series:
    """Read cells roughly as numbers, only for comparing them. A comma is a decimal mark, and signs of units go."""
    numbers = cells.str.strip_chars(UNIT_SIGNS).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def _thousands_or_decimals(field: str, text: str, has_comma: bool) -> AmbiguousCell:
    thousands, decimals = ("point", "comma") if has_comma else ("comma", "point")
    choices = [
        Choice("If it is over a thousand", [Setting("decimal", thousands)]),
        Choice("If it has decimals", [Setting("decimal", decimals)]),
    ]
    return AmbiguousCell(field, f"'{text}' could have thousands or decimals.", choices)


def _decimal_mark_shown(cells: pl.Series) -> str | None:
    """Return the decimal mark that the cells show, or None if they show neither or both.

    0,5 shows a comma, and so does 1.000.000. On its own, 1,000 shows nothing, and nor does $1,000.
    """
    written = cells.str.normalize("NFKC").str.split("|").explode(empty_as_null=True)
    parts = written.str.strip_chars(UNIT_SIGNS + MINUS_AND_PLUS)
    shown = []
    for name, mark, other_mark in (("comma", ",", r"\."), ("point", r"\.", ",")):
        has_decimals = parts.str.contains(f"{mark}[0-9]+$") & ~parts.str.contains(f"^{GROUPED.format(mark)}$")
        has_millions = parts.str.contains(f"^{GROUPED.format(other_mark)}{other_mark}[0-9]{{3}}$")
        if (has_decimals | has_millions).any():
            shown.append(name)
    return shown[0] if len(shown) == 1 else None


def has_percent_sign(text: str) -> bool:
    return "%" in text or "％" in text


def detect_scale(table: Table, cells: pl.DataFrame, column: str, numbers: Numbers, may_be_odds: bool = False) -> str:
    """Decide whether a column's bare numbers are fractions or percentages, asking if in doubt.

    `cells` are the rows of the table to judge by. The answer holds for the whole column.
    """
    header = pl.col(HEADER) if HEADER in cells.columns else pl.lit(table.header_of(column))
    values = cells.select(ROW, header=header, text=column, value=pl.col(column).cast(pl.Float64, strict=False))
    odd = values.filter(pl.col("value").is_null()).unique("text", keep="first", maintain_order=True)
    lists = [(row, name, text, _bare_numbers(text, numbers)) for row, name, text, _ in odd.iter_rows()]
    # In 0.5|49.5|50, the sum shows that 0.5 is a percentage too.
    parts = [(*cell, value) for *cell, bare in lists for value in bare if value > 1 or not _adds_up_to_100(bare)]
    values = pl.concat([values.filter(pl.col("value").is_finite()), pl.DataFrame(parts, values.schema, orient="row")])
    above, between = values.filter(pl.col("value") > 1 + NOISE), values.filter(pl.col("value") > 0, pl.col("value") < 1)
    if PERCENT.search(table.header_of(column)):
        if table.file_format.hides_percent_signs and len(between) and not len(above):
            raise InputError(
                f"{table.name}, column '{table.header_of(column)}': the header says percent, but no cell is over 1.",
                choices=[Choice("If 0.8 means 80%", [Setting("probabilities", FRACTION)]), AS_PERCENT],
            )
        return PERCENTAGE
    if len(above) and len(between):
        raise _mixed_scales_error(table, above, between, len(values))
    if len(above) and may_be_odds and not 2 * sum(_adds_up_to_100(bare) for *_, bare in lists) > len(lists):
        are_lists = any(len(bare) > 1 for *_, bare in lists)
        _check_not_odds(table, above.row(0, named=True), _highest_column_values(values), are_lists)
    return PERCENTAGE if len(above) else FRACTION


def _bare_numbers(text: str, numbers: Numbers) -> list[float]:
    """Return the numbers in a cell that have no percent sign."""
    try:
        return [numbers.number(part, "") for part in split_list(text) if not has_percent_sign(part)]
    except Refused:
        return []


def _adds_up_to_100(values: list[float]) -> bool:
    return round(abs(sum(values) / 100 - 1), 12) <= SUM_TOLERANCE


def _mixed_scales_error(table: Table, above: pl.DataFrame, between: pl.DataFrame, total: int) -> InputError:
    rarer, commoner = sorted((above, between), key=len)
    odd_one, usual = rarer.row(0, named=True), commoner.row(0, named=True)
    choices = [Choice("If all are percentages, so that 0.5 is half of 1%", [Setting("probabilities", PERCENTAGE)])]
    if are_few(len(above), total):
        choices.append(Choice("If those over 1 are slips", [Setting("probabilities", FRACTION), SKIP_BAD_ROWS]))
    return InputError(
        f"{table.place(odd_one[ROW])}, column '{odd_one['header']}': '{odd_one['text']}' here and "
        f"'{usual['text']}' in {table.place(usual[ROW]).removeprefix(f'{table.name}, ')} mix percentages with "
        "probabilities from 0 to 1.",
        choices=choices if commoner is above else choices[::-1],
    )


def _highest_column_values(values: pl.DataFrame) -> pl.Series:
    """Return the values of the column with the highest median.

    In a sheet, one column that clearly holds percentages settles those beside it.
    """
    middle = pl.col("value").median().over("header")
    return values.filter(middle == middle.max())["value"]


def _check_not_odds(table: Table, first: dict[str, Any], values: pl.Series, are_lists: bool) -> None:
    """Ask about numbers over 1 that could be odds or ratings rather than percentages."""
    middle, could_be_odds = values.quantile(0.5) or 0, (values >= 1).sum() >= 0.95 * len(values)
    has_decimals = bool((values != values.round()).any())
    looks_like_odds = "odds" in header_words(first["header"]) or middle <= (LONG_ODDS if has_decimals else USUAL_ODDS)
    if (could_be_odds and looks_like_odds) or (values <= USUAL_ODDS).all():
        fits_percent = (values <= 100).all() and not (are_lists and could_be_odds)
        choices = [*([AS_ODDS] if could_be_odds else []), *([AS_PERCENT] if fits_percent else [])]
        raise InputError(
            f"{table.place(first[ROW])}, column '{first['header']}': numbers such as '{first['text']}' could be "
            "percentages, odds or ratings.",
            choices=choices if has_decimals else choices[::-1],
        )
