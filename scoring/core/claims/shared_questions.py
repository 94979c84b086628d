"""Comparisons on only the questions that both of a pair answered.

A score lets the baseline stand in for gaps, but files often hold people who were never asked some questions. So a
leader may be first only by having answered more.
"""

import numpy as np

from scoring.core.claims.evidence import Evidence, sides_in_field, sides_in_pairs
from scoring.core.claims.intervals import judge
from scoring.core.claims.moments import NEGLIGIBLE, Groups, Moments
from scoring.core.claims.season import Basis
from scoring.core.claims.verdicts import side_of
from scoring.core.inputs import Bools, Ints
from scoring.core.standings.grid import Grid, numbered, sum_by


def paired_moments(pair: Ints, group: Ints, per_question: Groups, pairs: int, numeric: bool) -> Moments:
    """Sum each pair's questions by group, and return their moments.

    The first three arguments have one item for each pair and shared question.
    """
    size = int(group.max(initial=0)) + 1
    keys, merged = numbered(pair * size + group)
    groups, pair_of_group = Groups(*(sum_by(merged, each) for each in per_question)), keys // size
    answered = np.bincount(pair_of_group, minlength=pairs)
    return Moments(lambda term: sum_by(pair_of_group, term(groups), pairs), answered, numeric)


def rivals_ahead(grid: Grid, basis: Basis, ranks: Ints, numeric: bool) -> Bools:
    """Mark the ranked rows that are proven ahead of a sole leader on their shared questions.

    The proof must hold both in their head to head and across the field. A score lets the baseline
    stand in for gaps, but files often hold people who were never asked some questions. So a leader
    may be first only by having answered more.
    """
    rivals, nobody = ranks > 1, np.zeros(len(ranks), dtype=bool)
    # Where all answered everything, the leader's score already shows that nobody is.
    if (ranks == 1).sum() != 1 or (grid.total()[ranks > 0] == grid.scored.sum()).all():
        return nobody
    leaders_cells, leaders_cell_on = np.flatnonzero((ranks == 1)[grid.row]), np.full(len(grid.scored), -1)
    leaders_cell_on[grid.question[leaders_cells]] = leaders_cells
    beside = leaders_cell_on[grid.question]
    with np.errstate(invalid="ignore"):
        gap = np.where(beside >= 0, grid.loss - grid.loss[beside], 0)
    is_ahead = rivals & (grid.weighted_total(gap) < -NEGLIGIBLE)
    if not is_ahead.any():
        return nobody

    def moments(chosen: Bools) -> Moments:
        cells = np.flatnonzero(is_ahead[grid.row] & (beside >= 0) & chosen[grid.question])
        question, counterfactual = grid.question[cells], grid.cells["counterfactual"]
        weight = grid.weight[question]
        other_way = counterfactual[cells] - counterfactual[beside[cells]]
        per_question = Groups(weight * gap[cells], weight * other_way, weight)
        return paired_moments(grid.row[cells], basis.group[question], per_question, len(ranks), numeric)

    evidence, method = Evidence.of(moments(basis.counted))._replace(has_enough=rivals), basis.season.method
    is_proven = (sides_in_field(evidence, method) < 0) & (sides_in_pairs(evidence, method) < 0)
    if not is_proven.any():
        return nobody
    return is_proven & np.array([side_of(estimate) < 0 for estimate in judge(moments(grid.scored))])
