"""Finding the markets from which a round is made.

These functions wait on the venues, so call them outside any transaction.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from django.utils import timezone

from markets.domain.listings import Listing
from markets.domain.rounds import Candidate, Rule, least_time
from markets.domain.times import iso
from markets.models import Tournament
from markets.models.rounds import stated_rules
from markets.venues.connectors import VENUES
from markets.venues.connectors.base import SourceError
from markets.venues.connectors.outbound import FetchError
from markets.venues.connectors.venue_api import Progress, search_venue
from markets.venues.sources import frozen_markets, venue_for_url

# The prices that a search found become baselines, so an older one begins again.
RESUMABLE_FOR = timedelta(hours=2)
NO_SUCH_TOPIC = "There is no such topic at that venue, so it was skipped there."


@dataclass
class Pool:
    """The markets that a search found, by each listing's key.

    `failures` has the venues that failed, and `skipped` what no retry would bring.
    """

    listings: dict[str, Listing] = field(default_factory=dict)
    failures: dict[str, Exception] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def candidates(self) -> list[Candidate]:
        found = map(Candidate.of, self.listings.values())
        return sorted(candidate for candidate in found if candidate)

    @property
    def problems(self) -> dict[str, str]:
        return {where: str(error) for where, error in self.failures.items()}


@dataclass
class PoolSearch:
    """When a search of the venues began, and how far it has got at each."""

    began_at: datetime = field(default_factory=timezone.now)
    venues: dict[str, Progress] = field(default_factory=dict)

    @classmethod
    def resume(cls, stored: dict[str, Any]) -> "PoolSearch":
        """Return the stored search, or a new one if there is none or its prices are stale."""
        if not stored or timezone.now() - (began_at := datetime.fromisoformat(stored["began_at"])) > RESUMABLE_FOR:
            return cls()
        return cls(began_at, {kind: Progress.from_json(each) for kind, each in stored["venues"].items()})

    def to_json(self) -> dict[str, Any]:
        return {"began_at": iso(self.began_at), "venues": {kind: each.to_json() for kind, each in self.venues.items()}}


def pool_by_rule(rule: Rule, tournament: Tournament | None, searched: PoolSearch) -> Pool:
    """Search each of the rule's venues from where `searched` left off, and keep that up to date."""
    pool, asked = Pool(), frozen_markets(tournament) if tournament else set()
    moment = searched.began_at
    search = rule.search_at(moment, least_time(stated_rules(tournament) if tournament else [], moment))
    for kind in rule.venues:
        venue, progress = VENUES[kind], searched.venues.setdefault(kind, Progress())
        try:
            listings = search_venue(venue, search, progress)
        except (FetchError, SourceError) as error:
            pool.failures[venue.name] = error
            continue
        pool.skipped |= {f"{venue.name}'s topic “{topic}”": NO_SUCH_TOPIC for topic in progress.missing_topics}
        for listing in listings:
            candidate = Candidate.of(listing)
            if candidate and rule.admits(candidate, moment) and listing.key not in asked:
                pool.listings[listing.key] = listing
    return pool


def pool_from_addresses(addresses: Sequence[str], deadline: datetime, asked: set[str]) -> Pool:
    """Read the markets at the addresses. A venue that is in trouble is asked for no more of them."""
    pool = Pool()
    for address in addresses:
        venue = venue_for_url(address)
        if venue.name in pool.failures:
            continue
        try:
            listings = venue.find(urlsplit(address))
        except (FetchError, SourceError) as error:
            if isinstance(error, FetchError) and is_temporary(error):
                pool.failures[venue.name] = error
            else:
                pool.skipped[address] = str(error)
            continue
        if not listings:
            pool.skipped[address] = "No yes-or-no market at that address is open."
        for listing in listings:
            if reason := _why_not_usable(listing, deadline, asked):
                pool.skipped[listing.title] = reason
            else:
                pool.listings[listing.key] = listing
    return pool


def fetch_details(listing: Listing) -> Listing:
    """Return the listing with the details that a search leaves out.

    A market that has vanished since it was drawn is asked as it was listed, rather than hold up its
    round.
    """
    try:
        return VENUES[listing.venue].details(listing)
    except SourceError:
        return listing
    except FetchError as error:
        if is_temporary(error):
            raise
        return listing


def is_temporary(error: FetchError) -> bool:
    """Say whether an error may be temporary, and so is worth a retry."""
    return error.status not in (400, 404, 410, 422)


def _why_not_usable(listing: Listing, deadline: datetime, asked: set[str]) -> str:
    if listing.key in asked:
        return "This tournament already asks it."
    if listing.price is None:
        return "It has no price."
    if listing.settles_at and datetime.now(deadline.tzinfo) < listing.settles_at <= deadline:
        return "It is expected to settle before the round's deadline."
    return ""
