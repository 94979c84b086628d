"""A question's amendments and resolutions, and the rules that they obey.

The same rules hold for forms, the API, imports and bundles.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from markets.domain.errors import Conflict, Refused
from markets.domain.terms import Terms
from markets.domain.times import MICROSECOND

LONGEST_EVIDENCE = 5000
# The longest delay between a row's timestamp and its being stored. So a bundle holds everything
# that is dated more than this before it was made.
LONGEST_WAIT = timedelta(minutes=10)


class Amended(NamedTuple):
    """A clarification or, if it has deadlines, an extension.

    Either may also correct the question's title.
    """

    text: str
    earlier_closes_at: datetime | None
    closes_at: datetime | None
    created_at: datetime
    earlier_title: str = ""
    title: str = ""

    @property
    def heading(self) -> str:
        if not self.closes_at:
            return "Title mended" if self.title else "Clarification"
        return "Deadline extended" if self.earlier_closes_at else "Deadline set"


class Resolved(NamedTuple):
    """One resolution of a question. An empty outcome takes the previous one back."""

    outcome: str
    known_at: datetime | None
    evidence: str
    created_at: datetime


class Extension(NamedTuple):
    """One move of a question's deadline. An imported question may have had no earlier deadline."""

    made_at: datetime
    earlier_closes_at: datetime | None
    closes_at: datetime


def last_moment_in_time(closes_at: datetime | None, ended_at: datetime | None) -> datetime | None:
    """Return the last moment at which a forecast is in time, or None if there is no limit.

    That is the deadline itself, or just before `ended_at` if the question ends early. For counting
    a forecast, a question ends when its outcome becomes knowable. For accepting one, it ends when
    it is first resolved.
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
    """Refuse a time of outcome that is in the future, or missing before the deadline.

    An outcome without a time of its own is taken to have become known after the close.
    """
    if known_at and known_at > now:
        raise Refused("known_at", "An outcome cannot become known in the future.")
    if known_at is None and closes_at and closes_at > now:
        raise Refused("known_at", "This question has an outcome but has not closed. Say when it became known.")


def history_dates(amendments: Sequence[Amended], resolutions: Sequence[Resolved]) -> list[datetime]:
    return [each.created_at for each in amendments] + [each.created_at for each in resolutions]


def list_extensions(amendments: Sequence[Amended]) -> list[Extension]:
    return [Extension(each.created_at, each.earlier_closes_at, each.closes_at) for each in amendments if each.closes_at]


def deadline_at(moment: datetime, closes_at: datetime | None, extensions: Sequence[Extension]) -> datetime | None:
    """Return the deadline as it stood at that moment. `extensions` are oldest first."""
    return next((each.earlier_closes_at for each in extensions if each.made_at > moment), closes_at)


def title_corrections_since(moment: datetime, amendments: Sequence[Amended]) -> list[Amended]:
    """Return the amendments that corrected the title after that moment, oldest first."""
    return [each for each in amendments if each.title and each.created_at > moment]


def terms_at(moment: datetime, terms: Terms, amendments: Sequence[Amended]) -> Terms:
    """Return the terms as they stood at that moment, which a receipt from then vouches for."""
    title = next((each.earlier_title for each in title_corrections_since(moment, amendments)), terms.title)
    return replace(terms, title=title, closes_at=deadline_at(moment, terms.closes_at, list_extensions(amendments)))
