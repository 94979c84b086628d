"""Counts how a table's rows fall into groups under any columns.

It counts every row, since a sample can hide that rows repeat.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from math import log2

import numpy as np
import polars as pl

from markets.files.cells.numbers import as_numbers
from markets.files.cells.outcomes import UNDECIDED, comparable_outcome
from markets.files.mapping import CORRECT, FILE, SIDES
from markets.files.proposing.column import MOST_COMPARED, MOSTLY, Column
from markets.files.proposing.draft import Draft
from markets.files.proposing.outcomes import LIKELY, header_strength
from markets.files.table import BLANKS

Key = Sequence[Column]
MOST_COMBINED = 8
# Under this share, outcomes that disagree are typos, and no sign of a wrong key.
TYPO_SHARE = 0.05
# With fewer rows than this for each value, a column does not cross the others, as forecasters cross questions.
FEWEST_EACH = 1.5


class Rows:
    """The rows that hold a forecast, or all if none does."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._hashes: dict[str, np.ndarray] = draft.tables.forecasts.profiles.setdefault("hashes", {})
        self._counts: dict[tuple[frozenset[Column], bool], int] = {}
        self.people, self.parts = draft.of("forecaster"), draft.of("option", "quantile")

    @cached_property
    def labels(self) -> list[Column]:
        """The columns that could describe a question or a forecaster: dates, text, then whole numbers."""
        draft = self._draft
        # A side's name helps to say which question it is, but a forecaster's own choice does not.
        sides = [each for each in draft.of("pick", SIDES) if not (each.is_yes_or_no or each.is_numeric)]
        sides = [each for each in sides if not each.says("pick") and not each.contenders(draft.distinct)]
        columns = [each for each in draft.in_order([*draft.free, *sides]) if not each.is_in_questions]
        labels = [each for each in columns if each.role != "rationale" and each.is_label]
        labels = [each for each in labels if each in sides or each.role == "question" or header_strength(each) < LIKELY]
        labels.sort(key=lambda each: (each.address == FILE, not each.is_dates, each.is_numeric, each.is_yes_or_no))
        return labels[:MOST_COMPARED]

    @cached_property
    def _is_stated(self) -> np.ndarray:
        forecasts = [] if self._draft.mapping["lower"] else self._draft.forecasts
        is_filled = pl.any_horizontal(False, *(~pl.lit(each.cells).is_in(["", "NA", *BLANKS]) for each in forecasts))
        is_stated = self._draft.tables.forecasts.frame.select(pl.first()).with_columns(x=is_filled)["x"].to_numpy()
        return is_stated if is_stated.any() else ~is_stated

    @cached_property
    def _outcomes(self) -> tuple[np.ndarray, np.ndarray]:
        """A hash of each row's outcome, and whether it has one. One slip or tie must not hide a history."""
        outcome = self._draft.outcome
        if outcome is None or outcome.is_in_questions:
            return self._hash([]), np.zeros(len(self._is_stated), dtype=bool)
        words = pl.select(comparable_outcome(pl.lit(outcome.cells))).to_series()
        is_given = words.is_in(["yes", "no"]) if outcome.share_of_yes_or_no > MOSTLY else ~words.is_in(UNDECIDED)
        # Whether a pick was right is no sign of which question it is, but the sides that it chose between are.
        sides = [side for pick in self._draft.of("pick")[:1] for side in pick.contenders(self._draft.distinct)]
        sides = [each for each in sides if self._draft.mapping[CORRECT] and not each.is_in_questions]
        if sides:
            return self._hash(sides), self._is_stated
        return words.hash().to_numpy(), is_given.to_numpy() & self._is_stated

    def __len__(self) -> int:
        return int(self._is_stated.sum())

    @property
    def has_outcomes(self) -> bool:
        return bool(self._outcomes[1].any())

    def _hash(self, columns: Key) -> np.ndarray:
        combined = np.zeros(len(self._is_stated), dtype=np.uint64)
        for column in set(columns):
            if column.address not in self._hashes:
                self._hashes[column.address] = column.cells.str.to_lowercase().hash(len(self._hashes) + 1).to_numpy()
            combined = combined + self._hashes[column.address]
        return combined

    def count(self, columns: Key, with_outcomes: bool = False) -> int:
        """Count the distinct values of these columns, in all rows or in those with an outcome."""
        name = frozenset(columns), with_outcomes
        if name not in self._counts:
            rows = self._outcomes[1] if with_outcomes else self._is_stated
            self._counts[name] = pl.Series(self._hash(columns)[rows]).n_unique()
        return self._counts[name]

    def crosses(self, columns: Key) -> bool:
        return len(self) >= FEWEST_EACH * self.count([*columns, *self.parts])

    def merged(self, key: Key) -> int:
        """Count the rows that would be a second forecast by one forecaster on one question."""
        return len(self) - self.count([*key, *self.people, *self.parts])

    @cached_property
    def _flagged(self) -> Key:
        """The option or the pick, where the outcome says yes or no of that, and not of the question."""
        draft = self._draft
        is_flagged = draft.mapping[CORRECT] or (
            draft.mapping["option"] and draft.outcome and draft.outcome.is_yes_or_no
        )
        flagged = [each for each in draft.of("option", "pick") if is_flagged and not each.is_in_questions]
        return [each for each in flagged if not each.contenders(draft.distinct)]

    def contradictions(self, key: Key) -> int:
        """Count how many more outcomes than questions there would be under this key."""
        outcomes, is_given = self._outcomes
        pairs = (self._hash([*key, *self._flagged]) + outcomes)[is_given]
        return pl.Series(pairs).n_unique() - self.count([*key, *self._flagged], True)

    def repeats(self, key: Key) -> int:
        """Count the rows that have an outcome, and are not the first on their question."""
        return int(self._outcomes[1].sum()) - self.count([*key, *self._flagged], True)

    def has_one_outcome_each(self, key: Key) -> bool:
        return self.contradictions(key) <= TYPO_SHARE * min(self.repeats(key), self.count(key))

    def evidence(self, key: Key) -> float:
        """Return -repeats * log2(sum of squared shares): the bits of evidence that repeats end alike by no chance."""
        outcomes, is_given = self._outcomes
        shares = np.unique(outcomes[is_given], return_counts=True)[1] / max(is_given.sum(), 1)
        return -self.repeats(key) * log2((shares**2).sum() or 1)

    def split(self, key: Key, candidates: Key) -> list[Column]:
        """Choose a few candidates that, added to the key, leave fewest merged rows and contradictions."""

        def faults(columns: Key) -> tuple[int, int]:
            return self.merged([*key, *columns]), self.contradictions([*key, *columns])

        chosen: list[Column] = []
        # A column may only start to help once a later one has been chosen.
        for column in [*candidates, *candidates]:
            if any(fewest := faults(chosen)) and column not in chosen and faults([*chosen, column]) < fewest:
                chosen.append(column)
        for column in chosen[::-1]:
            if faults(without := [each for each in chosen if each is not column]) == faults(chosen):
                chosen = without
        return chosen

    def option_columns(self) -> list[Column]:
        """Return the columns that could name each row's option, if groups of rows have forecasts that add up to one."""
        forecast, key = self._draft.forecasts[0], self._draft.key
        if len(self._draft.forecasts) > 1 or not any(each.role is None for each in self._draft.free_beside_forecasts):
            return []
        labels = [each for each in self.labels if not each.is_yes_or_no or not each.is_numeric]
        if not labels or not np.isfinite(forecast.chances).any() or np.nanmean(forecast.chances) > 0.53:
            return []
        chances = as_numbers(forecast.cells) / (1 if forecast.is_fractions else 100)
        groups = [each for each in labels if 1 < self.count([each]) <= len(self) / 2][:MOST_COMBINED]
        names = [each for each in labels if not each.is_dates and (each in groups or not each.is_numeric)]
        for more in (each for size in range(4) for each in combinations(groups, size)):
            whole = [*key, *more, *self.people]
            if not whole or len(self) < 1.9 * self.count(whole):
                continue
            frame = pl.DataFrame({"group": self._hash(whole), "chance": chances}).filter(self._is_stated)
            totals = frame.group_by("group").sum()["chance"].to_numpy()
            named = [each for each in names if self.count([*whole, each]) == len(self)]
            if named and (abs(totals - 1) < 0.021).mean() >= 0.9:
                return sorted(named, key=lambda each: (each.is_numeric, self.count([each])))[:3]
        return []
