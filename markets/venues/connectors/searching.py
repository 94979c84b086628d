"""A search of one venue, taken a step at a time so that it can resume at the step that failed."""

from dataclasses import dataclass, field
from typing import Any

from markets.domain.listings import Listing, Search
from markets.venues.connectors import asking
from markets.venues.connectors.base import Step, Venue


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
        progress.listings += [listing for listing in found.listings if asking.meets(search, listing)]
        progress.missing_topics += found.missing_topics
    return asking.matching(search, progress.listings)
