"""The `adjusted` policy: fit loss = entrant + question by weighted least squares.

This is the two-way fixed-effects model. With x_iq entrant i's loss less the baseline's on question q, it minimises

    sum over i, and over each q in i's active period, of w_q (x_iq - e_i - d_q)^2

w is the question's weight, e the entrant's effect and d the question's difficulty. An active period holds every
question that opened from the entrant's first answer to their last. The baseline fills its gaps, where x is then 0:
fitting only what they answered would reward picking easy questions. At the minimum,

    (1)  d_q = the mean of x_iq - e_i over the entrants active at q
    (2)  e_i = the weighted mean of x_iq - d_q over i's active period

Putting (1) into (2) leaves a linear system in e, which conjugate gradients solve (Hestenes and Stiefel, 1952). A period
is a run of consecutive opening times, so every sum is a running sum, and the system's matrix is never built.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scoring.core.inputs import NEVER, NO_OPENING, Bools, Floats, Ints
from scoring.core.rules import RuleError
from scoring.core.standings.grid import Grid, sum_by

RESIDUAL_TOLERANCE = 1e-13
ITERATIONS_PER_ENTRANT = 200

# On a board that was stored without `min_answered`, a rank takes this many answers, or half the
# busiest entrant's if that is fewer.
MIN_ANSWERED_WITHOUT_RULE = 20


@dataclass(frozen=True)
class ActivePeriods:
    """Each entrant's active period: the questions that opened from their first answer to their last.

    `opening` numbers each scored question's opening time, and means nothing for the rest. An
    entrant is active from the opening `first` up to, not including, `end`.
    """

    opening: Ints
    first: Ints
    end: Ints

    @classmethod
    def on(cls, grid: Grid, whole: Grid | None = None) -> "ActivePeriods":
        """Find the active period of each row of the grid.

        Where the grid is a slice of a `whole` board, answers outside the slice set the periods too.
        """
        whole = whole or grid
        times, opening = np.unique(grid.opens_at[grid.scored]), np.zeros(len(grid.scored), dtype=np.int64)
        opening[grid.scored] = np.searchsorted(times, grid.opens_at[grid.scored])
        earliest, latest = np.full(len(whole.ids), NEVER), np.full(len(whole.ids), NO_OPENING)
        np.minimum.at(earliest, whole.row, whole.opens_at[whole.question])
        np.maximum.at(latest, whole.row, whole.opens_at[whole.question])
        rows = np.searchsorted(whole.ids, grid.ids)
        return cls(opening, np.searchsorted(times, earliest[rows]), np.searchsorted(times, latest[rows], side="right"))

    def questions_of(self, row: int) -> Bools:
        return (self.first[row] <= self.opening) & (self.opening < self.end[row])

    def cohorts(self, chosen: Bools) -> tuple[Ints, Ints, Ints]:
        """Group the entrants into cohorts that share a period, and list what each cohort sees.

        Returns each entrant's cohort, and then two arrays of (cohort, chosen question) pairs.
        """
        size = len(self.opening) + 1
        periods, cohort_of = np.unique(self.first * size + self.end, return_inverse=True)
        in_order = np.flatnonzero(chosen)[np.argsort(self.opening[chosen], kind="stable")]
        starts, ends = np.searchsorted(self.opening[in_order], np.divmod(periods, size))
        seen = [in_order[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        return cohort_of, np.repeat(np.arange(len(periods)), ends - starts), np.concatenate([in_order[:0], *seen])

    def total(self, per_question: np.ndarray) -> Floats:
        """Sum `per_question` over each entrant's period.

        It must be 0 on the questions that are not scored.
        """
        return self.sum_over_period(sum_by(self.opening, per_question, len(self.opening)))

    def coverage(self, grid: Grid) -> Floats:
        """Return sum(w * the share of time covered) / sum(w), over each entrant's period.

        Without gaps it is exactly 1.
        """
        covers_all = grid.total(grid.cells["coverage"] == 1) == self.total(grid.scored)
        return np.where(covers_all, 1, grid.coverage / self.total(grid.weight))

    def sum_over_period(self, per_opening: Floats) -> Floats:
        """Return each entrant's sum over the openings in their period."""
        running = np.concatenate([[0], per_opening.cumsum()])
        return running[self.end] - running[self.first]

    def sum_over_active(self, per_entrant: np.ndarray) -> Floats:
        """Return each opening's sum over the entrants who are active at it."""
        size = len(self.opening) + 1
        joining, leaving = sum_by(self.first, per_entrant, size), sum_by(self.end, per_entrant, size)
        return (joining - leaving).cumsum()[:-1]


