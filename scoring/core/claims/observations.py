"""A board's cells, summed into one observation for each entrant and group of questions."""

from functools import cached_property

import numpy as np

from scoring.core.claims.moments import FEWEST_GROUPS, NEGLIGIBLE, Groups, Moments, Term
from scoring.core.inputs import Bools, Floats, Ints
from scoring.core.standings.adjusted import ActivePeriods
from scoring.core.standings.grid import Grid, numbered, sum_by

FEWEST_ENTRANTS = 10


class Observations:
    """Each entrant's weighted differences from the baseline, by group of questions.

    Of the `chosen` questions, an entrant is observed on those in their active period, or on all if
    the board has no such periods.

    Entrants with the same period make a *cohort*, and a *slot* is what one cohort sees of one group. `row` (the
    entrant's, in the grid), `slot`, `actual` and `counterfactual` have one item for each slot that an entrant answered.
    Those are the a and o of `moments`, against the baseline. Elsewhere the baseline stands in, so a and o are 0.
    """

    def __init__(self, grid: Grid, group_of: Ints, chosen: Bools, active: ActivePeriods | None, numeric: bool) -> None:
        self.entrants, self.numeric, self._grid = len(grid.ids), numeric, grid
        if active is None:
            self.cohort, self._seen = np.zeros(self.entrants, dtype=np.int64), np.flatnonzero(chosen)
            seen_by = np.zeros(len(self._seen), dtype=np.int64)
        else:
            self.cohort, seen_by, self._seen = active.cohorts(chosen)
        groups = int(group_of.max(initial=0)) + 1
        is_chosen = slice(None) if (chosen | ~grid.scored).all() else chosen[grid.question]
        row, question = grid.row[is_chosen], grid.question[is_chosen]

        seen_keys = seen_by * groups + group_of[self._seen]
        slot_keys, slots = numbered(np.concatenate([seen_keys, self.cohort[row] * groups + group_of[question]]))
        self._slot_of_seen, slot = slots[: len(seen_keys)], slots[len(seen_keys) :]
        self.slot_cohort, self.slot_group = np.divmod(slot_keys, groups)
        self.slot_weight = self._by_slot(grid.weight)
        self.slot_size = self._by_slot(np.ones(len(group_of)))

        self._per_cell = _weighted_differences(grid)
        actual, counterfactual = (per_cell[is_chosen] for per_cell in self._per_cell)
        if len(slot_keys) < len(seen_keys):
            # Some questions share a group, so their cells are added together.
            pairs, merged = numbered(row * len(slot_keys) + slot)
            row, slot = np.divmod(pairs, len(slot_keys))
            actual, counterfactual = sum_by(merged, actual), sum_by(merged, counterfactual)
        self.row, self.slot, self.actual, self.counterfactual = row, slot, actual, counterfactual
        self.answered = np.bincount(row, minlength=self.entrants)

    @property
    def splits_groups(self) -> bool:
        """Whether two cohorts see different amounts of one group."""
        return bool((self.slot_size < self.whole_sizes[self.slot_group]).any())

    @cached_property
    def whole_sizes(self) -> Floats:
        """The size of each group: the most of its questions that any cohort sees."""
        sizes = np.zeros(self.slot_group.max() + 1)
        np.maximum.at(sizes, self.slot_group, self.slot_size)
        return sizes

    def against(self, opponent_row: int | None) -> Moments:
        """Compare every entrant with the one in that row or, given None, with the baseline."""
        return self.against_mean_of(np.arange(self.entrants) == opponent_row)

    def against_mean_of(self, rows: Bools, count: Floats | int = 1) -> Moments:
        """Compare every entrant with the mean of the chosen rows.

        `count` is how many of those rows take part in each question.
        """
        grid = self._grid
        theirs = np.flatnonzero(rows[grid.row])
        question = grid.question[theirs]
        actual, counterfactual = (
            self._by_slot(sum_by(question, per_cell[theirs], len(grid.weight)) / count) for per_cell in self._per_cell
        )
        if_unanswered = Groups(-actual, -counterfactual, self.slot_weight)
        as_answered = Groups(
            self.actual - actual[self.slot],
            self.counterfactual - counterfactual[self.slot],
            self.slot_weight[self.slot],
        )
        skipped_any = self.answered < self._by_cohort(np.ones(len(self.slot_weight)))

        def total(term: Term) -> Floats:
            """Sum a term over the slots that each entrant answered, and then the rest of their cohort's."""
            answered, unanswered = sum_by(self.row, term(as_answered), self.entrants), term(if_unanswered)
            if not (skipped_any.any() and unanswered.any()):
                return answered
            skipped = self._by_cohort(unanswered) - sum_by(self.row, unanswered[self.slot], self.entrants)
            return answered + skipped * skipped_any

        return Moments(total, self.answered, self.numeric, lambda term: self._by_cohort(term(if_unanswered)))

    def _by_slot(self, per_question: Floats) -> Floats:
        return sum_by(self._slot_of_seen, per_question[self._seen], len(self.slot_cohort))

    def _by_cohort(self, per_slot: Floats) -> Floats:
        """Return each entrant's sum over their cohort's slots."""
        return sum_by(self.slot_cohort, per_slot, self.entrants)[self.cohort]


def _weighted_differences(grid: Grid) -> tuple[Floats, Floats]:
    """Return each cell's a and o, which are 0 where a loss is infinite.

    An infinite loss has no variance. Callers judge those entrants without these sums.
    """
    usable = np.isfinite(grid.excess) & np.isfinite(grid.baseline_score)
    weight = grid.weight[grid.question]
    return np.where(usable, grid.excess, 0) * weight, np.where(usable, grid.cells["counterfactual"], 0) * weight


def repeatable(observations: Observations, ranked: Bools, active: ActivePeriods | None) -> float | None:
    """Return the share of the spread in scores that would show again on as many new questions.

    It is the reliability of classical test theory:

        1 - (mean sampling variance of a score) / (variance of the scores)

    Each question's mean over the ranked is subtracted first, since luck that they all share spreads nobody. That
    shrinks a sampling variance by (n - 1) / n, so the variance of the n scores is taken over n to match.
    """
    if ranked.sum() < FEWEST_ENTRANTS or len(np.unique(observations.slot_group)) < FEWEST_GROUPS:
        return None
    count = int(ranked.sum()) if active is None else np.maximum(active.sum_over_active(ranked), 1)[active.opening]
    moments = observations.against_mean_of(ranked, count)
    spread = moments.mean[ranked].var()
    if spread <= NEGLIGIBLE**2:
        return 0.0
    luck = (moments.variance[ranked] / moments.weight[ranked] ** 2).mean()
    return max(float(1 - luck / spread), 0.0)
