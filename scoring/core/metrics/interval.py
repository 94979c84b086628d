from collections.abc import Sequence

import numpy as np

from scoring.core.inputs import Floats, Question
from scoring.core.metrics.base import Conventions
from scoring.core.metrics.pinball import PinballMetric


class IntervalScore(PinballMetric):
    """The score of the central interval [l, u] at the board's level 1 - a (Gneiting and Raftery, 2007):

        loss = (u - l) + (2 / a) * (the distance of the outcome outside the interval)

    That is 2 / a times the sum of the pinball losses of l and u.
    """

    name = "interval"
    title = "Interval score"

    def sentences(self, conventions: Conventions) -> str:
        return (
            f"The interval score is the width of the {conventions.level * 100:g}% range, plus "
            f"{2 / (1 - conventions.level):.4g} times any distance by which the outcome falls outside it, divided "
            "by the question's scale."
        )

    def level_weights(self, levels: tuple[float, ...], conventions: Conventions) -> Floats:
        ends = interval_columns(levels, conventions.level)
        assert ends is not None
        weights = np.zeros(len(levels))
        weights[list(ends)] = 2 / (1 - conventions.level)
        return weights

    def why_left_out(self, question: Question, conventions: Conventions) -> str:
        if reason := super().why_left_out(question, conventions):
            return reason
        return "" if interval_columns(question.levels, conventions.level) else "level_missing"


def interval_columns(levels: Sequence[float], level: float) -> tuple[int, int] | None:
    """Return the columns of the central interval's ends, or None if `levels` lacks either."""
    columns = {round(tau, 9): column for column, tau in enumerate(levels)}
    low, high = round((1 - level) / 2, 9), round((1 + level) / 2, 9)
    return (columns[low], columns[high]) if low in columns and high in columns else None
