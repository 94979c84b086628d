"""The comparison of two entrants on only the questions that both answered."""

import math

import numpy as np

from scoring.core.claims.evidence import Evidence, sides_in_pairs
from scoring.core.claims.intervals import infinite_estimate, judge
from scoring.core.claims.moments import Groups, Moments
from scoring.core.claims.season import counted_under
from scoring.core.claims.shared_questions import paired_moments
from scoring.core.claims.verdicts import verdict
from scoring.core.figures import figure
from scoring.core.inputs import Floats, Ints
from scoring.core.outputs import ClaimsBasis, HeadToHead
from scoring.core.per_question.results import Results
from scoring.core.standings.grid import group_numbers
from scoring.core.standings.ledger import Account, Ledger

DECIDING = 10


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
    [estimate] = judge(_moments(ledger, one, other, shared))
    if any(map(math.isinf, scores)):
        estimate = infinite_estimate(*scores)

    claimed, said = shared[:0], None
    if claims:
        claimed = shared[counted_under(claims, ledger.questions)[shared]]
        is_infinite = np.array([np.isinf(one.loss[claimed]).any()])
        evidence = Evidence.of(_moments(ledger, one, other, claimed))
        evidence = evidence.with_infinities(is_infinite, bool(np.isinf(other.loss[claimed]).any()))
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
            for row in np.argsort(-np.abs(gaps), kind="stable")[:DECIDING]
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
