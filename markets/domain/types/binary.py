from collections.abc import Sequence

import numpy as np

from markets.domain.numbers import stated_percent
from markets.domain.terms import Terms
from markets.domain.types.base import CalibrationTable, Floats, ProbabilityType


class Binary(ProbabilityType):
    """A yes-or-no question. A forecast is the probability of yes, which is also the one event."""

    name = "binary"
    description = "Yes or no"
    aliases = ("yes/no",)
    own_terms = ()
    calibration_table = CalibrationTable("bins", "yes-or-no questions", "Yes-or-no questions")

    def check_terms(self, terms: Terms) -> None:
        """Accept any terms, since this type has none of its own."""

    def width(self, terms: Terms) -> int:
        return 1

    def labels(self, terms: Terms) -> tuple[str, ...]:
        return ("Chance of yes",)

    def expected_forecast(self, terms: Terms) -> str:
        return "one probability, that of yes"

    def forecast_phrase(self, terms: Terms, values: Sequence[float]) -> str:
        return stated_percent(values[0])

    def named_outcomes(self, terms: Terms) -> dict[str, str]:
        return {"yes": "yes", "no": "no"}

    def outcome_number(self, terms: Terms, outcome: str) -> float:
        return float(outcome == "yes")

    def distribution(self, values: Floats) -> Floats:
        return np.hstack([1 - values, values])

    def events(self, distribution: Floats) -> Floats:
        return distribution[:, 1:]

    def brier_weight(self, outcomes: int) -> float:
        return 1
