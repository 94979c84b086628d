"""The points at which a Metaculus bot states its cumulative probabilities.

A bot works them out for itself, from a range, a count and a zero point. So a question has a grid only if
those points are its edges.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from markets.domain.types.base import Floats

# With fewer, the range is one option at most, and bots refuse guesses that lie far outside the range.
FEWEST_EDGES = 3
# How far an edge may lie from its point, as a share of the narrowest option. Numbers get rounded, and a
# change of the clocks moves the end of a week by an hour, which is 0.6% of it.
NUMBER_SLACK = 0.001
DATE_SLACK = 0.01
SECONDS_IN_CLOCK_CHANGE = 3600


class Grid(NamedTuple):
    range_min: float
    range_max: float
    steps: int
    zero_point: float | None = None

    def points(self) -> Floats:
        """Return the points: evenly spaced or, with a zero point z, at geometric distances from z.

        That is Metaculus's min + (max - min)(r^x - 1)/(r - 1), for even x from 0 to 1,
        with r = (max - z)/(min - z).
        """
        if self.zero_point is None:
            return np.linspace(self.range_min, self.range_max, self.steps + 1)
        distances = np.geomspace(self.range_min - self.zero_point, self.range_max - self.zero_point, self.steps + 1)
        return self.zero_point + distances

    def furthest_from(self, edges: Sequence[float]) -> float:
        return float(np.abs(self.points() - edges).max())


def number_grid(edges: Sequence[float]) -> Grid | None:
    if len(edges) < FEWEST_EDGES:
        return None
    slack = NUMBER_SLACK * np.diff(edges).min()
    for zero_point in (None, *_likely_zero_points(edges)):
        grid = Grid(edges[0], edges[-1], len(edges) - 1, zero_point)
        if grid.furthest_from(edges) <= slack:
            return grid
    return None


def date_grid(instants: Sequence[str]) -> Grid | None:
    """Return the grid that these instants lie on, in seconds since 1970, or None."""
    if len(instants) < FEWEST_EDGES:
        return None
    edges = [datetime.fromisoformat(instant).timestamp() for instant in instants]
    slack = min(DATE_SLACK * np.diff(edges).min(), SECONDS_IN_CLOCK_CHANGE)
    grid = Grid(edges[0], edges[-1], len(edges) - 1)
    return grid if grid.furthest_from(edges) <= slack else None


def _likely_zero_points(edges: Sequence[float]) -> list[float]:
    """Return the zero points that are worth trying for these edges.

    They are 0, and the z for which the low, middle and high edges have
    (middle - z)^2 = (low - z)(high - z).
    """
    half = (len(edges) - 1) // 2
    low, middle, high = edges[0], edges[half], edges[2 * half]
    lower_gap, upper_gap = middle - low, high - middle
    likely = [0.0]
    # Any three edges with a widening gap have such a z, so it takes a fourth to show a pattern.
    if len(edges) > 3 and upper_gap > lower_gap:
        likely.append(low - lower_gap**2 / (upper_gap - lower_gap))
    # Bots take a zero point only below the range.
    return [zero_point for zero_point in likely if zero_point < low]
