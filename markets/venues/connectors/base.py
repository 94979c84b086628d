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
    """A reply that cannot be used. It is never taken for a no, or for a price of 0."""


class EmptyHistory(SourceError):
    """An empty price history, from a venue whose history is known to fill in after a while."""


@dataclass(frozen=True)
class Reading:
    """What a source says about a question now.

    One that `has_answered` with no `outcome`, or with no time, needs a person to decide.
    """

    summary: str
    has_answered: bool = False
    outcome: str = ""
    known_at: datetime | None = None
    price: float | None = None


def waiting(summary: str, price: float | None = None) -> Reading:
    return Reading(summary, price=price)


def settled(summary: str, outcome: str, known_at: datetime | None) -> Reading:
    return Reading(summary, True, outcome, known_at)


def needs_decision(summary: str) -> Reading:
    return Reading(summary, True)


UNKNOWN_SHAPE = needs_decision("The reply is not in a shape that Brierboard knows.")


@dataclass(frozen=True)
class PriceOnly:
    """A price from a reply that does not say whether the market has settled."""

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
    """A prediction market's connector, which can also search and give past prices.

    A method that sends a request raises FetchError or SourceError, and is called outside any
    transaction.
    """

    name: str
    site: str
    batch_size: int
    # If not, each market must also be read singly from time to time.
    batch_shows_settlement: bool

    def market_id(self, typed: str) -> str:
        """Return a typed market id as the venue spells it."""

    def fetch_batch(self, sources: Sequence[Source]) -> dict[str, Any]:
        """Fetch many markets, and return each one's part of the reply, by `Source.market`.

        A part is what `read` takes, or a PriceOnly.

        A market that is left out must be read singly.
        """

    def search_step(self, search: Search, step: Step) -> Found:
        """Take one step, such as reading a page. The first is empty, and finds which topics the venue has."""

    def details(self, listing: Listing) -> Listing:
        """Return the listing with the details that a search leaves out."""

    def find(self, page: SplitResult) -> list[Listing]:
        """Return the open markets on one of the venue's pages."""

    def price_at(self, source: Source, moment: datetime) -> PastPrice | None:
        """Return the last price at or before the moment, if there was one."""


@contextmanager
def known_shape() -> Iterator[None]:
    """Turn any error from reading a reply of the wrong shape into a SourceError."""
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
    """Return the value if it is a list, so that nothing else can pass for an empty one."""
    if not isinstance(value, list):
        raise TypeError
    return value


def number(value: Any) -> float | None:
    """Read a finite number, even one written as text, or return None. True is not 1."""
    with suppress(ValueError, TypeError, OverflowError):
        if not isinstance(value, bool) and abs(float(value)) < float("inf"):
            return float(value)
    return None


def price_or_none(value: Any) -> float | None:
    found = number(value)
    return found if found is not None and 0 <= found <= 1 else None


def price(value: Any, field: str) -> float:
    if (found := price_or_none(value)) is None:
        raise SourceError(f"The price, {field}, is missing or is not from 0 to 1.")
    return found


def is_narrow(bid: float, ask: float) -> bool:
    """Say whether the bid and the ask are close enough for their middle to be a price.

    An empty book reads 0 to 1, whose middle is no price.
    """
    return ask > 0 and 0 <= round(ask - bid, 6) <= WIDEST_SPREAD


def moment(value: Any) -> datetime | None:
    """Read a time in ISO 8601, or in seconds or milliseconds since 1970, or return None."""
    with suppress(ValueError, TypeError, OverflowError, OSError):
        if epoch := number(value):
            found = datetime.fromtimestamp(epoch / 1000 if epoch > 1e11 else epoch, UTC)
        else:
            found = datetime.fromisoformat(value)
        if 1990 < found.year < 3000:
            return found if found.tzinfo else found.replace(tzinfo=UTC)
    return None


def required_moment(value: Any) -> datetime:
    if (found := moment(value)) is None:
        raise SourceError("A time in its price history is missing.")
    return found


def earliest(*values: Any) -> datetime | None:
    return min(filter(None, map(moment, values)), default=None)
