"""Sums for every pair of a leader and an entrant, without ever holding an array of all entrants by all groups."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from scoring.core.claims.observations import Observations
from scoring.core.inputs import Bools, Floats, Ints
from scoring.core.standings.grid import numbered, sum_by

# The share of filled cells from which a dense matrix is faster than a sparse one.
DENSE_FROM = 0.05
CELLS_PER_BLOCK = 2_500_000


class Pairs:
    """Sums over the groups that both of a pair see whole, as arrays of leaders by entrants.

    `row`, `group`, `actual` and `counterfactual` have one item per observation, and `weight` one per group.
    Groups that the same cohorts see make a *stretch*. A rolling benchmark has about one for each round.
    """

    def __init__(self, observations: Observations, leaders: Ints) -> None:
        self.entrants, self.leaders = observations.entrants, leaders
        slot_group = observations.slot_group
        is_whole: Bools = observations.slot_size == observations.whole_sizes[slot_group]
        self.weight = np.zeros(len(observations.whole_sizes))
        self.weight[slot_group[is_whole]] = observations.slot_weight[is_whole]

        kept = slice(None) if is_whole.all() else is_whole[observations.slot]
        self.row, self.group = observations.row[kept], slot_group[observations.slot[kept]]
        self.actual, self.counterfactual = observations.actual[kept], observations.counterfactual[kept]
        # Entrants by stretches: 1 where they see it.
        self._sees: Floats | None = None
        if observations.cohort.any():
            seen_by, seen = observations.slot_cohort[is_whole], slot_group[is_whole]
            self._stretch = _stretches(seen_by, seen, len(self.weight))
            by_cohort = np.zeros((observations.cohort.max() + 1, self._stretch.max() + 1))
            by_cohort[seen_by, self._stretch[seen]] = 1
            self._sees = by_cohort[observations.cohort]
            self._place = self.row * by_cohort.shape[1] + self._stretch[self.group]

    def products(self) -> tuple[Floats, Floats]:
        """Return sum(a1 a2) and sum(a1 o2 + o1 a2) for every pair.

        It takes a block of groups at a time, and only the entrants who answered in that block.
        """
        products, mixed = np.zeros((2, len(self.leaders), self.entrants))
        for block in self._blocks():
            rows, row = numbered(self.row[block])
            groups, column = numbered(self.group[block])
            a, o = (
                _matrix(each[block], row, column, (len(rows), len(groups)))
                for each in (self.actual, self.counterfactual)
            )
            takes_part = np.isin(self.leaders, rows)
            leading = np.searchsorted(rows, self.leaders[takes_part])
            pairs = np.ix_(np.flatnonzero(takes_part), rows)
            products[pairs] += _dense(a[leading] @ a.T)
            mixed[pairs] += _dense(a[leading] @ o.T + o[leading] @ a.T)
        return products, mixed

    def sides(self, per_row: Floats) -> tuple[Floats, Floats]:
        """Return the leader's sum and the rival's sum for every pair."""
        if self._sees is None:
            totals = sum_by(self.row, per_row, self.entrants)
            return totals[self.leaders, None], totals[None, :]
        by_stretch = sum_by(self._place, per_row, self._sees.size).reshape(self._sees.shape)
        return by_stretch[self.leaders] @ self._sees.T, self._sees[self.leaders] @ by_stretch.T

    def leader_less_rival(self, per_row: Floats) -> Floats:
        return np.subtract(*self.sides(per_row))

    def leader_plus_rival(self, per_row: Floats) -> Floats:
        return np.add(*self.sides(per_row))

    def shared(self, per_group: Floats) -> Floats:
        if self._sees is None:
            return per_group.sum(keepdims=True)
        by_stretch = sum_by(self._stretch, per_group)
        # A pair with nothing in common has no answered group either, so any positive weight will do.
        return np.maximum((self._sees[self.leaders] * by_stretch) @ self._sees.T, 1e-100)

    def _blocks(self) -> Iterator[Ints | slice]:
        width = max(CELLS_PER_BLOCK // self.entrants, 1)
        if len(self.weight) <= width:
            yield slice(None)
            return
        block = self.group // width
        yield from np.split(np.argsort(block, kind="stable"), np.bincount(block).cumsum()[:-1])


def _stretches(cohort: Ints, group: Ints, groups: int) -> Ints:
    """Number the groups, giving one number to those that the same cohorts see.

    `cohort` and `group` list who sees what, in order of cohort.
    """
    stretch, count = np.zeros(groups, dtype=np.int64), 1
    for seen in np.split(group, np.flatnonzero(np.diff(cohort)) + 1):
        # Each stretch that this cohort sees some of is cut in two.
        cut, part = numbered(stretch[seen])
        stretch[seen] = count + part
        count += len(cut)
    return numbered(stretch)[1]


def _matrix(values: Floats, row: Ints, column: Ints, shape: tuple[int, int]) -> Any:
    if len(values) < DENSE_FROM * shape[0] * shape[1]:
        from scipy.sparse import csr_array

        return csr_array((values, (row, column)), shape=shape)
    # The values come group by group, so this order writes them side by side.
    dense = np.zeros(shape, order="F")
    dense[row, column] = values
    return dense


def _dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
