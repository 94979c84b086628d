"""Which new name in a file is probably a stored one: it reads much the same, or has the same forecasts."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from markets.files.cells.spelling import folded

# A forecast that more than this many share says nothing about which is which.
MOST_SHARING = 30
LONGEST_COMPARED = 300


class Threshold(NamedTuple):
    """What it takes for a new name to be proposed as a stored one.

    Either the names have this `likeness`, or they have at least `shared_forecasts` in common, which
    are at least the fraction `agreement` of their forecasts.
    """

    likeness: float
    agreement: float
    shared_forecasts: int


# A file that has most of what is stored is a later copy, where a name that vanishes was probably changed.
IN_A_COPY = Threshold(0.75, 0.5, 1)
# Any other may be next week's questions, or one more person's answers, which often resemble the last.
ELSEWHERE = Threshold(0.92, 0.9, 3)


def likely_pairs(
    new: Mapping[int, str],
    missing: Mapping[int, Sequence[str]],
    cells: pl.DataFrame,
    threshold: Threshold,
    could_be: Callable[[int, int], bool] = lambda new_id, missing_id: True,
) -> dict[int, int]:
    """Pair new ids with the missing ids that they probably are, one for one.

    Each row of `cells` has an `owner` among those ids, and a `cell` that is equal for equal
    forecasts.
    """
    evidence: dict[tuple[int, int], float] = defaultdict(float)
    for one, other, strength in (
        *_by_name(new, missing, threshold),
        *_by_forecasts(list(new), list(missing), cells, threshold),
    ):
        evidence[one, other] += strength
    pairs: dict[int, int] = {}
    for one, other in sorted(evidence, key=lambda pair: (-evidence[pair], pair)):
        if one not in pairs and other not in pairs.values() and could_be(one, other):
            pairs[one] = other
    return pairs


def _by_name(
    new: Mapping[int, str], missing: Mapping[int, Sequence[str]], threshold: Threshold
) -> Iterator[tuple[int, int, float]]:
    """Yield each new id with the missing id whose name is most like it, and their likeness.

    Names with different numbers in them never match: they are other days, rounds or versions.
    """
    by_numbers = defaultdict(list)
    for other, names in missing.items():
        for words in map(_words, names):
            by_numbers[_numbers(words)].append((other, words, set(pairwise(words))))
    for one, name in new.items():
        words = _words(name)
        letter_pairs = set(pairwise(words))
        if candidates := by_numbers[_numbers(words)]:
            # A full comparison is slow, so only the nearest candidate gets one.
            other, nearest, _ = max(candidates, key=lambda each: _overlap(letter_pairs, each[2]))
            likeness = SequenceMatcher(None, words, nearest, autojunk=False).ratio()
            if _extends(words, nearest):
                likeness = max(likeness, IN_A_COPY.likeness)
            if words and likeness >= threshold.likeness:
                yield one, other, likeness


def _by_forecasts(
    new: list[int], missing: list[int], cells: pl.DataFrame, threshold: Threshold
) -> Iterator[tuple[int, int, float]]:
    cells = cells.filter(pl.col("owner").is_in([*new, *missing])).with_columns(count=pl.len().over("owner"))
    telling = cells.filter(pl.len().over("cell") <= MOST_SHARING)
    is_new = pl.col("owner").is_in(new)
    shared = telling.filter(is_new).join(telling.filter(~is_new), on="cell")
    counts = shared.group_by("owner", "owner_right", "count", "count_right").len()
    for one, other, count, other_count, in_common in counts.iter_rows():
        agreement = in_common / max(count, other_count)
        if agreement >= threshold.agreement and in_common >= threshold.shared_forecasts:
            yield one, other, agreement


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", folded(name[:LONGEST_COMPARED])))


def _numbers(words: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+", words))


def _overlap(one: set, other: set) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0


def _extends(one: str, other: str) -> bool:
    """Return whether one name contains the other as whole words, like Priya Shah and Priya."""
    shorter, longer = sorted((one, other), key=len)
    return f" {shorter} " in f" {longer} "
