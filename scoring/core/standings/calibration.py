"""Calibration: whether things said to be 70% likely happen 70% of the time.

Probabilities get bins and the CORP decomposition. Quantiles get their coverage.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast

import numpy as np

from markets.domain.log import Log
from markets.domain.types import TYPES
from markets.domain.types.base import CalibrationTable, ProbabilityType, QuestionType
from scoring.core.claims.intervals import Z
from scoring.core.claims.moments import effective_size
from scoring.core.inputs import Bools, Floats, Ints, Question, Records
from scoring.core.outputs import Bin, Calibration, Decomposition, LevelCoverage, Tables
from scoring.core.per_question.statements import DECOMPOSED_TABLE, tenths
from scoring.core.standings.grid import group_numbers, sum_by

THIN_BELOW = 20
TABLE_OF: dict[QuestionType, CalibrationTable] = {
    kind: kind.calibration_table for kind in TYPES.values() if isinstance(kind, ProbabilityType)
}
TABLES = tuple(dict.fromkeys(TABLE_OF.values()))


class Calibrator:
    """A builder of calibration tables for any entrant on these questions, at these effective weights."""

    def __init__(self, questions: Sequence[Question], weight: Floats, brier_factor: int) -> None:
        self.weight, self.brier_factor = weight, brier_factor
        table_of_question = [TABLE_OF.get(question.type) for question in questions]
        self.in_table = {
            table: np.array([each == table for each in table_of_question], dtype=bool) & (weight > 0)
            for table in TABLES
        }
        self.group = group_numbers(questions)

    def calibration(self, statements: Records, scheme: str) -> Calibration:
        decomposed = self._for_table(statements, DECOMPOSED_TABLE)
        decomposition = self._decomposition(decomposed) if len(decomposed) else None
        return {"scheme": scheme, **self.tables(statements, scheme), "decomposition": decomposition}

    def for_storage(self, statements: Records, scheme: str) -> Calibration:
        """Return the calibration without its empty optional tables.

        A new type of question then does not give every board a new version.
        """
        calibration = self.calibration(statements, scheme)
        kept = {name: value for name, value in calibration.items() if value or name in Calibration.__required_keys__}
        return cast(Calibration, kept)

    def tables(self, statements: Records, scheme: str) -> Tables:
        """Return the bins of each type's table.

        A table is empty if there is no question of its type. Otherwise it has every bin, however
        thin.
        """
        return cast(Tables, {table.key: self._bins(self._for_table(statements, table), scheme) for table in TABLES})

    def _for_table(self, statements: Records, table: CalibrationTable) -> Records:
        return statements.compress(self.in_table[table][statements["question"]])

    def _bins(self, statements: Records, scheme: str) -> list[Bin]:
        if not len(statements):
            return []
        stated, happened = statements["stated"], statements["happened"]
        if scheme == "confidence":
            against = tenths(stated) < 5
            stated, happened = np.where(against, 1 - stated, stated), happened ^ against
        # 100% goes to the top bin.
        tenth_of = np.minimum(tenths(stated).astype(int), 9)
        question, weight = statements["question"], self._weights(statements)
        bins = []
        for tenth in range(5 if scheme == "confidence" else 0, 10):
            inside = tenth_of == tenth
            bins.append(self._bin(tenth, question[inside], stated[inside], happened[inside], weight[inside]))
        return bins

    def _weights(self, statements: Records) -> Floats:
        return self.weight[statements["question"]] * statements["share"]

    def _bin(self, tenth: int, question: Ints, stated: Floats, happened: Bools, weight: Floats) -> Bin:
        low, high = tenth / 10, (tenth + 1) / 10
        if not len(question):
            return Bin(low=low, high=high, count=0, mean_stated=None, hit_rate=None, interval=None, thin=True)
        count, total = len(np.unique(question)), weight.sum()
        hit_rate = float(weight[happened].sum() / total)
        # Kish's effective size over groups: neither updates nor questions that fall together add evidence.
        size = float(effective_size(total, (sum_by(self.group[question], weight) ** 2).sum()))
        return {
            "low": low,
            "high": high,
            "count": count,
            "mean_stated": float((weight * stated).sum() / total),
            "hit_rate": hit_rate,
            "interval": wilson(hit_rate, size),
            "thin": count < THIN_BELOW,
        }

    def _decomposition(self, statements: Records) -> Decomposition:
        """Split the Brier score into miscalibration - discrimination + uncertainty.

        With S the Brier score of the stated probabilities, C that of their isotonic recalibration and U
        that of the overall rate: miscalibration = S - C and discrimination = U - C
        (Dimitriadis, Gneiting and Jordan, 2021).
        """
        weight = self._weights(statements)
        weight /= weight.sum()
        levels, level = np.unique(np.round(statements["stated"], 12), return_inverse=True)
        mass, hits = sum_by(level, weight), sum_by(level, weight * statements["happened"])
        starts = _isotonic_blocks(hits / mass, mass)
        block_mass = np.add.reduceat(mass, starts)
        rates = np.clip(np.add.reduceat(hits, starts) / block_mass, 0, 1)
        brier = float((weight * (statements["stated"] - statements["happened"]) ** 2).sum())
        # Saying r, where things happen at the rate r, has the Brier score r (1 - r).
        recalibrated = float((block_mass * rates * (1 - rates)).sum())
        uncertainty = float(np.clip(hits.sum() * (1 - hits.sum()), 0, 1))
        ends = [*(starts[1:] - 1), -1]
        return {
            "brier": self.brier_factor * brier,
            "miscalibration": self.brier_factor * max(brier - recalibrated, 0),
            "discrimination": self.brier_factor * max(uncertainty - recalibrated, 0),
            "uncertainty": self.brier_factor * uncertainty,
            "curve": [
                {"low": low, "high": high, "hit_rate": rate}
                for low, high, rate in zip(levels[starts].tolist(), levels[ends].tolist(), rates.tolist(), strict=True)
            ],
        }


def from_storage(stored: Calibration) -> Calibration:
    """Restore the empty tables that `Calibrator.for_storage` left out."""
    return cast(Calibration, {**stored, **{table.key: [] for table in TABLES if table.key not in stored}})


def wilson(rate: float, size: float) -> list[float]:
    """Return the 95% interval for a proportion (Wilson, 1927).

    It holds the p for which (rate - p)^2 <= z^2 p (1 - p) / size.
    """
    centre = (rate + Z**2 / (2 * size)) / (1 + Z**2 / size)
    reach = Z * (max(rate * (1 - rate), 0) / size + Z**2 / (4 * size**2)) ** 0.5 / (1 + Z**2 / size)
    # Rounding must not put an end outside [0, 1], or on the wrong side of the rate.
    return [max(0.0, min(centre - reach, rate)), min(1.0, max(centre + reach, rate))]


def _isotonic_blocks(rates: Floats, mass: Floats) -> Ints:
    # Imported here because it is slow to load, and a plain `brierboard score` has no use for it.
    from scipy.optimize import isotonic_regression

    return isotonic_regression(rates, weights=mass).blocks[:-1]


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