def adjusted_scores(grid: Grid, active: ActivePeriods, competing: Bools) -> Floats:
    """Return each entrant's fitted mean over all questions, or NaN if not linked to the largest group.

    Only those who compete shape the fit; the rest are measured against it. On a question at which none of
    them is active, nothing can be fitted, and the baseline stands in for everyone.
    """
    fitted = _largest_group(active, competing)
    if not fitted.any():
        return np.full(len(grid.ids), np.nan)
    openings, opening_of_cell = len(active.opening), active.opening[grid.question]
    active_count = active.sum_over_active(fitted)
    anyone_active = active_count > 0
    one_over_count = np.divide(1, active_count, out=np.zeros(openings), where=anyone_active)
    opening_weight = sum_by(active.opening, grid.weight, openings) * anyone_active
    period_weight = active.sum_over_period(opening_weight)

    # Sums of w x: each entrant's own, and at each opening the mean of the active entrants'.
    weighted_excess = grid.weight[grid.question] * grid.excess * anyone_active[opening_of_cell]
    own_excess = grid.total(weighted_excess)
    mean_excess = sum_by(opening_of_cell, weighted_excess * fitted[grid.row], openings) * one_over_count

    def weighted_difficulty(effects: Floats) -> Floats:
        """Apply equation (1), giving the sum of w d at each opening."""
        return mean_excess - opening_weight * active.sum_over_active(effects * fitted) * one_over_count

    def left_side(effects: Floats) -> Floats:
        """Return the terms of equation (2) that hold e, times the period's weight."""
        mean_effects = active.sum_over_period(mean_excess - weighted_difficulty(effects))
        # A constant added to every e and taken from every d changes no fitted loss. This term settles it.
        anchor = effects[fitted].mean()
        return np.where(fitted, period_weight * effects - mean_effects + anchor, effects)

    right_side = (own_excess - active.sum_over_period(mean_excess)) * fitted
    rough_diagonal = np.where(fitted & (period_weight > 0), period_weight, 1)
    difficulty = weighted_difficulty(_solve(left_side, right_side, rough_diagonal))
    # Equation (2) once more, now for those outside the fit as well.
    unexplained = own_excess - active.sum_over_period(difficulty)
    effects = np.divide(unexplained, period_weight, out=np.full(len(grid.ids), np.nan), where=period_weight > 0)
    return grid.baseline_score + difficulty.sum() + effects * opening_weight.sum()


def _solve(left_side: Callable[[Floats], Floats], right_side: Floats, diagonal: Floats) -> Floats:
    """Solve the linear system by conjugate gradients.

    Dividing by the diagonal (Jacobi's preconditioner) keeps it quick where periods differ much in
    weight.
    """
    # Imported here because it is slow to load, and few boards need it.
    from scipy.sparse.linalg import LinearOperator, cg

    size = len(right_side)
    matrix = LinearOperator((size, size), left_side, dtype=float)
    preconditioner = LinearOperator((size, size), lambda residual: residual / diagonal, dtype=float)
    most_iterations = int(ITERATIONS_PER_ENTRANT * size)
    solution, failure = cg(matrix, right_side, rtol=RESIDUAL_TOLERANCE, maxiter=most_iterations, M=preconditioner)
    if failure:
        raise RuleError("missing", "The adjusted fit did not converge. Use less extreme weights, or another policy.")
    return solution


def _largest_group(active: ActivePeriods, competing: Bools) -> Bools:
    """Mark the largest group of competing entrants who are linked by shared questions.

    A group ends where a period begins after all earlier ones are over.
    """
    rows = np.flatnonzero(competing)
    rows = rows[np.argsort(active.first[rows], kind="stable")]
    latest_end_so_far = np.maximum.accumulate(active.end[rows])
    starts_group = active.first[rows][1:] >= latest_end_so_far[:-1]
    group = np.zeros(len(rows), dtype=int)
    group[1:] = starts_group.cumsum()
    largest = np.zeros(len(competing), dtype=bool)
    largest[rows[group == np.bincount(group, minlength=1).argmax()]] = True
    return largest


def scores_against_price(grid: Grid, active: ActivePeriods, reference: int) -> Floats:
    """Return adjusted scores where the reference has a price on every question.

    With r_q the reference's loss on question q, w_q the weight and A_i entrant i's active period,

        score_i = sum over all q of w_q r_q  +  sum over q in A_i of w_q (loss_iq - r_q) / sum over q in A_i of w_q

    This is the module's fit with d_q known: the reference's loss is the question's difficulty.
    Fitting d_q to the entrants would make a newcomer who only copies the price look better or
    worse than it, by how the rest of the field did before they came.

    `reference` is a row of the grid. The baseline fills an entrant's gaps, where their excess is 0.
    """
    is_price = grid.row == reference
    price_excess = sum_by(grid.question[is_price], grid.excess[is_price], len(grid.weight))
    on_answered = grid.weighted_total(grid.excess - price_excess[grid.question])
    in_gaps = active.total(grid.weight * price_excess) - grid.weighted_total(price_excess[grid.question])
    # Without gaps that is rounding error, which would keep a copy of the price from tying with it.
    has_gaps = grid.total() < active.total(grid.scored)
    return grid.score[reference] + (on_answered - np.where(has_gaps, in_gaps, 0)) / active.total(grid.weight)


def answers_needed(answered: Ints, competing: Bools, playing: Bools, min_answered: int | None) -> Ints:
    """Return how many more groups each entrant must answer to be ranked.

    An adjusted score stretches an entrant's own questions over all of them, and they choose when
    to stop. So a short lucky run could lead for good. With N the rule `min_answered` and B the
    busiest entrant's answered groups, a rank takes

        min(N, B / 2)   of those still playing, whose luck will yet run out
        N               of the rest
    """
    half_the_busiest = (answered[competing].max(initial=0) + 1) // 2
    if min_answered is None:
        return np.maximum(min(MIN_ANSWERED_WITHOUT_RULE, half_the_busiest) - answered, 0)
    return np.maximum(np.where(playing, min(min_answered, half_the_busiest), min_answered) - answered, 0)


def still_playing(active: ActivePeriods, scored: Bools) -> Bools:
    """Mark the entrants who are active in the last tenth of the scored questions, by opening."""
    openings = np.sort(active.opening[scored])
    return active.end > openings[9 * len(openings) // 10]
