"""Markets as their venues describe them, whichever venue that is."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from markets.domain.times import iso


@dataclass(frozen=True)
class Listing:
    """An open yes-or-no market. A market with several answers is one listing for each, in one `event`."""

    venue: str
    # What `Source.market` holds.
    market: str
    # The same for markets that stand or fall together. One that stands alone has its own id here.
    event: str
    title: str
    url: str
    criteria: str = ""
    # None where the book is empty.
    price: float | None = None
    # In the venue's own unit.
    volume: float = 0.0
    # When trading ends or, if that is earlier, when the answer is expected.
    settles_at: datetime | None = None
    topics: tuple[str, ...] = ()
    yes_means: str = ""

    @classmethod
    def from_json(cls, row: dict[str, Any]) -> "Listing":
        settles_at = row["settles_at"] and datetime.fromisoformat(row["settles_at"])
        return replace(cls(**row), settles_at=settles_at, topics=tuple(row["topics"]))

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"settles_at": self.settles_at and iso(self.settles_at)}

    @property
    def key(self) -> str:
        return f"{self.venue}:{self.market}"


@dataclass(frozen=True)
class Search:
    """What to ask a venue for.

    The venue may send more, since not every one can filter by all of it.
    """

    settles_after: datetime
    settles_before: datetime
    # Any of these, in the venue's own names. With none, every topic.
    topics: tuple[str, ...] = ()
    words: str = ""
    min_volume: float = 0.0


@dataclass(frozen=True)
class PastPrice:
    price: float
    # When the venue says that it was set.
    set_at: datetime
