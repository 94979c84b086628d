"""What every question type has to say. One that leaves a part out cannot be put in the table."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from markets.domain.errors import Refused
from markets.domain.measures import Measure
from markets.domain.stated import stated_percent
from markets.domain.terms import NON_OUTCOMES, Terms, check_labels

Floats = NDArray[np.float64]
# People type 33/33/33.
SUM_TOLERANCE = 0.011


class QuestionType(ABC):
    # Other words for it in files.
    aliases: tuple[str, ...] = ()
    # Terms that it fills in where they are left empty.
    defaults: dict[str, Any] = {}
    # A forecast is values of the outcome, and not probabilities. The two never share a board.
    takes_quantiles = False
    # Near misses count, so its forecasts are drawn as distributions, and can be typed as three guesses.
    has_order = False
    # How the standing forecasts make the crowd's, number by number.
    crowd_average: Literal["median", "mean"] = "median"

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def description(self) -> str:
        """For an organiser who is choosing a type."""

    @property
    @abstractmethod
    def own_terms(self) -> tuple[str, ...]:
        """The terms that only some types have, and this one does. In a file without types, the first marks it."""

    @abstractmethod
    def check_terms(self, terms: Terms) -> None:
        """Its own terms."""

    @abstractmethod
    def width(self, terms: Terms) -> int:
        """How many numbers make a forecast."""

    @abstractmethod
    def labels(self, terms: Terms) -> tuple[str, ...]:
        """What each of those numbers is about."""

    @abstractmethod
    def expected_forecast(self, terms: Terms) -> str:
        """Finishes the sentence "Expected ..."."""

    @abstractmethod
    def check_values(self, values: Sequence[float], field: str) -> None:
        """They are finite, and as many as the width."""

    @abstractmethod
    def forecast_phrase(self, terms: Terms, values: Sequence[float]) -> str: ...

    @abstractmethod
    def named_outcomes(self, terms: Terms) -> dict[str, str]:
        """From each outcome that is a name, as it is stored, to how it reads."""

    def measure(self, terms: Terms) -> Measure | None:
        """What its other outcomes are, if it has any."""
        return None

    @abstractmethod
    def outcome_number(self, terms: Terms, outcome: str) -> float:
        """For scoring: the value observed or, with probabilities, the column of `distribution` that happened."""


class CalibrationTable(NamedTuple):
    """`key` is its name in JSON. `subject` finishes "Calibration on ..."."""

    key: str
    subject: str
    heading: str


class ProbabilityType(QuestionType):
    """A forecast gives a probability to each of K outcomes. Arrays have one row per forecast.

    Such a forecast also implies the chances of some yes-or-no *events*. Calibration tabulates those, and

        Brier score = brier_weight * sum over the events of (chance - whether it happened)^2.
    """

    @property
    @abstractmethod
    def calibration_table(self) -> CalibrationTable: ...

    def distribution(self, values: Floats) -> Floats:
        """The K probabilities, summing to 1, from the numbers as they were stated."""
        return values / values.sum(axis=1, keepdims=True)

    @abstractmethod
    def events(self, distribution: Floats) -> Floats:
        """Each event's chance. It must be linear: a certain distribution then gives what happened, as 0 or 1."""

    @abstractmethod
    def brier_weight(self, outcomes: int) -> float:
        """Makes the worst possible Brier score 1."""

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
