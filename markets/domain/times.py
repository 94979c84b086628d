"""Times as people write them, read in a tournament's zone."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from markets.domain.errors import Refused

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
# A date alone in these fields means the end of that day.
ENDS_OF_DAYS = ("closes_at", "edges", "outcome")
YEARS = range(1700, 3000)
DAY_AND_CLOCK = re.compile(
    "(?P<day>today|tomorrow|[0-9-]{10}) (?P<clock>[0-9]{1,2}:[0-9]{2}|(?P<hour>0?[1-9]|1[0-2])"
    "(?P<minutes>:[0-9]{2})? ?(?P<half>am|pm))",
    re.IGNORECASE | re.ASCII,
)


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refused("timezone", f"'{name}' is not a time zone. Use a name such as Europe/Paris.") from None


def to_microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def from_microseconds(count: int) -> datetime:
    return EPOCH + timedelta(microseconds=count)


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def parse_iso(text: str, field: str) -> date | datetime:
    for parse in (date.fromisoformat, datetime.fromisoformat):
        try:
            return parse(text)
        except ValueError:
            continue
    raise Refused(field, f"'{text}' is not a date or time. Write it like 2027-03-01 or 2027-03-01 14:30.")


def to_instant(written: date | datetime, field: str, zone: ZoneInfo, deadline: datetime | None = None) -> datetime:
    """Return the instant that a date or time means in that field.

    A date alone is the end of the day for a deadline or a "when?", and its start otherwise, so that same-day
    hindsight does not count. An outcome known on the deadline's own day was known at the deadline.
    """
    if written.year not in YEARS:
        raise Refused(field, f"The year {written.year} is outside {YEARS[0]} to {YEARS[-1]}.")
    if not isinstance(written, datetime):
        if field == "known_at" and deadline and deadline.astimezone(zone).date() == written:
            return deadline
        clock = time.max.replace(fold=1) if field in ENDS_OF_DAYS else time.min
        return datetime.combine(written, clock, zone).astimezone(UTC)
    if written.tzinfo is None:
        written = written.replace(tzinfo=zone)
        if written.utcoffset() != written.replace(fold=1).utcoffset():
            raise Refused(
                field,
                f"Clocks in {zone.key} change at {written:%Y-%m-%d %H:%M}, so that is no single moment. "
                "Add its offset from UTC, such as +01:00.",
            )
    return written.astimezone(UTC)


def read_moment(text: str, field: str, zone: ZoneInfo, deadline: datetime | None = None) -> datetime:
    """Read a moment from a form or the API.

    Besides ISO 8601, it may be "now", "today", "tomorrow 14:30" or "deadline".
    """
    now = datetime.now(zone)
    words: dict[str, date | None] = {
        "now": now.astimezone(UTC),
        "today": now.date(),
        "tomorrow": now.date() + timedelta(days=1),
        "deadline": deadline,
    }
    text = text.strip()
    if timed := DAY_AND_CLOCK.fullmatch(text):
        day = words.get(timed["day"].lower(), timed["day"])
        text = f"{day} {_to_24_hour_clock(timed)}"
    return to_instant(words.get(text.lower()) or parse_iso(text, field), field, zone, deadline)


def _to_24_hour_clock(timed: re.Match[str]) -> str:
    if not timed["half"]:
        return f"{timed['clock']:0>5}"
    hour = int(timed["hour"]) % 12 + (12 if timed["half"].lower() == "pm" else 0)
    return f"{hour:02}{timed['minutes'] or ':00'}"


def as_typed(moment: datetime | None, field: str, zone: ZoneInfo, deadline: datetime | None = None) -> str:
    """Return the shortest text that reads back in that field as the same instant."""
    if moment is None:
        return ""
    local = moment.astimezone(zone)
    for text in (f"{local:%Y-%m-%d}", f"{local:%Y-%m-%d %H:%M}"):
        with suppress(Refused):
            if read_moment(text, field, zone, deadline) == moment.astimezone(UTC):
                return text
    return local.isoformat(sep=" ")


def labelled(moment: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(zone)
    return f"{local.day} {local:%b %Y, %H:%M %Z}"
