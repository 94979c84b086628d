"""A forecaster's attributes, such as who made a model and when.

They are shown, and never scored.
"""

import calendar
import math
import re
import unicodedata
from collections.abc import Mapping
from datetime import UTC, date, datetime, time

from markets.domain.errors import Refused
from markets.domain.numbers import LARGEST_NUMBER
from markets.domain.times import YEARS

Attributes = dict[str, str | float]

MOST_ATTRIBUTES = 20
LONGEST_ATTRIBUTE_NAME = 40
LONGEST_ATTRIBUTE_TEXT = 200

# Each known attribute's other spellings, in lower case and with only the letters.
SPELLINGS = {
    "organisation": ("organisation", "organization", "org", "modelorganisation", "modelorganization"),
    "release_date": ("releasedate", "released", "releasedat", "modelreleasedate"),
    "knowledge_cutoff": ("knowledgecutoff", "knowledgecutoffdate", "cutoff", "cutoffdate", "trainingcutoff"),
    "cost": ("cost",),
}
KNOWN_ATTRIBUTES = tuple(SPELLINGS)
# How a model was asked. Its own token may state these, and no others.
ASKING_ATTRIBUTES = ("prompt_hash", "samples", "price_shown")
# In a table with other columns, this marks the header of an attribute of the user's own.
HEADER_PREFIX = "attribute:"
# A table of models may also say how to reach each one. Those columns, spelled likewise, are never attributes.
PRIVATE_COLUMNS = {
    "model": "model",
    "api_base": "apibase(url)?|baseurl|apiurl",
    "api_key_env": "apikeyenv",
    "token": "(api|brierboard)?token",
    "secret": "key|.*(apikey|accesstoken|authtoken|secret|password).*",
}
# Such as `openai_key` or `HF token`, but not `hockey` or `cost per token`.
ENDS_IN_A_SECRET = re.compile(r"(?<!per)[\W_](key|token)$", re.IGNORECASE)
DATES = ("release_date", "knowledge_cutoff")
YEAR_OR_MONTH = re.compile(r"([0-9]{4})(?:-([0-9]{2}))?")


def known_attribute(spelling: str) -> str | None:
    """Return the known attribute that a name or a column's header means, if any."""
    return next((name for name, spellings in SPELLINGS.items() if _letters(spelling) in spellings), None)


def private_column(header: str) -> str | None:
    """Return the private column that a header means, if any."""
    named = (name for name, pattern in PRIVATE_COLUMNS.items() if re.fullmatch(pattern, _letters(header)))
    return next(named, "secret" if ENDS_IN_A_SECRET.search(header) else None)


def read_attributes(written: object, earlier: Mapping[str, str | float] | None = None) -> Attributes:
    """Validate the written attributes and merge them into the earlier ones.

    An empty value removes one.
    """
    if not isinstance(written, Mapping):
        raise Refused("attributes", 'Give the attributes as an object, such as {"organisation": "Acme"}.')
    given: dict[str, str | float | None] = {}
    for spelling, value in written.items():
        name = known_attribute(str(spelling)) or _read_text("An attribute's name", spelling, LONGEST_ATTRIBUTE_NAME)
        read = _read_value(name, value)
        if given.get(name) is None:
            given[name] = read
        elif read not in (None, given[name]):
            raise Refused("attributes", f"'{name}' is given twice, as '{given[name]}' and '{read}'.")
    attributes = {name: value for name, value in {**(earlier or {}), **given}.items() if value is not None}
    if len(attributes) > MOST_ATTRIBUTES:
        raise Refused("attributes", f"A forecaster can have up to {MOST_ATTRIBUTES} attributes.")
    return attributes


def attribute_changes_phrase(before: Mapping[str, str | float], after: Mapping[str, str | float]) -> str:
    """Say how attributes changed, without repeating a secret that was stored as one."""

    def shown(name: str, attributes: Mapping[str, str | float]) -> str:
        if name not in attributes:
            return "none"
        return "a value" if private_column(name) else f"“{attributes[name]}”"

    changed = [name for name in sorted({*before, *after}) if before.get(name) != after.get(name)]
    return "; ".join(f"{name} from {shown(name, before)} to {shown(name, after)}" for name in changed)


def knowledge_cutoff_instant(attributes: Mapping[str, object]) -> datetime | None:
    """Return the last instant that a model may know about, if it has a knowledge cut-off."""
    written = attributes.get("knowledge_cutoff")
    return datetime.combine(_last_day(str(written)), time.max, UTC) if written else None


def is_one_line(text: str) -> bool:
    """Tell whether the text is free of line breaks, control characters and lone surrogates."""
    return not any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in text)


def _letters(spelling: str) -> str:
    return re.sub(r"[\W_]", "", spelling.casefold())


def _read_value(name: str, value: object) -> str | float | None:
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    text = _read_text(f"'{name}'", value, LONGEST_ATTRIBUTE_TEXT)
    if name in DATES:
        return _read_date(name, text)
    return _read_cost(text) if name == "cost" else text


def _read_text(what: str, value: object, longest: int) -> str:
    text = str(value).strip()
    if isinstance(value, Mapping | list | tuple) or not 0 < len(text) <= longest or not is_one_line(text):
        raise Refused("attributes", f"{what} must be one line of text, of 1 to {longest} characters.")
    return text.lower() if isinstance(value, bool) else text


def _read_date(name: str, text: str) -> str:
    """Validate a date, and return it as it is stored.

    A month or a year stays as it was written, so that a board claims no more precision than it was
    given.
    """
    try:
        day = _last_day(text)
    except ValueError:
        day = None
    if day is None or day.year not in YEARS:
        raise Refused("attributes", f"'{name}' is a date, such as 2025-03-01, 2025-03 or 2025, not '{text}'.")
    return text if YEAR_OR_MONTH.fullmatch(text) else day.isoformat()


def _last_day(text: str) -> date:
    if not (period := YEAR_OR_MONTH.fullmatch(text)):
        return datetime.fromisoformat(text).date()
    year, month = int(period[1]), int(period[2] or 12)
    _, days = calendar.monthrange(year, month)
    return date(year, month, days)


def _read_cost(text: str) -> float:
    try:
        cost = float(text.lstrip("$€£"))
    except ValueError:
        cost = math.nan
    if not 0 <= cost <= LARGEST_NUMBER:
        raise Refused("attributes", f"'cost' is a number from 0 up, such as 1.25, not '{text}'.")
    return cost
