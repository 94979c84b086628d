"""The pinball loss, from which every metric for quantiles is built."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from scoring.core.inputs import Floats
from scoring.core.metrics.base import Cases, Conventions, Metric
from scoring.core.metrics.transforms import TRANSFORMS


class Split(NamedTuple):
    """The three parts that add up to a loss on quantiles."""

    spread: Floats
    overprediction: Floats
    underprediction: Floats


class PinballMetric(Metric):
    """A weighted sum of pinball losses (Koenker and Bassett, 1978), divided by the question's scale s:

        loss = sum over levels tau of w_tau * (1[q_tau > y] - tau) * (q_tau - y) / s

    q_tau is the stated quantile, y is the outcome, both after the board's transform,
    and 1[...] is 1 if it holds and 0 if not.
    """

    takes_quantiles = True

    @abstractmethod
    def level_weights(self, levels: tuple[float, ...], conventions: Conventions) -> Floats:
        """Return the weight w of each quantile level."""

    def loss(self, cases: Cases, conventions: Conventions) -> Floats:
        return self._weighted_pinball(_errors(cases, conventions), cases, conventions)

    def split(self, cases: Cases, conventions: Conventions) -> Split:
        """Split each loss into spread, overprediction and underprediction.

        The spread is the least that the forecast could have lost. The rest is for being too high,
        or too low.

        For levels in symmetric pairs, that is the split of Bracher, Ray, Gneiting and Reich (2021).
        """
        error = _errors(cases, conventions)
        weights = self.level_weights(cases.levels, conventions)
        # As y passes each quantile, the loss's slope in y becomes sum(w * tau) - (the w of the quantiles above y).
        slopes = (weights * cases.levels).sum() - (weights.sum() - weights.cumsum())
        centre_error = error[:, np.argmax(slopes >= -1e-9)]
        spread = self._weighted_pinball(error - centre_error[:, None], cases, conventions)
        rest = np.maximum(self._weighted_pinball(error, cases, conventions) - spread, 0)
        # Inside a range with no median, the two losses differ only by rounding.
        rest[rest < spread * 1e-14] = 0
        return Split(spread, rest * (centre_error > 0), rest * (centre_error < 0))

    def _weighted_pinball(self, error: Floats, cases: Cases, conventions: Conventions) -> Floats:
        pinball = ((error > 0) - np.array(cases.levels)) * error
        return (pinball * self.level_weights(cases.levels, conventions)).sum(axis=1) / cases.scale

    def counterfactual_loss(self, cases: Cases, conventions: Conventions) -> Floats:
        """Return the mean of the losses for outcomes far below every quantile, y - D, and far above, y + D.

        At each level, that is (1/2 - tau) (q_tau - y) + D/2. The last term is everyone's, and is left out.
        """
        error = _errors(cases, conventions)
        slopes = (0.5 - np.array(cases.levels)) * self.level_weights(cases.levels, conventions)
        return (error * slopes).sum(axis=1) / cases.scale


def _errors(cases: Cases, conventions: Conventions) -> Floats:
    """Return q_tau - y, after the board's transform."""
    transform = TRANSFORMS[conventions.transform]
    return transform(cases.forecast) - transform(cases.outcome)[:, None]
