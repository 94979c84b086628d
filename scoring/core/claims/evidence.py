"""The tests that turn a paired difference into a claim across the field and the season.

In every array the last axis runs over the comparisons of one family. A *side* is -1 for a lower loss, +1 for a higher
one, and 0 for neither.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from scoring.core.claims.intervals import ALPHA, Z
from scoring.core.claims.moments import FEWEST_GROUPS, NEGLIGIBLE, Moments
from scoring.core.inputs import Bools, Floats, Ints
from scoring.core.outputs import Method

# The cap on z: beyond any threshold, and small enough for exp(z^2 / 2).
LARGEST_Z = 30.0
# The running test is sharpest for a mean difference of about 1 / sqrt(this) standard deviations.
MIXTURE_GROUPS = 20
FALSE_SHARE = 0.10
# The level of a whole family. 1/E is under 0.10 at some time with a chance of at most 10%, however long the season
# (Ville, 1939). In a season of 200 groups, the chance is under 5%.
LEVEL: dict[Method, float] = {"finished": 0.05, "running": 0.10}


class Evidence(NamedTuple):
    """The strength of each comparison, as a normal score.

    `z` is standard normal if the two sides are equals. It is 0 where no claim could be made.
    """

    z: Floats
    observations: Floats
    has_enough: Bools

    @classmethod
    def of(cls, moments: Moments) -> "Evidence":
        """Compute each comparison's z from its moments.

        With the symbols of `moments`,

            t = sum(a) / sqrt(the larger of V and the variance between equals)

        The interval uses a third variance, V + s d - c d^2, which at a true total of 0 has d = -sum(a). Unless the test
        passes at 95% with that one too, z is 0, so that no claim goes beyond the interval. A numeric outcome has no one
        "other way" to give the variance between equals, so there the third variance sets z itself.
        """
        distance, observations = -moments.difference, moments.observations
        variance = np.maximum(moments.variance, moments.variance_between_equals)
        growth = moments.variance_slope(np.sign(distance)) * distance - moments.variance_curvature * distance**2
        cautious_z = standard_scores(moments.difference, np.maximum(variance, moments.variance + growth), observations)
        z = cautious_z if moments.numeric else standard_scores(moments.difference, variance, observations)
        has_enough = moments.answered >= FEWEST_GROUPS
        return cls(np.where(has_enough & (np.abs(cautious_z) > Z), z, 0), observations, has_enough)

    def override_infinities(self, is_infinite: Bools, opponent_is_infinite: bool) -> "Evidence":
        """Return the evidence with z overridden wherever either side has an infinite loss.

        One infinite loss proves an infinite expected loss. Two prove nothing between them.
        """
        side = is_infinite.astype(int) - opponent_is_infinite
        z = np.where(is_infinite | opponent_is_infinite, side * LARGEST_Z, self.z)
        return self._replace(z=z * self.has_enough)

    def p_values(self, side: int, method: Method) -> Floats:
        """Return one-sided p-values, which are 1 wherever z is not on that side.

        The finished method uses the normal tail. The running method uses 1/E, which stays valid however often it is
        read. E is the likelihood ratio against equals, averaged over a half-normal size of effect (Robbins, 1970):

            k = groups / MIXTURE_GROUPS      u = z sqrt(k / (1 + k))      E = 2 Phi(u) exp(u^2 / 2) / sqrt(1 + k)
        """
        p, is_on_side = np.ones(self.z.shape), side * self.z > 0
        z = side * self.z[is_on_side]
        if method == "finished":
            p[is_on_side] = ndtr(-z)
        else:
            k = self.observations[is_on_side] / MIXTURE_GROUPS
            u = z * np.sqrt(k / (1 + k))
            e_value = 2 * ndtr(u) * np.exp(u**2 / 2) / np.sqrt(1 + k)
            p[is_on_side] = 1 / e_value
        return p


def standard_scores(difference: Floats, variance: Floats, observations: Floats) -> Floats:
    """Return the normal score with the same tail as t = difference / sqrt(variance).

    By Wallace's (1959) formula, with v degrees of freedom,

        z = (8v + 1) / (8v + 3) * sqrt(v log(1 + t^2 / v))

    From 20 observations, it is good to 0.005 for t up to 6, and many times quicker than the
    t distribution itself.
    """
    v = np.maximum(observations - 1, 1)
    t_squared = difference**2 / np.maximum(variance, (NEGLIGIBLE * difference) ** 2 + NEGLIGIBLE**4)
    size = (8 * v + 1) / (8 * v + 3) * np.sqrt(v * np.log1p(t_squared / v))
    return np.where(np.abs(difference) > NEGLIGIBLE, np.sign(difference) * np.minimum(size, LARGEST_Z), 0)


def sides_in_field(evidence: Evidence, method: Method) -> Ints:
    """Return the side on which each entrant is proven to lie, against their common opponent.

    Benjamini and Hochberg's (1995) procedure keeps the share of false claims to FALSE_SHARE. It runs only if Simes's
    (1986) test finds that anyone at all differs. So where nobody does, the chance of any claim is the family's level.
    """
    size = np.maximum(evidence.has_enough.sum(axis=-1, keepdims=True), 1)
    sides = np.zeros(evidence.z.shape, dtype=np.int64)
    for side in (-1, +1):
        p = evidence.p_values(side, method)
        rising = np.sort(p, axis=-1)
        # The k-th smallest of n is weighed as p n / k.
        weighed = rising * size / np.minimum(np.arange(1, p.shape[-1] + 1), size)
        anyone_differs = (weighed <= LEVEL[method]).any(axis=-1, keepdims=True)
        largest_passing = np.where(weighed <= FALSE_SHARE, rising, -1).max(axis=-1, keepdims=True, initial=-1)
        sides[anyone_differs & (p <= largest_passing)] = side
    return sides


def sides_in_pairs(evidence: Evidence, method: Method) -> Ints:
    """Return the proven side of each comparison, tested alone.

    Either of a pair could have been named the winner, so each side gets half the level.
    """
    level = LEVEL[method] / 2
    return (evidence.p_values(+1, method) <= level).astype(np.int64) - (evidence.p_values(-1, method) <= level)


def count_differing(p: Floats, size: int) -> Ints:
    """Return a lower bound, at confidence 1 - ALPHA / 2, on how many of `size` comparisons differ.

    `p` may leave out those whose p-value is 1. This steps down as Holm's procedure does, but with Simes's test at each
    step, and so finds at least as many (Goeman and Solari, 2011). With m already found, one more is found if, for some
    r > m, the r-th smallest p <= (r - m) a / (size - m), where a = ALPHA / 2. That is m <= (r a - size p) / (a - p).
    """
    level = ALPHA / 2
    rising, r = np.sort(p, axis=-1), np.arange(1, p.shape[-1] + 1)
    last_step = np.floor((r * level - size * rising) / np.maximum(level - rising, NEGLIGIBLE))
    found = np.where(rising < level, np.minimum(last_step + 1, r), 0)
    return found.max(axis=-1, initial=0).astype(np.int64)
