"""Results that take reading forecasts. Each is worked out in the lane for heavy reads, and kept."""

import hashlib
import pickle
import zlib
from collections.abc import Callable, Iterable, Sequence
from itertools import starmap
from typing import TypeVar

from django.core.cache import caches

from markets.web.lanes import HEAVY_READS, giving_way, move_to
from scoring.core.standings.ledger import Ledger
from scoring.models import BoardVersion
from scoring.presenting.shapes import NamedEntry
from scoring.services.ledgers import Ledgers

Result = TypeVar("Result")

# In bytes, by the name of the cache.
LARGEST_KEPT = {"results": 1_500_000, "entrants": 10_000}
# More than this many are dear even to unpack and write out.
FEW_KEPT = 100


def once_for_version(version: BoardVersion, what: tuple, work_out: Callable[[], Result]) -> Result:
    return once_for((*_state_of(version), *what), work_out)


def once_for(state: tuple, work_out: Callable[[], Result], patience_seconds: float | None = None) -> Result:
    [result] = _once_for_each("results", [state], lambda _: [work_out()], patience_seconds)
    return result


def once_for_each_entry(
    version: BoardVersion, what: tuple, entries: Sequence[NamedEntry], work_out: Callable[[NamedEntry, Ledger], Result]
) -> list[Result]:
    """Kept entrant by entrant, so that it does not matter how readers cut the board into pages."""

    def work_out_missing(places: list[int]) -> Iterable[Result]:
        return starmap(work_out, giving_way(Ledgers(version).of_each([entries[place] for place in places])))

    states = [(*_state_of(version), *what, entry["entrant"]) for entry in entries]
    return _once_for_each("entrants", states, work_out_missing)


def _state_of(version: BoardVersion) -> tuple:
    """A version never changes, and names and texts only with the revision. The time tells it from a reused id."""
    return version.pk, version.published_at, version.board.tournament.revision


def _once_for_each(
    cache_name: str,
    states: list[tuple],
    work_out: Callable[[list[int]], Iterable[Result]],
    patience_seconds: float | None = None,
) -> list[Result]:
    """`work_out` is given the places of the states that have no result yet."""
    cache = caches[cache_name]
    keys = [hashlib.sha256(repr(state).encode()).hexdigest() for state in states]
    kept = cache.get_many(keys)
    if len(kept) < len(keys) or len(keys) > FEW_KEPT:
        move_to(HEAVY_READS, patience_seconds)
        # Whoever was ahead in the queue may have asked for the same.
        kept = cache.get_many(keys)
    results = {key: pickle.loads(zlib.decompress(packed)) for key, packed in giving_way(kept.items())}
    if missing := [place for place, key in enumerate(keys) if key not in kept]:
        for place, result in zip(missing, work_out(missing), strict=True):
            results[keys[place]] = result
            packed = zlib.compress(pickle.dumps(result), level=1)
            if len(packed) <= LARGEST_KEPT[cache_name]:
                cache.set(keys[place], packed)
    return [results[key] for key in keys]
