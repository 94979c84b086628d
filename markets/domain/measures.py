"""What an outcome is measured in, where it is a value and not one of a few names."""

from datetime import date, datetime, time
from typing import Protocol

from markets.domain.errors import Refused
from markets.domain.numbers import LARGEST_NUMBER, exact_amount, number_text, without_unit
from markets.domain.terms import Terms
from markets.domain.times import from_microseconds, iso, parse_iso, to_instant, to_microseconds


class Measure(Protocol):
    description: str

    def read(self, text: str, terms: Terms) -> str | None:
        """Return the value as it is stored, or None if the text is not one."""

    def position(self, stored: str | float) -> float:
        """Return a number that puts values in order."""

    def phrase(self, position: float, terms: Terms) -> str: ...

    def as_json(self, stored: str) -> str | float: ...


class Numbers:
    description = "a finite number in plain digits (such as 1500 or 2.5, and at most 1e15)"

    def read(self, text: str, terms: Terms) -> str | None:
        try:
            number = float(without_unit(text, terms.unit))
        except ValueError:
            return None
        return number_text(number) if abs(number) <= LARGEST_NUMBER else None

    def position(self, stored: str | float) -> float:
        return float(stored)

    def phrase(self, position: float, terms: Terms) -> str:
        return exact_amount(position, terms.unit)

    def as_json(self, stored: str) -> float:
        return float(stored)


class Instants:
    description = "a date or time such as 2027-03-01"

    def read(self, text: str, terms: Terms) -> str | None:
        try:
            written = parse_iso(text, "outcome")
        except Refused:
            return None
        return instant_outcome(written, terms)

    def position(self, stored: str | float) -> float:
        return to_microseconds(datetime.fromisoformat(str(stored)))

    def phrase(self, position: float, terms: Terms) -> str:
        local = from_microseconds(round(position)).astimezone(terms.zone)
        day = f"{local.day} {local:%b %Y}"
        if local.time() == time.max:
            return day
        return f"{day} {local:%H:%M:%S %Z}" if local.second else f"{day} {local:%H:%M %Z}"

    def as_json(self, stored: str) -> str:
        return stored


NUMBERS: Measure = Numbers()
INSTANTS: Measure = Instants()


def instant_outcome(written: date | datetime, terms: Terms) -> str:
    """Return a date or time outcome as it is stored.

    A date alone means the end of that day, and is refused if the time of day would decide the
    option.
    """
    instant = to_instant(written, "outcome", terms.zone)
    if not isinstance(written, datetime):
        day_begins = to_instant(written, "opens_at", terms.zone)
        if any(day_begins < datetime.fromisoformat(str(edge)) < instant for edge in terms.edges):
            raise Refused("outcome", f"One option ends and the next begins during {written}. Give the time too.")
    return iso(instant)
