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

import numpy as np

from scoring.core.inputs import Bools, Floats
from scoring.core.rules import RuleError
from scoring.core.standings.active_periods import ActivePeriods
from scoring.core.standings.grid import Grid, sum_by

RESIDUAL_TOLERANCE = 1e-13
ITERATIONS_PER_ENTRANT = 200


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
