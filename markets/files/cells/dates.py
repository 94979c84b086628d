"""Dates and times as people type them. Whether the day or the month comes first is settled for the whole file."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from functools import cached_property

import polars as pl

from markets.domain.errors import Refused
from markets.domain.times import parse_iso, to_instant
from markets.files.errors import SKIP_BAD_ROWS, AmbiguousCell, Choice, Setting
from markets.files.options import CHOICES, ReadOptions

DAY_AND_MONTH = r"(?:^|[^0-9:./-])([0-9]{1,2})[./-] ?([0-9]{1,2})[./-] ?([0-9]{4}|[0-9]{2})\b"
YEAR_FIRST = r"[0-9]{4}[./-][0-9]{1,2}[./-][0-9]{1,2}|[0-9]{8}T"
MONTH_NAME = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).{0,40}[0-9]"
DATE_LIKE = f"{YEAR_FIRST}|{DAY_AND_MONTH}|{MONTH_NAME}"
SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
# Parsing twice, with different defaults, shows which parts the text left out.
DEFAULTS = (datetime.fromisoformat("2001-01-01T00:00"), datetime.fromisoformat("2004-03-02T01:00"))


def looks_like_a_date(text: str) -> bool:
    """Return whether a cell has a year, a month and a day, or a month's name."""
    return bool(re.search(DATE_LIKE, text))


class Dates:
    """A reader of one input's dates and times."""

    def __init__(self, cells: pl.Series, options: ReadOptions) -> None:
        """`cells` are all those that hold dates, from which the order of day and month is settled."""
        self.zone, self._given_order, self._cells = options.zone, options.dates, cells

    @cached_property
    def _shown(self) -> list[str]:
        """The orders of day and month that some date proves."""
        unusual = self._cells.filter(~self._cells.str.contains("^([0-9]{4}-|$)"))
        parts = unusual.str.extract_groups(DAY_AND_MONTH).struct.unnest().cast(pl.Int32)
        # A date that is impossible either way shows nothing.
        first, second = parts["1"], parts["2"]
        evidence = {"day-first": (first > 12) & (second <= 12), "month-first": (second > 12) & (first <= 12)}
        return [name for name, rows in evidence.items() if rows.any()]

    @property
    def order(self) -> str | None:
        return self._given_order or (self._shown[0] if len(self._shown) == 1 else None)

    def moment(self, text: str, field: str, deadline: datetime | None = None) -> datetime:
        return to_instant(self.written(text, field), field, self.zone, deadline)

    def written(self, text: str, field: str) -> date | datetime:
        try:
            written = parse_iso(text, field) if re.match("[0-9]{4}-|[0-9]{8}(T|$)", text) else None
        except Refused:
            written = None
        return written or self._read(unicodedata.normalize("NFKC", text), field)

    def _read(self, text: str, field: str) -> date | datetime:
        from dateutil import parser

        if re.fullmatch(r"[0-9]{9,10}(\.[0-9]+)?|[0-9]{13}", text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
        if re.fullmatch(r"[2-6][0-9]{4}([.,][0-9]+)?", text):
            serial = SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
            return serial.date() if text.isdigit() else serial
        day_first = self._is_day_first(text, field)
        # dateutil reads UTC+2 the POSIX way round, as two hours behind.
        prepared = re.sub(r"(?:UTC|GMT)(?=[+-])| \(.*\)$", "", text)
        with suppress(ValueError, OverflowError):
            one, two = (
                parser.parse(prepared, default=default, dayfirst=day_first, tzinfos=_offset) for default in DEFAULTS
            )
            if one.date() == two.date():
                return one if one.hour == two.hour else one.date()
        raise Refused(field, f"'{text}' is not a whole date or time. Write it like 2027-03-01 or 2027-03-01T14:30:00Z.")

    def _is_day_first(self, text: str, field: str) -> bool:
        parts = re.search(DAY_AND_MONTH, text)
        if not parts:
            return False
        first, second = int(parts[1]), int(parts[2])
        if len(parts[3]) == 2 and "-" in parts[0]:
            raise Refused(field, f"In '{text}', the year could be first or last. Write it with four digits.")
        if self.order is None and first != second and min(first, second) <= 12:
            raise self._order_doubt(field, text)
        if (second if self.order == "day-first" else first) > 12:
            raise Refused(field, f"'{text}' is not a {self.order or 'valid'} date.")
        return self.order == "day-first"

    def _order_doubt(self, field: str, text: str) -> AmbiguousCell:
        skipping = [SKIP_BAD_ROWS] if self._shown else []
        choices = [Choice(f"If dates are {order}", [Setting("dates", order), *skipping]) for order in CHOICES["dates"]]
        both = " The input has dates of both kinds." if self._shown else ""
        return AmbiguousCell(field, f"'{text}' could be day-first or month-first.{both}", choices)


def _offset(name: str | None, seconds: int | None) -> timezone | None:
    """Return the zone of an offset, refusing an abbreviation such as CST, which names several."""
    if name and seconds is None:
        raise ValueError(name)
    return None if seconds is None else timezone(timedelta(seconds=seconds))
