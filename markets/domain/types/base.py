"""The interface of a question type. One that leaves a part out cannot be listed in `TYPES`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from markets.domain.errors import Refused
from markets.domain.measures import Measure
from markets.domain.numbers import stated_percent
from markets.domain.terms import NON_OUTCOMES, Terms, check_labels

Floats = NDArray[np.float64]
# How far from 1 probabilities may sum, since people type 33/33/33.
SUM_TOLERANCE = 0.011


class QuestionType(ABC):
    # Other words for it in files.
    aliases: tuple[str, ...] = ()
    # Terms that it fills in where they are left empty.
    defaults: dict[str, Any] = {}
    # Whether a forecast is values of the outcome, and not probabilities. The two never share a board.
    takes_quantiles = False
    # Whether near misses count. If so, its forecasts are drawn as distributions, and can be typed as three guesses.
    has_order = False
    # How the standing forecasts make the crowd's, number by number.
    crowd_average: Literal["median", "mean"] = "median"

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def description(self) -> str:
        """The type in words, for an organiser who is choosing one."""

    @property
    @abstractmethod
    def own_terms(self) -> tuple[str, ...]:
        """The terms that this type has and some others lack.

        In a file without types, the first of them marks a question as this type.
        """

    @abstractmethod
    def check_terms(self, terms: Terms) -> None:
        """Refuse invalid values of this type's `own_terms`."""

    @abstractmethod
    def width(self, terms: Terms) -> int:
        """Return how many numbers make a forecast."""

    @abstractmethod
    def labels(self, terms: Terms) -> tuple[str, ...]:
        """Return what each number of a forecast is about."""

    @abstractmethod
    def expected_forecast(self, terms: Terms) -> str:
        """Describe a valid forecast, to finish the sentence "Expected ..."."""

    @abstractmethod
    def check_values(self, values: Sequence[float], field: str) -> None:
        """Refuse an invalid forecast.

        The caller has checked that the values are finite, and as many as the width.
        """

    @abstractmethod
    def forecast_phrase(self, terms: Terms, values: Sequence[float]) -> str: ...

    @abstractmethod
    def named_outcomes(self, terms: Terms) -> dict[str, str]:
        """Map each outcome that is a name, as it is stored, to how it reads."""

    def measure(self, terms: Terms) -> Measure | None:
        """Return what its outcomes are measured in, or None if they are all names."""
        return None

    @abstractmethod
    def outcome_number(self, terms: Terms, outcome: str) -> float:
        """Return the outcome for scoring: the value observed, or the column of `distribution` that happened."""


class CalibrationTable(NamedTuple):
    """The names of one table of calibration.

    `key` is its name in JSON. `subject` finishes "Calibration on ...".
    """

    key: str
    subject: str
    heading: str


class ProbabilityType(QuestionType):
    """A type whose forecasts give a probability to each of K outcomes.

    Arrays have one row per forecast.

    Such a forecast also implies the chances of some yes-or-no *events*. Calibration tabulates those, and

        Brier score = brier_weight * sum over the events of (chance - whether it happened)^2.
    """

    @property
    @abstractmethod
    def calibration_table(self) -> CalibrationTable: ...

    def distribution(self, values: Floats) -> Floats:
        """Return the K probabilities, summing to 1, from the numbers as they were stated."""
        return values / values.sum(axis=1, keepdims=True)

    @abstractmethod
    def events(self, distribution: Floats) -> Floats:
        """Return each event's chance.

        The map must be linear, so that a certain distribution gives what happened, as 0 or 1.
        """

    @abstractmethod
    def brier_weight(self, outcomes: int) -> float:
        """Return the weight that makes the worst possible Brier score 1."""

    def expected_forecast(self, terms: Terms) -> str:
        labels = self.labels(terms)
        # Labels made from edges hold commas of their own.
        separator = ", " if terms.options else "; "
        listed = separator.join(labels) if len(labels) <= 10 else f"{labels[0]} … {labels[-1]}"
        return f"{len(labels)} probabilities, for {listed} in that order"

    def check_values(self, values: Sequence[float], field: str) -> None:
        for value in values:
            if not 0 <= value <= 1:
                hint = f" For {value:g}%, write {value / 100:g}." if 1 < value <= 100 else ""
                raise Refused(field, f"A probability lies from 0 to 1, and {value:g} does not.{hint}")
        if len(values) > 1 and round(abs(sum(values) - 1), 12) > SUM_TOLERANCE:
            raise Refused(field, f"The probabilities add up to {sum(values) * 100:.6g}%, not to 100%.")

    def forecast_phrase(self, terms: Terms, values: Sequence[float]) -> str:
        pairs = zip(self.labels(terms), values, strict=True)
        if terms.options:
            return ", ".join(f"{label} {stated_percent(value)}" for label, value in pairs)
        # Labels made from edges hold commas and numbers of their own.
        return "; ".join(f"{label}: {stated_percent(value)}" for label, value in pairs)


def check_options(terms: Terms, most: int) -> None:
    if len(terms.options) < 2:
        typed = re.split(r"\s*[,;/]\s*", "".join(terms.options))
        example = " | ".join(typed[:5]) if len(typed) > 1 else "home | draw | away"
        raise Refused(
            "options", f"This question needs at least two options. Put | between them, as in {example[:100]}."
        )
    check_labels("options", terms.options, most)
    for option in terms.options:
        if option.casefold() in NON_OUTCOMES:
            raise Refused("options", f"'{option}' is reserved for questions that get no outcome.")
