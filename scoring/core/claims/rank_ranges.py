"""Which ranks an entrant could really hold: a description of one entrant at one look, and no claim.

Each leader is compared with every rival by a paired t-test, and those tests together say how many of the rivals are
surely better, and how many surely worse. The range runs from 1 + the first to the last rank less the second.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import ndtr

from scoring.core.claims.evidence import LARGEST_Z, count_differing, standard_scores
from scoring.core.claims.moments import FEWEST_GROUPS, effective_size, sample_variance
from scoring.core.claims.observations import Observations
from scoring.core.claims.verdicts import Comparisons
from scoring.core.inputs import Bools, Floats, Ints
from scoring.core.outputs import RankRange
from scoring.core.standings.grid import numbered, sum_by

# Comparing the leaders with everyone keeps the cost linear in the number of entrants.
LEADERS = 200
MOST_CELLS_RECOMPUTED = 2_000_000

# The share of filled cells from which a dense matrix is faster than a sparse one.
DENSE_FROM = 0.05
CELLS_PER_BLOCK = 2_500_000


def rank_ranges(comparisons: Comparisons, scores: Floats, ranks: Ints) -> dict[int, RankRange]:
    """Return the range of ranks of each ranked row. `ranks` is 0 for the unranked."""
    field = np.flatnonzero(ranks)
    if not len(field):
        return {}
    leaders = field[np.argsort(ranks[field], kind="stable")[:LEADERS]]
    z = _standard_scores(comparisons.everywhere, scores, leaders)
    if comparisons.everywhere.splits_groups:
        _recompute_pair_by_pair(z, comparisons, leaders)
    z = z[:, field]
    # On an adjusted board, a comparison on shared questions can disagree with the fitted order.
    p_leader_ahead = np.where(ranks[leaders, None] < ranks[field], ndtr(z), 1)
    p_leader_behind = np.where(ranks[leaders, None] > ranks[field], ndtr(-z), 1)

    rivals = len(field) - 1
    leaders_ahead = count_differing(p_leader_ahead.T, rivals).tolist()
    found: dict[int, RankRange] = {
        row: {"rank_range": None, "contender": ahead == 0}
        for row, ahead in zip(field.tolist(), leaders_ahead, strict=True)
    }
    better_rivals, worse_rivals = count_differing(p_leader_behind, rivals), count_differing(p_leader_ahead, rivals)
    for row, better, worse in zip(leaders.tolist(), better_rivals.tolist(), worse_rivals.tolist(), strict=True):
        found[row] = {"rank_range": [1 + better, len(field) - worse], "contender": better == 0}
    if rivals and found[leaders[0]]["rank_range"] == [1, 1]:
        return {row: each if row == leaders[0] else _exclude_first_place(each) for row, each in found.items()}
    return found


def _recompute_pair_by_pair(z: Floats, comparisons: Comparisons, leaders: Ints) -> None:
    """Recompute `z` in place on every shared question, for the first leaders.

    Where active periods cut through groups, matrix products can use only the whole groups, and so
    show too little. MOST_CELLS_RECOMPUTED limits how many leaders are redone.

    This uses every shared question, for as many of the first leaders as the work allows.
    """
    observations = comparisons.everywhere
    for place, leader in enumerate(leaders[: max(MOST_CELLS_RECOMPUTED // len(observations.row), 1)].tolist()):
        rivals = comparisons.moments(leader)
        leader_answered = np.minimum(observations.answered[leader], rivals.groups)
        count = np.minimum(np.maximum(leader_answered, rivals.answered), rivals.effective_groups)
        redone = -standard_scores(rivals.difference, np.maximum(rivals.variance, rivals.variance_between_equals), count)
        z[place] = redone * (np.where(redone < 0, leader_answered, rivals.answered) >= FEWEST_GROUPS)
        z[:, leader] = -z[place, leaders]


def _exclude_first_place(found: RankRange) -> RankRange:
    """Take first place out of a range, for when the leader is surely first."""
    ranks = found["rank_range"]
    return {"rank_range": ranks and [max(ranks[0], 2), ranks[1]], "contender": False}


def _standard_scores(observations: Observations, scores: Floats, leaders: Ints) -> Floats:
    """Return the z of every pair, as an array of leaders by entrants.

    It is negative where the leader is ahead, and 0 where whoever is ahead has too few answers.

    With a, o and w as in `moments`, 1 for the leader and 2 for the rival, a pair's difference on a group is a1 - a2.
    Then t = sum(a1 - a2) / sqrt(V), where V is the larger of the sample variance and the variance between equals.
    Each sum is multiplied out, so that a matrix product gives it for all pairs at once.
    """
    pairs = Pairs(observations, leaders)
    a, o, w = pairs.actual, pairs.counterfactual, pairs.weight
    # sum(a1 a2), and sum(a1 o2 + o1 a2)
    products, mixed_products = pairs.products()
    weight, weight_squares = pairs.shared(w), pairs.shared(w**2)
    effective_groups = effective_size(weight, weight_squares)

    difference = pairs.leader_less_rival(a)
    # sum((a1 - a2)^2) and sum((a1 - a2) w)
    squares = pairs.leader_plus_rival(a * a) - 2 * products
    cross = pairs.leader_less_rival(a * w[pairs.group])
    in_sample = sample_variance(squares, cross, difference / weight, weight_squares, effective_groups)
    # -sum((a1 - a2) (o1 - o2))
    between_equals = mixed_products - pairs.leader_plus_rival(a * o)

    leader_answered, rival_answered = pairs.sides(np.ones(len(a)))
    count = np.minimum(np.maximum(leader_answered, rival_answered), effective_groups)
    z = standard_scores(difference, np.maximum(in_sample, between_equals), count)

    # One infinite loss proves an infinite expected loss.
    is_infinite = np.isinf(scores).astype(int)
    z = np.where(is_infinite[leaders, None] | is_infinite, LARGEST_Z * (is_infinite[leaders, None] - is_infinite), z)
    return z * (np.where(z < 0, leader_answered, rival_answered) >= FEWEST_GROUPS)


class Pairs:
    """Sums over the groups that both of a pair see whole, as arrays of leaders by entrants.

    No array of all entrants by all groups is ever held.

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
            self._stretch = _number_stretches(seen_by, seen, len(self.weight))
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


def _number_stretches(cohort: Ints, group: Ints, groups: int) -> Ints:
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
