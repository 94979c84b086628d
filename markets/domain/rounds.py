"""A benchmark's rule, its draw of markets, and the time that it owes entrants.

The scheduler and `verify` both run this.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from markets.domain.errors import Refused
from markets.domain.listings import Listing, Search
from markets.domain.numbers import amount, percent
from markets.domain.terms import check_labels
from markets.domain.times import iso

MOST_PER_ROUND = 2000
MOST_TOPICS = 10
LONGEST_SEARCH = 200
MOST_DAYS = 3650
# A market that is about to settle has little doubt left in it.
SETTLES_AFTER_DEADLINE = timedelta(days=1)
DEADLINE_STEP = timedelta(minutes=1)

HOW_CHOSEN = {
    "by_rule": "Drawn by the rule",
    "by_hand": "Hand-picked: opened by hand",
    "addresses": "Hand-picked: from addresses",
}


class Candidate(NamedTuple):
    """A market in a pool, with the figures by which the rule admitted it. `market` is a listing's key."""

    market: str
    event: str
    price: float
    volume: float
    settles_at: datetime

    @classmethod
    def of(cls, listing: Listing) -> "Candidate | None":
        if listing.price is None or listing.settles_at is None:
            return None
        return cls(listing.key, f"{listing.venue}:{listing.event}", listing.price, listing.volume, listing.settles_at)

    @classmethod
    def from_json(cls, row: dict[str, Any]) -> "Candidate":
        return cls(row["market"], row["event"], row["price"], row["volume"], datetime.fromisoformat(row["settles_at"]))

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"settles_at": iso(self.settles_at)}

    @property
    def venue(self) -> str:
        return self.market.partition(":")[0]


@dataclass(frozen=True)
class Rule:
    venues: tuple[str, ...]
    topics: tuple[str, ...] = ()
    search: str = ""
    min_volume: float = 1000
    min_price: float = 0.05
    max_price: float = 0.95
    settles_within_days: float = 30
    count: int = 50
    per_event: int = 3
    every_days: float = 7
    hours_to_answer: float = 24

    def __post_init__(self) -> None:
        object.__setattr__(self, "venues", tuple(self.venues))
        object.__setattr__(self, "topics", tuple(self.topics))
        if not self.venues:
            raise Refused("venues", "Choose at least one venue.", "required")
        check_labels("topics", self.topics, MOST_TOPICS)
        if len(self.search) > LONGEST_SEARCH:
            raise Refused("search", f"A search has at most {LONGEST_SEARCH} characters.")
        # Written so that NaN fails each test.
        if not 0 <= self.min_volume < math.inf:
            raise Refused("min_volume", "The volume is 0 or more.")
        for name in ("min_price", "max_price"):
            if not 0 <= getattr(self, name) <= 1:
                raise Refused(name, "A price is from 0 to 1, which is 100%.")
        if self.min_price >= self.max_price:
            raise Refused("max_price", "The highest price must be above the lowest.")
        for name in ("count", "per_event"):
            if not 1 <= getattr(self, name) <= MOST_PER_ROUND:
                raise Refused(name, f"Give a number from 1 to {MOST_PER_ROUND:,}.")
        for name in ("settles_within_days", "every_days", "hours_to_answer"):
            if not 0 < getattr(self, name) <= MOST_DAYS:
                raise Refused(name, f"Give a number above 0, and at most {MOST_DAYS:,}.")
        if timedelta(days=self.settles_within_days) <= self.time_to_answer + SETTLES_AFTER_DEADLINE:
            raise Refused(
                "settles_within_days",
                "Markets must settle at least a day after the round's deadline, so allow more days than that.",
            )

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"venues": list(self.venues), "topics": list(self.topics)}

    @property
    def interval(self) -> timedelta:
        return timedelta(days=self.every_days)

    @property
    def time_to_answer(self) -> timedelta:
        return timedelta(hours=self.hours_to_answer)

    def search_at(self, moment: datetime, least_time: timedelta = timedelta(0)) -> Search:
        """Return what to ask the venues for at this moment.

        `least_time` is the time that entrants are owed, which can exceed this rule's.
        """
        return Search(
            settles_after=moment + max(self.time_to_answer, least_time) + SETTLES_AFTER_DEADLINE,
            settles_before=moment + timedelta(days=self.settles_within_days),
            topics=self.topics,
            words=self.search,
            min_volume=self.min_volume,
        )

    def admits(self, candidate: Candidate, moment: datetime) -> bool:
        """Tell whether a market meets the rule's venues, price, volume and dates.

        Topics and words are left for the venue to match.
        """
        search = self.search_at(moment)
        return (
            candidate.venue in self.venues
            and self.min_price <= candidate.price <= self.max_price
            and candidate.volume >= self.min_volume
            and search.settles_after <= candidate.settles_at <= search.settles_before
        )


