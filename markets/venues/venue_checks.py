"""Trying every kind of request on a venue, to show whether its replies are still understood."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone

from markets.domain.errors import Refused
from markets.domain.listings import Listing, Search
from markets.domain.numbers import percent
from markets.models import Source
from markets.venues.connectors import VENUES
from markets.venues.connectors.base import PriceOnly, Reading, SourceError
from markets.venues.connectors.outbound import FetchError
from markets.venues.connectors.venue_api import search_venue
from markets.venues.sources import fetch_listings, read_reply, take_reading

DAYS_AHEAD, MIN_VOLUME = 7, 1000
MINUTES_BACK = 10


class Finding(NamedTuple):
    step: str
    passed: bool
    text: str


def check_venue(kind: str) -> Iterator[Finding]:
    """Search a venue, read the busiest market found in each other way, and yield the findings.

    No market is stored.
    """
    now = timezone.now()
    wanted = f"settle within {DAYS_AHEAD} days, with a volume of {MIN_VOLUME:,} or more"
    search = Search(now + timedelta(days=1), now + timedelta(days=DAYS_AHEAD), min_volume=MIN_VOLUME)
    try:
        found = search_venue(VENUES[kind], search)
        priced = [listing for listing in found if listing.price is not None]
        if not priced:
            raise SourceError(f"It gave no markets with a price that {wanted}.")
    except (FetchError, SourceError) as error:
        yield Finding("Search", False, str(error))
        return
    busiest = max(priced, key=lambda listing: listing.volume)
    yield Finding("Search", True, f"Open markets that {wanted}: {len(found):,}, of which {len(priced):,} with a price.")
    for step, attempt in STEPS.items():
        try:
            yield Finding(step, True, attempt(busiest))
        except (FetchError, SourceError, Refused) as error:
            yield Finding(step, False, str(error))


def _describe(listing: Listing) -> str:
    listing = VENUES[listing.venue].details(listing)
    return (
        f"'{listing.title}' has a volume of {listing.volume:,.0f}, and settles on {listing.settles_at:%Y-%m-%d}. "
        f"Its criteria have {len(listing.criteria):,} characters."
    )


def _find_by_address(listing: Listing) -> str:
    if listing.key not in {each.key for each in fetch_listings(listing.url)}:
        raise SourceError(f"It was not found at {listing.url}")
    return f"It is at {listing.url}"


def _read_singly(listing: Listing) -> str:
    reading, _ = take_reading(_source(listing))
    return _price_in(reading)


def _read_in_batch(listing: Listing) -> str:
    source = _source(listing)
    part = VENUES[listing.venue].fetch_batch([source]).get(source.market)
    if part is None:
        raise SourceError("The reply leaves it out.")
    return _price_in(part if isinstance(part, PriceOnly) else read_reply(source, part))


def _read_history(listing: Listing) -> str:
    past = VENUES[listing.venue].price_at(_source(listing), timezone.now() - timedelta(minutes=MINUTES_BACK))
    if past is None:
        raise SourceError(f"It has no price for {MINUTES_BACK} minutes ago.")
    return f"{MINUTES_BACK} minutes ago it was {percent(past.price)}, as set on {past.set_at:%Y-%m-%d at %H:%M} UTC."


def _source(listing: Listing) -> Source:
    return Source(kind=listing.venue, market=listing.market, yes_means=listing.yes_means)


def _price_in(reading: Reading | PriceOnly) -> str:
    if reading.price is not None:
        return f"Its price is {percent(reading.price)}."
    raise SourceError(f"No price was read. {getattr(reading, 'summary', '')}")


STEPS: dict[str, Callable[[Listing], str]] = {
    "Busiest market": _describe,
    "By its address": _find_by_address,
    "Read singly": _read_singly,
    "Read in a batch": _read_in_batch,
    "Price history": _read_history,
}
