"""Matches the names in a file to stored ones: as the user said, or by proposing likely pairs.

A new name is probably a stored one if it reads much the same, or has the same forecasts. A match is
remembered as an alias. The key and the wording stay, since receipts and bundles vouch for them.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from markets.domain.errors import Refused
from markets.files.cells.spelling import folded
from markets.files.dataset import QuestionRow
from markets.models import Question, Tournament
from markets.storage.changes import record_change

# A forecast that more than this many share says nothing about which is which.
MOST_SHARING = 30
LONGEST_COMPARED = 300


@dataclass(frozen=True)
class Matches:
    """The user's decisions about new names.

    Each mapping goes from a name in the file to the stored key or name that it stands for, or to ""
    if it is new.
    """

    questions: Mapping[str, str] = field(default_factory=dict)
    people: Mapping[str, str] = field(default_factory=dict)
    rest_are_new: bool = False


def read_matches(
    tournament: Tournament | None, questions: Sequence[str], people: Sequence[str], rest_are_new: bool = False
) -> Matches:
    """Parse matches that are written as NEW=STORED."""
    keys = set(tournament.questions.values_list("key", flat=True)) if tournament and questions else set()
    names = set(tournament.participants.values_list("name", flat=True)) if tournament and people else set()
    return Matches(_pairs(questions, keys, "question"), _pairs(people, names, "person"), rest_are_new)


def _pairs(texts: Iterable[str], stored: Collection[str], kind: str) -> dict[str, str]:
    """Split each NEW=STORED in two. Either name may contain an equals sign."""
    pairs = {}
    for text in texts:
        splits = [(text[:place].strip(), text[place + 1 :].strip()) for place, sign in enumerate(text) if sign == "="]
        pair = next((split for split in splits if split[0] and (split[1] in stored or not split[1])), None)
        if pair is None:
            raise Refused(None, f"'{text}' is not NEW=STORED, where STORED is a {kind} in the tournament.")
        pairs[pair[0]] = pair[1]
    return pairs


def questions_by_name(stored: Sequence[Question], matches: Matches) -> dict[str, Question]:
    by_key = {question.key: question for question in stored}
    remembered = {name: question for question in stored for name in question.imported_as}
    for name, key in matches.questions.items():
        if key and name in by_key and name != key:
            raise Refused(None, f"'{name}' is a question of its own here, so it cannot stand for '{key}'.")
        if key in by_key:
            remembered[name] = by_key[key]
    return remembered | by_key


def apply_stored_name(row: QuestionRow, question: Question, matches: Matches) -> QuestionRow:
    """Return the row with its stored question's key, and save any new match as an alias.

    A question that nobody has forecast takes its new wording.
    """
    key, title = row.terms.key, row.terms.title
    if matches.questions.get(key):
        if names := {key, title} - {question.key, question.title, *question.imported_as}:
            question.imported_as = [*question.imported_as, *sorted(names)]
            question.save(update_fields=["imported_as"])
            record_change(question.tournament_id)
        if title == question.title == question.key:
            title = key
    if question.is_frozen and title in question.imported_as:
        title = question.title
    return replace(row, terms=replace(row.terms, key=question.key, title=title))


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
