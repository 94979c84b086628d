"""Metaculus's numeric, discrete and date questions, as ordered ones.

A forecast there is the cumulative probability at N + 1 points, from the lower bound to the upper. The points
are our edges, except for a closed bound, which has nothing beyond it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby

import numpy as np

from markets.domain.moments import MICROSECOND, iso
from markets.domain.numbers import number_text
from markets.domain.types.ordered import HIGHEST, LOWEST

BEYOND_BOUNDS = {"below_lower_bound": LOWEST, "above_upper_bound": HIGHEST}
DAY = timedelta(days=1)
# Digits kept, counting from the first digit of the narrowest step. Past that, a point is floating-point noise.
DIGITS_OF_A_STEP = 9
PROBABILITY_DIGITS = 12
SMALLEST_NUDGE = 1e-15


@dataclass(frozen=True)
class Grid:
    """The points of a numeric, discrete or date question, which is read as an ordered one.

    A forecast is the cumulative probability at N + 1 points, from the lower bound to the upper. The
    points are our edges, except for a closed bound, which has nothing beyond it.
    """

    points: Sequence[float] | Sequence[datetime]
    open_below: bool
    open_above: bool

    @property
    def edges(self) -> list[str]:
        return [_point_text(point) for point in self.points[self._at_edges]]

    @property
    def _at_edges(self) -> slice:
        return slice(0 if self.open_below else 1, None if self.open_above else -1)

    def probabilities(self, cumulative: Sequence[float]) -> list[float]:
        """Convert cumulative probabilities F to a probability for each option.

        P(option k) = F(edge k) - F(edge k - 1), with F = 0 below the first edge and 1 above the
        last.
        """
        if len(cumulative) != len(self.points):
            raise ValueError(f"it has {len(cumulative)} values, and the question has {len(self.points)} points")
        differences = np.diff([0, *cumulative[self._at_edges], 1])
        # Adding 0 turns the -0.0 that rounding can leave into 0.0.
        return (differences.round(PROBABILITY_DIGITS) + 0).tolist()

    def outcome(self, resolution: str) -> str:
        """Convert a resolution to an outcome.

        Metaculus counts the lower bound itself as within range, where we put a value on an edge
        below it. So an outcome exactly on an open lower bound moves up by a hair, into the option
        that forecasters meant.
        """
        if resolution in BEYOND_BOUNDS:
            return BEYOND_BOUNDS[resolution]
        lower_bound = self.points[0]
        try:
            value = _instant(resolution) if isinstance(lower_bound, datetime) else float(resolution)
        except ValueError:
            return resolution
        return _point_text(_just_above(value) if self.open_below and value == lower_bound else value)


def _number_points(listed: Sequence[float], count: int) -> list[float]:
    """Return a question's `count` points, rounded.

    The export lists 201 points, linear or logarithmic, even for a discrete question, which has
    `count` even ones.
    """
    points = np.array(listed, dtype=float) if count == len(listed) else np.linspace(listed[0], listed[-1], count)
    steps = np.diff(points)
    if not len(steps) or not np.isfinite(points).all() or steps.min() <= 0:
        raise ValueError("its points do not rise")
    # Otherwise an outcome of 0.3 would fall above an edge at 0.29999999999999993.
    decimals = DIGITS_OF_A_STEP - math.floor(math.log10(steps.min()))
    return [round(point, decimals) + 0 for point in points.tolist()]


def _date_points(listed: Sequence[str]) -> list[datetime]:
    """Estimate a date question's points, of which the export keeps only the day, in UTC.

    If even steps from midnight to midnight fall on those days, they are the points. Otherwise, each
    day's points are spread evenly over it, which leaves them less than a day from the true ones.
    """
    days = list(map(_instant, listed))
    span, steps = days[-1] - days[0], len(days) - 1
    if span:
        even = [days[0] + span * step / steps for step in range(steps + 1)]
        if all(day <= point <= day + DAY for day, point in zip(days, even, strict=True)):
            return even
    spread: list[datetime] = []
    for day, same_day in groupby(days):
        count = len(list(same_day))
        spread.extend(day + DAY * (place + 0.5) / count for place in range(count))
    return spread


def _instant(text: str) -> datetime:
    written = datetime.fromisoformat(text)
    return written if written.tzinfo else written.replace(tzinfo=UTC)


def _just_above(value: float | datetime) -> float | datetime:
    if isinstance(value, datetime):
        return value + MICROSECOND
    return value + max(math.ulp(value), SMALLEST_NUDGE)


def _point_text(value: float | datetime) -> str:
    return iso(value) if isinstance(value, datetime) else number_text(value)
