"""How much of the spread between entrants would show again on as many new questions."""

import numpy as np

from scoring.core.claims.moments import FEWEST_GROUPS, NEGLIGIBLE
from scoring.core.claims.observations import Observations
from scoring.core.inputs import Bools
from scoring.core.standings.adjusted import ActivePeriods

FEWEST_ENTRANTS = 10


def repeatable(observations: Observations, ranked: Bools, active: ActivePeriods | None) -> float | None:
    """Return the share of the spread in scores that would show again on as many new questions.

    It is the reliability of classical test theory: 1 - (mean sampling variance of a score) /
    (variance of the scores).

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
