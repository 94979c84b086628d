"""Metaculus's question types: which of our questions each one carries, and how, in both directions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from markets.domain.errors import Refused
from markets.domain.measures import INSTANTS, NUMBERS
from markets.domain.terms import Terms
from markets.domain.types import BINARY, CATEGORICAL, ORDERED, type_of
from markets.domain.types.base import QuestionType
from markets.domain.types.ordered import FEW_OPTIONS, HIGHEST, LOWEST
from markets.metaculus.grids import Grid, date_grid, number_grid

# Bots without the library take this for granted on a numeric question. They read the count of a discrete one.
NUMERIC_STEPS = 200
# The share of an even spread that makes a flat stretch of cumulative probabilities rise.
SLIGHT_RISE = 1e-9


class MetaculusType(ABC):
    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def forecast_field(self) -> str:
        """The JSON field in which a bot sends its forecast."""

    @property
    @abstractmethod
    def kinds(self) -> tuple[QuestionType, ...]:
        """The Brierboard question types that can be offered as this type."""

    def carries(self, terms: Terms) -> bool:
        """Say whether a question can be offered as this type.

        An override may look only at the type and the edges, since the filter of posts reads no
        more.
        """
        return type_of(terms) in self.kinds

    def question_fields(self, terms: Terms) -> dict[str, Any]:
        """Return the JSON fields that a question of this type adds to the common ones."""
        return {}

    @abstractmethod
    def read_forecast(self, terms: Terms, given: Any) -> list[float]:
        """Convert the value of the forecast field to the numbers that are stored."""

    @abstractmethod
    def forecast_values(self, stated: Sequence[float]) -> list[float]:
        """Convert stored numbers to those that `my_forecasts` shows."""

    def resolution(self, terms: Terms, outcome: str) -> str:
        return outcome


class Binary(MetaculusType):
    name = "binary"
    forecast_field = "probability_yes"
    kinds = (BINARY,)

    def read_forecast(self, terms: Terms, given: float) -> list[float]:
        return [given]

    def forecast_values(self, stated: Sequence[float]) -> list[float]:
        return [1 - stated[0], stated[0]]


class MultipleChoice(MetaculusType):
    name = "multiple_choice"
    forecast_field = "probability_yes_per_category"
    kinds = (CATEGORICAL, ORDERED)

    def question_fields(self, terms: Terms) -> dict[str, Any]:
        return {"options": type_of(terms).labels(terms)}

    def read_forecast(self, terms: Terms, given: dict[str, float]) -> list[float]:
        labels = type_of(terms).labels(terms)
        if given.keys() != set(labels):
            listed = ", ".join(f"'{label}'" for label in labels)
            raise Refused(self.forecast_field, f"Give a probability for each of: {listed}.")
        return [given[label] for label in labels]

    def forecast_values(self, stated: Sequence[float]) -> list[float]:
        return list(stated)

    def resolution(self, terms: Terms, outcome: str) -> str:
        kind = type_of(terms)
        return kind.labels(terms)[int(kind.outcome_number(terms, outcome))]


class Continuous(MetaculusType):
    """A type whose forecast is the probability at or below each edge.

    An option lies beyond each end, so both bounds are open.
    """

    forecast_field = "continuous_cdf"
    kinds = (ORDERED,)

    @abstractmethod
    def grid(self, terms: Terms) -> Grid | None: ...

    def carries(self, terms: Terms) -> bool:
        return super().carries(terms) and self.grid(terms) is not None

    def nominal_range(self, terms: Terms, grid: Grid) -> tuple[float, float]:
        return grid.range_min, grid.range_max

    def question_fields(self, terms: Terms) -> dict[str, Any]:
        grid = self.grid(terms)
        assert grid
        nominal_min, nominal_max = self.nominal_range(terms, grid)
        bounds = {"open_lower_bound": True, "open_upper_bound": True, "inbound_outcome_count": grid.steps}
        scaling = {
            "range_min": grid.range_min,
            "range_max": grid.range_max,
            "zero_point": grid.zero_point,
            "nominal_min": nominal_min,
            "nominal_max": nominal_max,
            "continuous_range": terms.edges,
        }
        return bounds | {"scaling": scaling | bounds, "description": _describe_options(terms)}

    def read_forecast(self, terms: Terms, given: list[float]) -> list[float]:
        if len(given) != len(terms.edges):
            raise Refused(
                self.forecast_field,
                f"Give {len(terms.edges)} values, one for each point of scaling.continuous_range, not {len(given)}.",
            )
        # In decimals, so that 0.7 - 0.4 is stored as 0.3.
        cumulative = [Decimal(str(value)) for value in (0, *given, 1)]
        probabilities = [float(upper - lower) for lower, upper in pairwise(cumulative)]
        if min(probabilities) < 0:
            raise Refused(self.forecast_field, "Cumulative probabilities lie from 0 to 1, and never fall.")
        return probabilities

    def forecast_values(self, stated: Sequence[float]) -> list[float]:
        [cumulative] = ORDERED.events(ORDERED.distribution(np.array([stated]))).round(12)
        # An option may have 0% here, but Metaculus's client drops a question whose history has a flat stretch.
        if (np.diff(cumulative) == 0).any():
            even_spread = np.arange(1, len(stated)) / len(stated)
            cumulative = (1 - SLIGHT_RISE) * cumulative + SLIGHT_RISE * even_spread
        return cumulative.tolist()

    def resolution(self, terms: Terms, outcome: str) -> str:
        return {LOWEST: "below_lower_bound", HIGHEST: "above_upper_bound"}.get(outcome, outcome)


class Numeric(Continuous):
    name = "numeric"

    def grid(self, terms: Terms) -> Grid | None:
        return _grid_of_numbers(terms) if len(terms.edges) == NUMERIC_STEPS + 1 else None


class Discrete(Continuous):
    name = "discrete"

    def grid(self, terms: Terms) -> Grid | None:
        return _grid_of_numbers(terms)

    def nominal_range(self, terms: Terms, grid: Grid) -> tuple[float, float]:
        """Return the middles of the first and last options inside the range.

        For edges from 0.5 to 9.5, those are 1 and 9.
        """
        points = grid.points()
        return float(points[:2].mean()), float(points[-2:].mean())


class Date(Continuous):
    name = "date"

    def grid(self, terms: Terms) -> Grid | None:
        return date_grid([str(edge) for edge in terms.edges]) if ORDERED.measure(terms) is INSTANTS else None


# A question is offered as the first of these that carries it.
METACULUS_TYPES = (Binary(), Numeric(), Discrete(), Date(), MultipleChoice())
OFFERED_KINDS = {kind.name for metaculus_type in METACULUS_TYPES for kind in metaculus_type.kinds}
FORECAST_FIELDS = {metaculus_type.forecast_field for metaculus_type in METACULUS_TYPES}


def metaculus_type_for(terms: Terms) -> MetaculusType:
    """Return the Metaculus type of a question, whose own type must be in OFFERED_KINDS."""
    return next(metaculus_type for metaculus_type in METACULUS_TYPES if metaculus_type.carries(terms))


def _describe_options(terms: Terms) -> str:
    """Return a sentence that lists a question's options.

    A language model is shown the range but not the grid, and could not tell where a value on an
    edge belongs.
    """
    labels = ORDERED.labels(terms)
    shown = labels if len(labels) <= FEW_OPTIONS else (*labels[:3], "and so on", labels[-1])
    return f"A forecast is scored on the chances that it gives to these {len(labels)} options: {'; '.join(shown)}."


def _grid_of_numbers(terms: Terms) -> Grid | None:
    return number_grid([float(edge) for edge in terms.edges]) if ORDERED.measure(terms) is NUMBERS else None
