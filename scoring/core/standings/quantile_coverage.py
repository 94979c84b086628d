"""Calibration for quantiles: did the outcome fall at or below the 25% quantile 25% of the time?"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from markets.domain.log import Log
from scoring.core.claims.moments import effective_size
from scoring.core.inputs import Floats, Question, Records
from scoring.core.outputs import LevelCoverage
from scoring.core.standings.calibration import THIN_BELOW, wilson
from scoring.core.standings.grid import group_numbers, sum_by


def quantile_coverage(
    questions: Sequence[Question], weight: Floats, forecasts: Log, scored: Records
) -> list[LevelCoverage]:
    """Return how often the outcome fell at or below the stated quantile, for each level.

    `scored` are one entrant's scored forecasts. Each is weighted as on the board.
    """
    outcomes, groups = np.array([question.outcome for question in questions], dtype=float), group_numbers(questions)
    # For each level, its column on each question, or -1 where it is not asked for.
    columns: dict[float, np.ndarray] = defaultdict(lambda: np.full(len(questions), -1))
    for position in np.unique(scored["question"]).tolist():
        for column, level in enumerate(questions[position].levels):
            columns[round(level, 9)][position] = column
    found: list[LevelCoverage] = []
    for level, column_of in sorted(columns.items()):
        own = scored.compress(column_of[scored["question"]] >= 0)
        question = own["question"]
        stated = forecasts.values[forecasts.start[own["row"]] + column_of[question]]
        weights = weight[question] * own["share"]
        observed = float(weights[outcomes[question] <= stated].sum() / weights.sum())
        size = float(effective_size(weights.sum(), (sum_by(groups[question], weights) ** 2).sum()))
        count = len(np.unique(question))
        found.append(
            {
                "level": level,
                "count": count,
                "observed": observed,
                "interval": wilson(observed, size),
                "thin": count < THIN_BELOW,
            }
        )
    return found
