"""The `adjusted` policy where the reference has a price on every question: its loss is that question's difficulty.

With r_q the reference's loss on question q, w_q the weight and A_i entrant i's active period,

    score_i = sum over all q of w_q r_q  +  sum over q in A_i of w_q (loss_iq - r_q) / sum over q in A_i of w_q

This is the fit of `adjusted` with d_q known. Fitting d_q to the entrants would make a newcomer who only copies the
price look better or worse than it, by how the rest of the field did before they came.
"""

import numpy as np

from scoring.core.inputs import Floats
from scoring.core.standings.active_periods import ActivePeriods
from scoring.core.standings.grid import Grid, sum_by


def scores_against_price(grid: Grid, active: ActivePeriods, reference: int) -> Floats:
    """Return adjusted scores where the reference has a price on every question."""
    is_price = grid.row == reference
    price_excess = sum_by(grid.question[is_price], grid.excess[is_price], len(grid.weight))
    on_answered = grid.weighted_total(grid.excess - price_excess[grid.question])
    in_gaps = active.total(grid.weight * price_excess) - grid.weighted_total(price_excess[grid.question])
    # Without gaps that is rounding error, which would keep a copy of the price from tying with it.
    has_gaps = grid.total() < active.total(grid.scored)
    return grid.score[reference] + (on_answered - np.where(has_gaps, in_gaps, 0)) / active.total(grid.weight)
