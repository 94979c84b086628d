"""The interface of a resolution source, and the careful reading that all of them share."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, Protocol
from urllib.parse import SplitResult

from markets.domain.listings import Listing, PastPrice, Search
from markets.models import Source

WRONG_SHAPE = (KeyError, TypeError, ValueError, AttributeError, IndexError, OverflowError, RecursionError)
WIDEST_SPREAD = 0.1


class SourceError(Exception):
    """The reply cannot be used. It is never taken for a no, or for a price of 0."""


class EmptyHistory(SourceError):
    """The venue has no price up to that time, but its history is known to be empty for a while and then fill."""


@dataclass(frozen=True)
class Reading:
    """A source that `has_answered` with no `outcome`, or with no time, needs a person."""

    summary: str
    has_answered: bool = False
    outcome: str = ""
    known_at: datetime | None = None
    price: float | None = None


def waiting(summary: str, price: float | None = None) -> Reading:
    return Reading(summary, price=price)


def settled(summary: str, outcome: str, known_at: datetime | None) -> Reading:
    return Reading(summary, True, outcome, known_at)


def for_a_person(summary: str) -> Reading:
    return Reading(summary, True)


UNKNOWN_SHAPE = for_a_person("The reply is not in a shape that Brierboard knows.")


@dataclass(frozen=True)
class PriceAlone:
    """From a reply that does not say whether the market has settled."""

    price: float


# A place in a search, in a venue's own terms. It is stored as JSON.
Step = dict[str, Any]


class Found(NamedTuple):
    """What one step of a search gave."""

    listings: Sequence[Listing] = ()
    next_steps: Sequence[Step] = ()
    # Those of the search's topics that the venue does not have.
    missing_topics: Sequence[str] = ()


class Connector(Protocol):
    def address(self, source: Source) -> str: ...

    def fetch(self, source: Source) -> bytes: ...

    def read(self, source: Source, reply: Any) -> Reading: ...


class Venue(Connector, Protocol):
    """What asks the venue raises FetchError or SourceError, and is called outside any transaction."""

    name: str
    site: str
    batch_size: int
    # If not, each market must also be read singly from time to time.
    batch_shows_settlement: bool

    def market_id(self, typed: str) -> str:
        """As the venue spells it."""

    def fetch_batch(self, sources: Sequence[Source]) -> dict[str, Any]:
        """By `Source.market`: its own part of the reply, as `read` takes it, or a PriceAlone.

        A market that is left out must be read singly.
        """

    def search_step(self, search: Search, step: Step) -> Found:
        """Take one step, such as reading a page. The first is empty, and finds which topics the venue has."""

    def details(self, listing: Listing) -> Listing:
        """With what a search leaves out."""

    def find(self, page: SplitResult) -> list[Listing]:
        """The open markets on one of the venue's pages."""

    def price_at(self, source: Source, moment: datetime) -> PastPrice | None:
        """The last price at or before the moment, if there was one."""


@contextmanager
def known_shape() -> Iterator[None]:
    try:
        yield
    except WRONG_SHAPE:
        raise SourceError(UNKNOWN_SHAPE.summary) from None


def parsed(raw: bytes) -> Any:
    try:
        return json.loads(raw)
    except (ValueError, RecursionError):
        raise SourceError("The reply is not JSON.") from None


def storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()


def array(value: Any) -> list:
    """An object or a text in its place must not pass for an empty list."""
    if not isinstance(value, list):
        raise TypeError
    return value


def number(value: Any) -> float | None:
    """A number, or one written as text. True is not 1."""
    with suppress(ValueError, TypeError, OverflowError):
        if not isinstance(value, bool) and abs(float(value)) < float("inf"):
            return float(value)
    return None


def price_if_sound(value: Any) -> float | None:
    found = number(value)
    return found if found is not None and 0 <= found <= 1 else None


def price(value: Any, field: str) -> float:
    if (found := price_if_sound(value)) is None:
        raise SourceError(f"The price, {field}, is missing or is not from 0 to 1.")
    return found


def is_narrow(bid: float, ask: float) -> bool:
    """An empty book reads 0 to 1, whose middle is no price."""
    return ask > 0 and 0 <= round(ask - bid, 6) <= WIDEST_SPREAD


def moment(value: Any) -> datetime | None:
    """ISO 8601, or seconds or milliseconds since 1970."""
    with suppress(ValueError, TypeError, OverflowError, OSError):
        if epoch := number(value):
            found = datetime.fromtimestamp(epoch / 1000 if epoch > 1e11 else epoch, UTC)
        else:
            found = datetime.fromisoformat(value)
        if 1990 < found.year < 3000:
            return found if found.tzinfo else found.replace(tzinfo=UTC)
    return None


def stated_moment(value: Any) -> datetime:
    if (found := moment(value)) is None:
        raise SourceError("A time in its price history is missing.")
    return found


def earliest(*values: Any) -> datetime | None:
    return min(filter(None, map(moment, values)), default=None)
