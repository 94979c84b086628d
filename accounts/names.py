"""The test of whether one name could pass for another.

It uses no Django, so that `verify` can run it too.
"""

from collections.abc import Iterable
from functools import lru_cache

from disarm import skeleton_key

# The rows that every board has, besides its entrants.
BOARD_ROWS = ("Baseline", "Crowd")
# Only whoever runs the site can give these out.
OFFICIAL_NAMES = ("admin", "administrator", "market", "root")


@lru_cache(maxsize=50_000)
def skeletons(name: str) -> frozenset[str]:
    """Return the shapes of a name, by Unicode's confusables (UTS 39).

    Two names look alike if they share one.

    There can be two, since a capital I is both an i in another case and the shape of an l.
    """
    shapes = (skeleton_key(spelling, digit_policy="tr39") for spelling in (name, name.casefold()))
    return frozenset(shape.replace("rn", "m") for shape in shapes)


def all_skeletons(names: Iterable[str]) -> set[str]:
    return {skeleton for name in names for skeleton in skeletons(name)}


def passes_for_any(name: str, others: Iterable[str]) -> bool:
    return not skeletons(name).isdisjoint(all_skeletons(others))


def has_invisible_character(name: str) -> bool:
    return any(not skeleton_key(character) for character in name)
