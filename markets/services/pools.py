"""The markets from which a round is made. These wait on the venues, so call them outside any transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import urlsplit

from markets.domain.draw import Candidate, Rule
from markets.domain.errors import Refused
from markets.domain.listings import Listing
from markets.domain.notice import least_time
from markets.models import Tournament
from markets.models.rounds import stated_rules
from markets.services.sources import markets_asked_for_good, venue_of
from markets.sources import VENUES
from markets.sources.base import SourceError
from markets.sources.outbound import FetchError


@dataclass
class Pool:
    """By each listing's key. `failures` has what went wrong at a venue or an address."""

    listings: dict[str, Listing] = field(default_factory=dict)
    failures: dict[str, Exception] = field(default_factory=dict)

    @property
    def candidates(self) -> list[Candidate]:
        found = map(Candidate.of, self.listings.values())
        return sorted(candidate for candidate in found if candidate)

    @property
    def problems(self) -> dict[str, str]:
        return {where: str(error) for where, error in self.failures.items()}


def pool_by_rule(rule: Rule, moment: datetime, tournament: Tournament | None) -> Pool:
    pool, asked = Pool(), markets_asked_for_good(tournament) if tournament else set()
    search = rule.search_at(moment, least_time(stated_rules(tournament) if tournament else [], moment))
    for kind in rule.venues:
        venue = VENUES[kind]
        try:
            listings = venue.search(search)
        except (FetchError, SourceError) as error:
            pool.failures[venue.name] = error
            continue
        for listing in listings:
            candidate = Candidate.of(listing)
            if candidate and rule.admits(candidate, moment) and listing.key not in asked:
                pool.listings[listing.key] = listing
    return pool


def pool_at(addresses: Sequence[str], deadline: datetime, asked: set[str]) -> Pool:
    """Stops at the first venue that is in trouble, since the round will be tried again."""
    pool = Pool()
    for address in addresses:
        try:
            listings = venue_of(address).find(urlsplit(address))
        except (FetchError, SourceError) as error:
            if isinstance(error, FetchError) and is_passing(error):
                raise
            pool.failures[address] = error
            continue
        if not listings:
            pool.failures[address] = Refused(None, "No yes-or-no market at that address is open.")
        for listing in listings:
            if reason := _why_not_usable(listing, deadline, asked):
                pool.failures[listing.title] = Refused(None, reason)
            else:
                pool.listings[listing.key] = listing
    return pool


def with_details(listing: Listing) -> Listing:
    """A market that has vanished since it was drawn is asked as it was listed, rather than hold up its round."""
    try:
        return VENUES[listing.venue].details(listing)
    except SourceError:
        return listing
    except FetchError as error:
        if is_passing(error):
            raise
        return listing


def is_passing(error: FetchError) -> bool:
    return error.status not in (400, 404, 410, 422)


def _why_not_usable(listing: Listing, deadline: datetime, asked: set[str]) -> str:
    if listing.key in asked:
        return "This tournament already asks it."
    if listing.price is None:
        return "It has no price."
    if listing.settles_at and datetime.now(deadline.tzinfo) < listing.settles_at <= deadline:
        return "It is expected to settle before the round's deadline."
    return ""
