"""Which ranks an entrant could really hold: a description of one entrant at one look, and no claim.

Each leader is compared with every rival by a paired t-test, and those tests together say how many of the rivals are
surely better, and how many surely worse. The range runs from 1 + the first to the last rank less the second.
"""

import numpy as np
from scipy.special import ndtr

from scoring.core.claims.evidence import LARGEST_Z, how_many_differ, standard_scores
from scoring.core.claims.moments import FEWEST_GROUPS, effective_size, sample_variance
from scoring.core.claims.observations import Observations
from scoring.core.claims.pairs import Pairs
from scoring.core.claims.verdicts import Comparisons
from scoring.core.inputs import Floats, Ints
from scoring.core.outputs import RankRange

# Comparing the leaders with everyone keeps the cost linear in the number of entrants.
LEADERS = 200
MOST_CELLS_REDONE = 2_000_000


def rank_ranges(comparisons: Comparisons, scores: Floats, ranks: Ints) -> dict[int, RankRange]:
    """Return the range of ranks of each ranked row. `ranks` is 0 for the unranked."""
    field = np.flatnonzero(ranks)
    if not len(field):
        return {}
    leaders = field[np.argsort(ranks[field], kind="stable")[:LEADERS]]
    z = _standard_scores(comparisons.everywhere, scores, leaders)
    if comparisons.everywhere.splits_groups:
        _redo_pair_by_pair(z, comparisons, leaders)
    z = z[:, field]
    # On an adjusted board, a comparison on shared questions can disagree with the fitted order.
    p_leader_ahead = np.where(ranks[leaders, None] < ranks[field], ndtr(z), 1)
    p_leader_behind = np.where(ranks[leaders, None] > ranks[field], ndtr(-z), 1)

    rivals = len(field) - 1
    leaders_ahead = how_many_differ(p_leader_ahead.T, rivals).tolist()
    found: dict[int, RankRange] = {
        row: {"rank_range": None, "contender": ahead == 0}
        for row, ahead in zip(field.tolist(), leaders_ahead, strict=True)
    }
    better_rivals, worse_rivals = how_many_differ(p_leader_behind, rivals), how_many_differ(p_leader_ahead, rivals)
    for row, better, worse in zip(leaders.tolist(), better_rivals.tolist(), worse_rivals.tolist(), strict=True):
        found[row] = {"rank_range": [1 + better, len(field) - worse], "contender": better == 0}
    if rivals and found[leaders[0]]["rank_range"] == [1, 1]:
        return {row: each if row == leaders[0] else _without_first(each) for row, each in found.items()}
    return found


def _redo_pair_by_pair(z: Floats, comparisons: Comparisons, leaders: Ints) -> None:
    """Recompute `z` in place on every shared question, for the first leaders.

    Where active periods cut through groups, matrix products can use only the whole groups, and so
    show too little. MOST_CELLS_REDONE limits how many leaders are redone.

    This uses every shared question, for as many of the first leaders as the work allows.
    """
    observations = comparisons.everywhere
    for place, leader in enumerate(leaders[: max(MOST_CELLS_REDONE // len(observations.row), 1)].tolist()):
        rivals = comparisons.moments(leader)
        leader_answered = np.minimum(observations.answered[leader], rivals.groups)
        count = np.minimum(np.maximum(leader_answered, rivals.answered), rivals.effective_groups)
        redone = -standard_scores(rivals.difference, np.maximum(rivals.variance, rivals.variance_between_equals), count)
        z[place] = redone * (np.where(redone < 0, leader_answered, rivals.answered) >= FEWEST_GROUPS)
        z[:, leader] = -z[place, leaders]


def _without_first(found: RankRange) -> RankRange:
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