def round_name(number: int, is_hand_picked: bool) -> str:
    """Return a round's name, such as "3" or "hand-3".

    Rounds opened by hand are numbered apart, so that opening one cannot change the scheduler's next
    draw.
    """
    return f"hand-{number}" if is_hand_picked else str(number)


def in_drawing_order(pool: Iterable[Candidate], seed: str, name: str) -> list[Candidate]:
    """Sort the pool by the SHA-256 of `seed:round:venue:id`, lowest first."""
    return sorted(pool, key=lambda each: hashlib.sha256(f"{seed}:{name}:{each.market}".encode()).digest())


def draw(pool: Iterable[Candidate], rule: Rule, seed: str, name: str) -> list[Candidate]:
    """Return the first `count` markets in drawing order, with at most `per_event` from one event."""
    drawn, per_event = [], Counter[str]()
    for candidate in in_drawing_order(pool, seed, name):
        per_event[candidate.event] += 1
        if per_event[candidate.event] <= rule.per_event:
            drawn.append(candidate)
    return drawn[: rule.count]


class StatedRule(NamedTuple):
    stated_at: datetime
    rule: Rule


class Notice(NamedTuple):
    """An earlier rule's longer time to answer, which rounds that open before `until` still give."""

    time: timedelta
    until: datetime


def running_notices(rules: Sequence[StatedRule], moment: datetime) -> list[Notice]:
    """Return the longer times that still hold at the moment, longest first. The rules are given oldest first."""
    notices = [
        Notice(earlier.time_to_answer, replaced_at + max(earlier.interval, earlier.time_to_answer))
        for (_, earlier), (replaced_at, _) in pairwise(rules)
        if earlier.time_to_answer > rules[-1].rule.time_to_answer
    ]
    running: list[Notice] = []
    for notice in sorted(notices, reverse=True):
        if notice.until > (running[-1].until if running else moment):
            running.append(notice)
    return running


def least_time(rules: Sequence[StatedRule], opens_at: datetime) -> timedelta:
    """Return the time owed to a round that opens under these rules, which is zero if there are none.

    A rule's time holds for every round, however it is chosen, until one full round after another rule replaces it.
    Stopping a rule replaces nothing. So whoever has read the rule within the last round cannot be caught out.
    """
    if notices := running_notices(rules, opens_at):
        return notices[0].time
    return rules[-1].rule.time_to_answer if rules else timedelta(0)


def rule_phrase(rule: Rule) -> str:
    about = f", on {' or '.join(rule.topics)}" if rule.topics else ""
    matching = f", matching “{rule.search}”" if rule.search else ""
    return (
        f"Every {_counted(rule.every_days, 'day')}, draw {_counted(rule.count, 'market')} from "
        f"{', '.join(venue.capitalize() for venue in rule.venues)}{about}{matching}, and at most {rule.per_event:,} "
        f"from one event. Each has a volume of at least {amount(rule.min_volume)} and a price from "
        f"{percent(rule.min_price)} to {percent(rule.max_price)}, and is expected to settle within "
        f"{_counted(rule.settles_within_days, 'day')}. Entrants get {_counted(rule.hours_to_answer, 'hour')}."
    )


def hours_phrase(time: timedelta) -> str:
    return _counted(time / timedelta(hours=1), "hour")


def _counted(number: float, noun: str) -> str:
    return f"{amount(number)} {noun}{'' if number == 1 else 's'}"
