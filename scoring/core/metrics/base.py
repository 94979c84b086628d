"""The interface of a metric. One that leaves a part out cannot be listed in `METRICS`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from markets.domain.types.base import ProbabilityType, QuestionType
from scoring.core.inputs import Bools, Floats, Ints, Question


class Conventions(Protocol):
    """The part of a board's rules that metrics read."""

    @property
    def brier_scale(self) -> str: ...

    @property
    def log_base(self) -> str: ...

    @property
    def clip(self) -> float | None: ...

    @property
    def level(self) -> float: ...

    @property
    def transform(self) -> str: ...


@dataclass(frozen=True)
class Cases:
    """Forecasts on questions of one shape, with those questions' outcomes.

    Every derived array has one row per forecast.
    """

    type: QuestionType
    levels: tuple[float, ...]
    # One row per question.
    baselines: Floats
    outcomes: Floats
    scales: Floats
    # One row per forecast. `question` is a row of the arrays above.
    question: Ints
    forecast: Floats

    @cached_property
    def outcome(self) -> Floats:
        return self.outcomes[self.question]

    @property
    def scale(self) -> Floats:
        return self.scales[self.question]

    @property
    def probability_type(self) -> ProbabilityType:
        assert isinstance(self.type, ProbabilityType)
        return self.type

    @cached_property
    def distribution(self) -> Floats:
        """The probability of each of the K outcomes."""
        return self.probability_type.distribution(self.forecast)

    @cached_property
    def outcome_column(self) -> Ints:
        return self.outcome.astype(np.int64)

    def event_chances(self) -> Floats:
        return self.probability_type.events(self.distribution)

    def events_happened(self) -> Floats:
        """Return 1 for each event that happened and 0 for the rest, shaped like `event_chances`."""
        certainties = np.eye(self.distribution.shape[1])
        return self.probability_type.events(certainties).take(self.outcome_column, axis=0)

    def events_otherwise(self) -> Floats:
        """Return each event's chance under `other_outcomes`, shaped like `event_chances`."""
        return self.probability_type.events(self.other_outcomes())

    def other_outcomes(self) -> Floats:
        """Return the baseline's distribution, given that the actual outcome did not happen."""
        # The small constant spreads the weight evenly where the baseline rules out every other outcome.
        weights = self.probability_type.distribution(self.baselines) + 1e-12
        weights[np.arange(len(weights)), self.outcomes.astype(np.int64)] = 0
        weights /= weights.sum(axis=1, keepdims=True)
        return weights.take(self.question, axis=0)


class Metric(ABC):
    """A proper scoring rule, as a loss.

    A row's result must depend on that row alone, to the last bit, or a board would depend on which questions were
    scored together. So use no matrix product: how it rounds depends on the size of the matrix.
    """

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def takes_quantiles(self) -> bool:
        """Whether the metric scores quantiles rather than probabilities."""

    @abstractmethod
    def sentences(self, conventions: Conventions) -> str:
        """Explain the metric, for the page of rules."""

    @abstractmethod
    def loss(self, cases: Cases, conventions: Conventions) -> Floats:
        """Return each forecast's loss, which is at least 0. Lower is better."""

    @abstractmethod
    def counterfactual_loss(self, cases: Cases, conventions: Conventions) -> Floats:
        """Return each forecast's loss had things gone the other way.

        That tells the intervals how much it risked.

        With probabilities, it is the expected loss under `cases.other_outcomes()`. It must be finite. Only its
        differences between forecasts on one question are used, so a term that they all share can be left out.
        """

    def is_clipped(self, cases: Cases, conventions: Conventions) -> Bools:
        """Mark the forecasts that were scored as less extreme than they were."""
        return np.zeros(len(cases.forecast), dtype=bool)

    def can_be_infinite(self, conventions: Conventions) -> bool:
        return False

    def why_left_out(self, question: Question, conventions: Conventions) -> str:
        """Return why the metric cannot score the question, from `periods.REASONS`, or "" if it can."""
        return "" if question.type.takes_quantiles == self.takes_quantiles else "other_type"
