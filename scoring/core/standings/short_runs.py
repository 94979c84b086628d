"""How many answers a rank takes on an `adjusted` board.

A score there stretches an entrant's own questions over all of them, and they choose when to stop. So a short lucky run
could lead for good. With N the rule `min_answered` and B the busiest entrant's answered groups, a rank takes

    min(N, B / 2)   of those still playing, whose luck will yet run out
    N               of the rest
"""

import numpy as np

from scoring.core.inputs import Bools, Ints
from scoring.core.standings.active_periods import ActivePeriods

# A board that was stored without the rule takes min(this, B / 2) of everyone.
WITHOUT_THE_RULE = 20


def answers_needed(answered: Ints, competing: Bools, playing: Bools, min_answered: int | None) -> Ints:
    """Return how many more groups each entrant must answer to be ranked."""
    half_the_busiest = (answered[competing].max(initial=0) + 1) // 2
    if min_answered is None:
        return np.maximum(min(WITHOUT_THE_RULE, half_the_busiest) - answered, 0)
    return np.maximum(np.where(playing, min(min_answered, half_the_busiest), min_answered) - answered, 0)


def still_playing(active: ActivePeriods, scored: Bools) -> Bools:
    """Mark the entrants who are active in the last tenth of the scored questions, by opening."""
    openings = np.sort(active.opening[scored])
    return active.end > openings[9 * len(openings) // 10]
