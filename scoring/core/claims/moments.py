"""The sums behind every paired comparison. docs/uncertainty.md says it in words.

Each group of questions g is one observation, and brings three numbers:

    a   the weighted difference in loss, as it turned out
    o   the counterfactual: what a would have been had things gone the other way
    w   the group's weight

The estimate is sum(a) / sum(w). Everything else is worked out for the total, sum(a).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from scoring.core.inputs import Floats

FEWEST_GROUPS = 20
# A difference smaller than this is rounding noise.
NEGLIGIBLE = 1e-12
# A variance is what is left of sum(a^2) after a subtraction. Under this share of that sum, it is noise too.
NEGLIGIBLE_VARIANCE = 1e-9


class Groups(NamedTuple):
    """The numbers a, o and w, with one row per group."""

    actual: Floats
    counterfactual: Floats
    weight: Floats

    @property
    def jump(self) -> Floats:
        """The jump j = o - a: how far the total would have moved had this group gone the other way."""
        return self.counterfactual - self.actual


Term = Callable[[Groups], Floats]
# Sums a term over the groups, once for each comparison. So a board need not build an array of entrants by groups.
Total = Callable[[Term], Floats]


@dataclass(frozen=True)
class Moments:
    """The sums over groups that intervals and tests need, computed on first use.

    Each figure has one item per comparison. `answered` counts its groups that have a forecast.
    """

    total: Total
    answered: np.ndarray
    numeric: bool
    # A quicker `total` for terms that read only the weights, if the caller has one.
    total_of_weights: Total | None = None

    @cached_property
    def groups(self) -> Floats:
        return self._sum_of_weight_powers(0)

    @cached_property
    def weight(self) -> Floats:
        return self._sum_of_weight_powers(1)

    @cached_property
    def difference(self) -> Floats:
        return self.total(lambda g: g.actual)

    @cached_property
    def mean(self) -> Floats:
        return ratio(self.difference, self.weight)

    @cached_property
    def observations(self) -> Floats:
        """The effective number of observations.

        Uneven weights count as fewer, and a skipped group as none.
        """
        return np.minimum(self.answered, self.effective_groups)

    @cached_property
    def variance(self) -> Floats:
        return sample_variance(
            squares=self._squares,
            cross=self.total(lambda g: g.actual * g.weight),
            mean=self.mean,
            weight_squares=self._weight_squares,
            effective_groups=self.effective_groups,
        )

    @cached_property
    def variance_between_equals(self) -> Floats:
        """The variance of sum(a) if neither side is better, which is -sum(a o).

        A group gives a with some chance p, and else o. Between equals, p a + (1 - p) o = 0, and so its variance,
        p a^2 + (1 - p) o^2, comes to -a o.
        """
        return -self.total(lambda g: g.actual * g.counterfactual)

    def variance_slope(self, side: int | Floats) -> Floats:
        """Return s, how fast the variance changes as the true total moves up (+1) or down (-1).

        The sample variance cannot see a miss that has not happened yet, such as 0.1% on rare events that stayed
        away. Suppose that each group goes the other way with a further chance k j, in proportion to its jump. The
        total then moves by d = k sum(j^2), and its variance grows by sum(k j (1 - k j) j^2). That is s d - c d^2:

            s = sum(j^3) / sum(j^2)        c = sum(j^4) / sum(j^2)^2

        Skewed differences also have a variance that moves with their mean, by sum((a - mean w)^3) / V. Each side
        takes the slope that gives it more variance.
        """
        return side * np.maximum(side * self._slope_from_jumps, side * self._slope_from_skew)

    @cached_property
    def variance_curvature(self) -> Floats:
        """The c of `variance_slope`.

        It is 0 for a numeric outcome, which can lie any distance away, so that the risk is never
        used up.
        """
        if self.numeric:
            return np.zeros_like(self.difference)
        fourth_powers = self.total(lambda g: np.square(g.jump**2))
        return ratio(ratio(fourth_powers, self._jump_squares), self._jump_squares).clip(0, 1)

    def _sum_of_weight_powers(self, power: int) -> Floats:
        """Return sum(w^power).

        The power is multiplied out, since the last bit of `**` can differ between processors.
        """
        total = self.total_of_weights or self.total
        return total(lambda g: reduce(np.multiply, [g.weight] * power, np.ones_like(g.weight)))

    @cached_property
    def _squares(self) -> Floats:
        return self.total(lambda g: g.actual * g.actual)

    @cached_property
    def _weight_squares(self) -> Floats:
        return self._sum_of_weight_powers(2)

    @cached_property
    def effective_groups(self) -> Floats:
        return effective_size(self.weight, self._weight_squares)

    @cached_property
    def _jump_squares(self) -> Floats:
        return self.total(lambda g: g.jump**2)

    @cached_property
    def _slope_from_jumps(self) -> Floats:
        return ratio(self.total(lambda g: g.jump**2 * g.jump), self._jump_squares)

    @cached_property
    def _slope_from_skew(self) -> Floats:
        mean = self.mean
        # sum((a - mean w)^3), multiplied out.
        third_moment = (
            self.total(lambda g: g.actual * g.actual * g.actual)
            - 3 * mean * self.total(lambda g: g.actual * g.actual * g.weight)
            + 3 * mean**2 * self.total(lambda g: g.actual * g.weight * g.weight)
            - mean**2 * mean * self._sum_of_weight_powers(3)
        )
        has_spread = self.variance > NEGLIGIBLE_VARIANCE * self._squares
        return np.where(has_spread, ratio(third_moment, self.variance), 0)


def effective_size(weight: Floats, weight_squares: Floats) -> Floats:
    """Return how many equally weighted observations would be as precise as these.

    This is n = sum(w)^2 / sum(w^2) (Kish, 1965).
    """
    return weight**2 / np.where(weight_squares > 0, weight_squares, 1)


def sample_variance(
    squares: Floats, cross: Floats, mean: Floats, weight_squares: Floats, effective_groups: Floats
) -> Floats:
    """Return the variance of sum(a), from sum(a^2), sum(a w) and sum(w^2).

    It is V = n / (n - 1) * sum((a - mean w)^2).
    """
    centred_squares = np.maximum(squares - 2 * mean * cross + mean**2 * weight_squares, 0)
    return centred_squares * effective_groups / np.maximum(effective_groups - 1, 0.01)


def ratio(above: Floats, below: Floats) -> Floats:
    """Divide, giving 0 where the denominator is rounding noise."""
    return np.where(below > NEGLIGIBLE**2, above, 0) / np.maximum(below, NEGLIGIBLE**2)
