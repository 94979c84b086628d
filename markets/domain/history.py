"""What organisers append to a question, and the rules that it obeys through every door and in every bundle."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from markets.domain.errors import Conflict, Refused
from markets.domain.moments import MICROSECOND
from markets.domain.terms import Terms

LONGEST_EVIDENCE = 5000
# Nothing is stored later than this after the time that it bears, so a bundle pins down all that came before.
LONGEST_WAIT = timedelta(minutes=10)


class Amended(NamedTuple):
    """A clarification or, where it has deadlines, an extension. Either may also mend the question's title."""

    text: str
    earlier_closes_at: datetime | None
    closes_at: datetime | None
    created_at: datetime
    earlier_title: str = ""
    title: str = ""


class Resolved(NamedTuple):
    """An empty outcome takes the one before back."""

    outcome: str
    known_at: datetime | None
    evidence: str
    created_at: datetime


class Extension(NamedTuple):
    """An imported question may have had no earlier deadline."""

    made_at: datetime
    earlier_closes_at: datetime | None
    closes_at: datetime


def last_moment_in_time(closes_at: datetime | None, ended_at: datetime | None) -> datetime | None:
    """A forecast is in time up to and including the deadline, and strictly before the question ends early.

    For being counted, it ends when its outcome becomes knowable. For being accepted, when it is first resolved.
    """
    limits = [closes_at, ended_at and ended_at - MICROSECOND]
    return min((limit for limit in limits if limit), default=None)


def is_in_time(moment: datetime, closes_at: datetime | None, ended_at: datetime | None) -> bool:
    last_moment = last_moment_in_time(closes_at, ended_at)
    return last_moment is None or moment <= last_moment


def check_extension(extension: Extension, is_open: bool) -> None:
    if not is_open:
        raise Conflict("closes_at", "Only a question that is still open can be extended.", "closed")
    if extension.earlier_closes_at and extension.closes_at <= extension.earlier_closes_at:
        raise Refused("closes_at", "The new deadline must be later than the present one.")
    # Or the organiser could choose which of the forecasts already made will count.
    if extension.closes_at < extension.made_at:
        raise Refused("closes_at", "The deadline must be in the future.")


def check_known_at(known_at: datetime | None, closes_at: datetime | None, now: datetime) -> None:
    """An outcome without a time of its own became known after the close."""
    if known_at and known_at > now:
        raise Refused("known_at", "An outcome cannot become known in the future.")
    if known_at is None and closes_at and closes_at > now:
        raise Refused("known_at", "This question has an outcome but has not closed. Say when it became known.")


def dates_of(amendments: Sequence[Amended], resolutions: Sequence[Resolved]) -> list[datetime]:
    return [each.created_at for each in amendments] + [each.created_at for each in resolutions]


def extensions_among(amendments: Sequence[Amended]) -> list[Extension]:
    return [Extension(each.created_at, each.earlier_closes_at, each.closes_at) for each in amendments if each.closes_at]


def deadline_at(moment: datetime, closes_at: datetime | None, extensions: Sequence[Extension]) -> datetime | None:
    """The deadline as it stood then. `extensions` are oldest first."""
    return next((each.earlier_closes_at for each in extensions if each.made_at > moment), closes_at)


def mends_since(moment: datetime, amendments: Sequence[Amended]) -> list[Amended]:
    """Returns the amendments that mended the title after that moment, oldest first."""
    return [each for each in amendments if each.title and each.created_at > moment]


def terms_at(moment: datetime, terms: Terms, amendments: Sequence[Amended]) -> Terms:
    """Returns the terms as they stood then, which are the ones that a receipt of that moment vouches for."""
    title = next((each.earlier_title for each in mends_since(moment, amendments)), terms.title)
    return replace(terms, title=title, closes_at=deadline_at(moment, terms.closes_at, extensions_among(amendments)))
