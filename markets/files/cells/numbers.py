"""Numbers and probabilities as people type them. What one cell leaves open, the rest of the file may settle."""

import re
import unicodedata

import polars as pl

from markets.domain.errors import Refused
from markets.domain.lists import split_list
from markets.files.errors import AmbiguousCell, Choice, Setting
from markets.files.options import ReadOptions

NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
PLAIN_FRACTION = re.compile(r"0\.[0-9]+")
GROUPED = r"[+-]?[1-9][0-9]{{0,2}}(?:{0}[0-9]{{3}})+"
UNIT_SIGNS = " %$€£"
MINUS_AND_PLUS = "-−()+"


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
        return tuple(
            self.number(part, field) / (100 if bare_are_percent or has_percent_sign(part) else 1)
            for part in split_list(text)
        )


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
