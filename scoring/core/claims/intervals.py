"""The 95% interval for a paired difference in loss.

It describes one entrant at one look, and is not a claim.
"""

import math

import numpy as np
from scipy.special import stdtrit

from scoring.core.claims.moments import Moments
from scoring.core.figures import figure
from scoring.core.inputs import Floats
from scoring.core.outputs import Estimate

ALPHA = 0.05
# The normal quantile at 1 - ALPHA / 2.
Z = 1.959963984540054


def estimate_differences(moments: Moments) -> list[Estimate]:
    """Return each comparison's mean difference and its interval, with the symbols of `moments`.

    A t interval has its ends at the distance d from the estimate where d^2 = t^2 V. As in Wilson's (1927) interval
    for a proportion, we use the variance that would hold if the truth lay at that end:

        d^2 = t^2 V + z^2 (s d - c d^2)

    The extension to losses is this project's own, and rests on the simulations in benchmarks/intervals.py.
    """
    t = stdtrit(np.maximum(moments.observations - 1, 1), 1 - ALPHA / 2)
    low = moments.difference + _distance_to_end(-1, t, moments)
    high = moments.difference + _distance_to_end(+1, t, moments)

    could_be_luck = moments.difference**2 <= t**2 * moments.variance_between_equals
    # On an adjusted board, two sides may have no question in common, and so no difference.
    weight = np.where(moments.weight > 0, moments.weight, np.nan)
    low = np.where(could_be_luck, np.minimum(low, 0), low) / weight
    high = np.where(could_be_luck, np.maximum(high, 0), high) / weight
    mean = moments.difference / weight
    return list(map(_estimate, mean.tolist(), low.tolist(), high.tolist(), moments.answered.tolist()))


def infinite_estimate(score: float, opponents_score: float) -> Estimate:
    """Return the difference with no interval, since an infinite loss has no variance."""
    return {"difference": figure(score - opponents_score), "interval": None}


def _distance_to_end(side: int, t: Floats, moments: Moments) -> Floats:
    """Return the lower (-1) or upper (+1) root of (1 + z^2 c) d^2 - z^2 s d - t^2 V = 0."""
    leading = 1 + Z**2 * moments.variance_curvature
    shift = Z**2 * moments.variance_slope(side) / 2
    return (shift + side * np.sqrt(shift**2 + leading * t**2 * moments.variance)) / leading


def _estimate(difference: float, low: float, high: float, answered: int) -> Estimate:
    has_interval = answered > 1 and math.isfinite(low) and math.isfinite(high)
    return {"difference": figure(difference), "interval": [low, high] if has_interval else None}
