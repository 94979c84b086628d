"""A board's claims: who is proven to beat the baseline, and whether the lead is real.

A claim rests on the questions of the season's `Basis`. It is made only if the board's descriptions, which rest on all
scored questions, point the same way, so that no page contradicts another.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scoring.core.claims.evidence import Evidence, sides_in_field, sides_in_pairs
from scoring.core.claims.intervals import estimate_differences, infinite_estimate
from scoring.core.claims.moments import FEWEST_GROUPS, NEGLIGIBLE, Moments
from scoring.core.claims.observations import Observations
from scoring.core.claims.season import Basis
from scoring.core.figures import number
from scoring.core.inputs import CROWD, Bools, Floats, Ints
from scoring.core.outputs import Estimate, Lead, Verdict
from scoring.core.standings.adjusted import ActivePeriods
from scoring.core.standings.grid import Grid


class Comparisons:
    """The paired comparisons between the rows of one grid."""

    def __init__(self, grid: Grid, group_of: Ints, active: ActivePeriods | None, numeric: bool) -> None:
        self._grid, self._group_of, self._active, self._numeric = grid, group_of, active, numeric
        self.everywhere = Observations(grid, group_of, grid.scored, active, numeric)
        self._moments_everywhere: dict[int | None, Moments] = {}

    def moments(self, opponent: int | None, chosen: Bools | None = None) -> Moments:
        """Compare every row with the `opponent` row on the `chosen` questions.

        The defaults are the baseline and all questions. An adjusted board compares only within both
        active periods: outside the opponent's, the baseline would pass for them.
        """
        chosen = self._grid.scored if chosen is None else chosen & self._grid.scored
        if self._active is not None and opponent is not None:
            chosen = chosen & self._active.questions_of(opponent)
        if not np.array_equal(chosen, self._grid.scored):
            return Observations(self._grid, self._group_of, chosen, self._active, self._numeric).against(opponent)
        if opponent not in self._moments_everywhere:
            self._moments_everywhere[opponent] = self.everywhere.against(opponent)
        return self._moments_everywhere[opponent]

    def estimates(self, reference: int | None) -> list[Estimate]:
        """Return each row's difference from the reference, or else the baseline, with its interval."""
        scores = self._grid.score.tolist()
        opponent = self._grid.baseline_score if reference is None else scores[reference]
        return [
            infinite_estimate(score, opponent) if math.isinf(score) or math.isinf(opponent) else estimate
            for score, estimate in zip(scores, estimate_differences(self.moments(reference)), strict=True)
        ]

    def verdicts(
        self, basis: Basis, reference: int | None, estimates: Sequence[Estimate], gaps: Floats | None
    ) -> list[Verdict]:
        """Judge each row against the reference, or else the baseline.

        The crowd faces the field's test, but does not sway it. `gaps` are the scores less the
        baseline's, where those rest on the same time as this grid.
        """
        evidence = self._evidence(self.moments(reference, basis.counted), reference, basis.counted)
        is_crowd = self._grid.ids == CROWD
        judged = np.arange(len(is_crowd)) != reference
        sides = np.zeros(len(is_crowd), dtype=np.int64)
        for family in (judged, judged & ~is_crowd):
            sides[family] = sides_in_field(Evidence(*(each[family] for each in evidence)), basis.season.method)
        if gaps is not None:
            # On an adjusted board, the fitted score can lie on the other side of the baseline's.
            sides *= np.sign(gaps) == sides
        return list(map(verdict, sides.tolist(), evidence.has_enough.tolist(), estimates))

    def lead(self, basis: Basis, ranks: Ints, leader: int, leaders_range: list[int] | None) -> Lead:
        """Judge whether the lead is real.

        It is if the leader beats every ranked rival, each at the level of one pair.

        No correction for the number of rivals is needed, since every one of them must be beaten (Berger, 1982), nor
        for having picked the leader by their score (Hung and Fithian, 2019).
        """
        rivals = (ranks > 0) & (np.arange(len(ranks)) != leader)
        chosen = basis.counted if self._active is None else basis.counted & self._active.questions_of(leader)
        own_questions = self._grid.question[self._grid.row == leader]
        answered = len(np.unique(self._group_of[own_questions[chosen[own_questions]]]))
        if answered < FEWEST_GROUPS or not rivals.any():
            return "too_few"
        if leaders_range != [1, 1]:
            return "unclear"
        moments = self.moments(leader, chosen)
        # Where a rival skipped, the leader's answers still differ from the baseline that stands in.
        moments = replace(moments, answered=np.minimum(np.maximum(moments.answered, answered), moments.groups))
        sides = sides_in_pairs(self._evidence(moments, leader, chosen), basis.season.method)
        return "real" if (sides[rivals] == +1).all() else "unclear"

    def _evidence(self, moments: Moments, opponent: int | None, chosen: Bools) -> Evidence:
        chosen = chosen & self._grid.scored
        is_infinite = self._grid.is_infinite_on(chosen)
        baseline_is_infinite = bool(np.isinf(self._grid.baseline[chosen]).any())
        opponent_is_infinite = baseline_is_infinite if opponent is None else bool(is_infinite[opponent])
        return Evidence.of(moments).override_infinities(is_infinite, opponent_is_infinite)


def verdict(side: int, has_enough: bool, estimate: Estimate) -> Verdict:
    if not has_enough:
        return "too_few"
    if not side or side != side_of(estimate):
        return "unclear"
    return "better" if side < 0 else "worse"


def side_of(estimate: Estimate) -> int:
    """Return the side of 0 on which the whole interval, or an infinite difference, lies."""
    difference = number(estimate["difference"])
    low, high = (difference, difference) if np.isinf(difference) else estimate["interval"] or (0, 0)
    return (low > NEGLIGIBLE) - (high < -NEGLIGIBLE)
