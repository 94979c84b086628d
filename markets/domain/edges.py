"""The edges of an ordered question, as organisers give them."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from markets.domain.errors import Refused
from markets.domain.measures import INSTANTS, NUMBERS
from markets.domain.moments import iso, parse_iso, place
from markets.domain.terms import Terms


def read_edges(given: Sequence[float | str], zone: ZoneInfo) -> list[float | str]:
    return [read_edge(edge, zone) for edge in given]


def read_edge(given: float | str, zone: ZoneInfo) -> float | str:
    try:
        return float(given)
    except ValueError:
        pass
    try:
        written = parse_iso(str(given).strip(), "edges")
    except Refused:
        raise Refused(
            "edges", f"'{given}' is neither a number, such as 1500, nor a date, such as 2027-03-01."
        ) from None
    return iso(place(written, "edges", zone))


def even_edges(low: str, high: str, bins: int, zone: ZoneInfo) -> list[float | str]:
    """Return the edges of that many equal bins.

    One more option lies below the range, and one above.
    """
    start, end = read_edge(low, zone), read_edge(high, zone)
    if type(start) is not type(end):
        raise Refused("edges", "Give two numbers, or two dates.")
    measure = NUMBERS if isinstance(start, float) else INSTANTS
    if measure.position(end) <= measure.position(start):
        raise Refused("edges", "The range must end higher, or later, than it starts.")
    if isinstance(start, float) and isinstance(end, float):
        if not math.isfinite(start + end):
            raise Refused("edges", "Give two finite numbers.")
        # In decimal arithmetic, so that a tenth of the way from 0 to 3 is 0.3 and not its neighbour.
        lowest, width = Decimal(str(start)), Decimal(str(end)) - Decimal(str(start))
        return [float(f"{lowest + width * step / bins:.12g}") for step in range(bins + 1)]
    shares = [step / bins for step in range(bins + 1)]
    first, last = (datetime.fromisoformat(str(edge)).astimezone(zone) for edge in (start, end))
    days = (last.date() - first.date()).days
    if first.time() == last.time() == time.max and days >= bins:
        dates = [first.date() + timedelta(days=round(days * share)) for share in shares]
        return [iso(place(date, "edges", zone)) for date in dates]
    span = last.astimezone(UTC) - first.astimezone(UTC)
    return [iso(first.astimezone(UTC) + span * share) for share in shares]


def are_whole_days(terms: Terms) -> bool:
    return all(datetime.fromisoformat(str(edge)).astimezone(terms.zone).time() == time.max for edge in terms.edges)
