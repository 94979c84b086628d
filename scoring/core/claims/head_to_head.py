"""Comparisons on only the questions that both of a pair answered.

They serve a head to head, and the check that a leader is not first just by answering more.
"""

import math

import numpy as np

from scoring.core.claims.evidence import Evidence, sides_in_field, sides_in_pairs
from scoring.core.claims.intervals import estimate_differences, infinite_estimate
from scoring.core.claims.moments import NEGLIGIBLE, Groups, Moments
from scoring.core.claims.season import Basis, questions_counted
from scoring.core.claims.verdicts import side_of, verdict
from scoring.core.figures import figure
from scoring.core.inputs import Bools, Floats, Ints
from scoring.core.outputs import ClaimsBasis, HeadToHead
from scoring.core.per_question.results import Results
from scoring.core.standings.grid import Grid, group_numbers, numbered, sum_by
from scoring.core.standings.ledger import Account, Ledger

MOST_DECIDING_QUESTIONS = 10


def head_to_head(
    ledger: Ledger, first: int | None, second: int | None, claims: ClaimsBasis | None, results: Results | None = None
) -> HeadToHead:
    """Compare two entrants, where None is the baseline.

    Comparing with the crowd needs everyone's `results`.

    A negative difference, and `better`, favour the first. A board that makes no claims gives no verdict.
    """
    covered_only = ledger.reference is not None and ledger.reference in (first, second)
    if covered_only or results is not None:
        parts = ledger.questions, ledger.forecasts, ledger.rules, ledger.reference
        ledger = Ledger(*parts, covered_only, ledger.tags, results)
    one, other = ledger.account(first), ledger.account(second)
    answered = [account.coverage > 0 for who, account in ((first, one), (second, other)) if who is not None]
    shared = np.flatnonzero(np.logical_and.reduce([ledger.within, *answered]))
    if not len(shared):
        return {
            "overlap": 0,
            "scores": None,
            "baseline_score": None,
            "difference": None,
            "interval": None,
            "verdict": "not_comparable",
            "claimed_on": 0,
            "deciding": [],
        }
    shares = ledger.shares(shared)
    scores = [float(shares @ account.loss[shared]) for account in (one, other)]
    [estimate] = estimate_differences(_moments(ledger, one, other, shared))
    if any(map(math.isinf, scores)):
        estimate = infinite_estimate(*scores)

    claimed, said = shared[:0], None
    if claims:
        claimed = shared[questions_counted(claims, ledger.questions)[shared]]
        is_infinite = np.array([np.isinf(one.loss[claimed]).any()])
        evidence = Evidence.of(_moments(ledger, one, other, claimed))
        evidence = evidence.override_infinities(is_infinite, bool(np.isinf(other.loss[claimed]).any()))
        said = verdict(int(sides_in_pairs(evidence, claims["method"])[0]), bool(evidence.has_enough[0]), estimate)

    with np.errstate(invalid="ignore"):
        gaps = shares * (one.loss - other.loss)[shared]
    return {
        "overlap": len(shared),
        "scores": list(map(figure, scores)),
        "baseline_score": figure(float(shares @ ledger.baseline[shared])),
        **estimate,
        "verdict": said,
        "claimed_on": len(claimed),
        "deciding": [
            {
                "question": ledger.questions[shared[row]].key,
                "losses": [figure(account.loss[shared[row]]) for account in (one, other)],
                "contribution": figure(gaps[row]),
            }
            for row in np.argsort(-np.abs(gaps), kind="stable")[:MOST_DECIDING_QUESTIONS]
            if abs(gaps[row]) > 0
        ],
    }


def _moments(ledger: Ledger, one: Account, other: Account, positions: Ints) -> Moments:
    shares = ledger.shares(positions)
    group = group_numbers(ledger.questions)[positions]

    def weighted_gaps(ones: Floats, others: Floats) -> Floats:
        """Return the weighted differences in loss, with 0 for those that are not finite.

        An infinite loss has no variance, and is judged separately.
        """
        with np.errstate(invalid="ignore"):
            gaps = (ones - others)[positions]
        return shares * np.where(np.isfinite(gaps), gaps, 0)

    gaps = Groups(weighted_gaps(one.loss, other.loss), weighted_gaps(one.counterfactual, other.counterfactual), shares)
    return paired_moments(np.zeros_like(group), group, gaps, 1, ledger.rules.numeric)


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
    return is_proven & np.array([side_of(estimate) < 0 for estimate in estimate_differences(moments(grid.scored))])
