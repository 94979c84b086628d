"""What the venues' connectors share: fetching JSON, reading pages, and searching step by step."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, urlencode

from django.conf import settings

from markets.domain.listings import Listing, Search
from markets.domain.terms import LONGEST_NAME, TEXT_LIMITS
from markets.domain.validity import is_web_address
from markets.venues.connectors import base, rate_limit
from markets.venues.connectors.base import SourceError, Step, Venue
from markets.venues.connectors.outbound import FetchError, Limits

MOST_PAGES = 250
# A page of events brings all their markets. Only the operator can aim these requests.
LARGEST_PAGE = 32 * 2**20
PAGE_SLOWDOWN = 3
NARROW_IT = "Narrow the rule, by topic, by volume or by how soon markets settle."


def segment(text: str) -> str:
    return quote(text, safe="")


def get_json(url: str, **query: Any) -> Any:
    """Fetch and parse JSON from a venue's API.

    In the query, a list is sent as a repeated parameter, and None is not sent.
    """
    encoded = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
    limits = Limits(LARGEST_PAGE, settings.FETCH_SECONDS * PAGE_SLOWDOWN)
    return base.parsed(rate_limit.get(f"{url}?{encoded}" if encoded else url, limits))


def get_if_found(url: str, **query: Any) -> Any:
    try:
        return get_json(url, **query)
    except FetchError as error:
        if error.status != 404:
            raise
        return None


def next_page(step: Step, **changes: Any) -> Step:
    """Return the step for the page after this one. A search that is too long fails, and is never cut short."""
    number = step.get("page", 1) + 1
    if number > MOST_PAGES:
        raise SourceError(f"The search runs past the limit of {MOST_PAGES} pages. {NARROW_IT}")
    return step | changes | {"page": number}


def read_page_items(step: Step, items: Iterable[Any], read: Callable[[Any], list]) -> list:
    """Read a page as `readable` does. Only a first page can show that the replies have changed shape."""
    try:
        return readable(items, read)
    except SourceError:
        if "page" not in step:
            raise
        return []


def readable(items: Iterable[Any], read: Callable[[Any], list]) -> list:
    """Return all that `read` finds in the items, skipping malformed ones unless all are."""
    found, sound, malformed = [], 0, 0
    for item in items:
        try:
            found += read(item)
            sound += 1
        except base.WRONG_SHAPE:
            malformed += 1
    if malformed and not sound:
        raise SourceError(base.UNKNOWN_SHAPE.summary)
    return found


def checked(listing: Listing) -> Listing:
    """Return the listing with its texts made fit to store, or raise one of WRONG_SHAPE."""
    names = [listing.market, listing.event, listing.yes_means]
    if not (listing.market and listing.event and listing.title.strip() and is_web_address(listing.url)):
        raise ValueError
    if not all(name.isprintable() for name in names) or max(len(listing.market), len(listing.yes_means)) > LONGEST_NAME:
        raise ValueError
    return replace(
        listing,
        title=base.storable(listing.title)[: TEXT_LIMITS["title"]],
        criteria=base.storable(listing.criteria)[: TEXT_LIMITS["criteria"]],
        url=base.storable(listing.url)[: TEXT_LIMITS["source_url"]],
        topics=tuple(dict.fromkeys(base.storable(topic) for topic in listing.topics if topic)),
    )


def mentions(text: str, words: str) -> bool:
    """Say whether the text has every one of the words, whole and in any case.

    The venues' own searches are not used, since each would mean something else.
    """
    return set(re.findall(r"\w+", words.casefold())) <= set(re.findall(r"\w+", text.casefold()))


def meets(search: Search, listing: Listing) -> bool:
    return (
        listing.settles_at is not None
        and search.settles_after <= listing.settles_at <= search.settles_before
        and listing.volume >= search.min_volume
        and mentions(listing.title, search.words)
    )


def matching(search: Search, listings: Iterable[Listing]) -> list[Listing]:
    """Return each listing that meets the search once, with the topics searched for put first."""
    found: dict[str, Listing] = {}
    for listing in listings:
        if meets(search, listing):
            topics = dict.fromkeys(found.get(listing.key, listing).topics + listing.topics)
            searched_first = sorted(topics, key=lambda topic: topic not in search.topics)
            found[listing.key] = replace(listing, topics=tuple(searched_first))
    return list(found.values())


@dataclass
class Progress:
    """How far a search of one venue has got, so that it can resume at the step that failed."""

    steps_left: list[Step] = field(default_factory=lambda: [{}])
    listings: list[Listing] = field(default_factory=list)
    missing_topics: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Progress":
        return cls(stored["steps_left"], list(map(Listing.from_json, stored["listings"])), stored["missing_topics"])

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"listings": [listing.to_json() for listing in self.listings]}


def search_venue(venue: Venue, search: Search, progress: Progress | None = None) -> list[Listing]:
    """Return every open market that meets the search. If this raises, the same `progress` resumes it."""
    progress = progress or Progress()
    while progress.steps_left:
        found = venue.search_step(search, progress.steps_left[0])
        progress.steps_left[:1] = found.next_steps
        progress.listings += [listing for listing in found.listings if meets(search, listing)]
        progress.missing_topics += found.missing_topics
    return matching(search, progress.listings)
