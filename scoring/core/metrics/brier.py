from scoring.core.inputs import Floats
from scoring.core.metrics.base import Cases, Conventions, Metric


class Brier(Metric):
    """The squared error of probabilities (Brier, 1950):

        loss = w * sum over events e of (p_e - y_e)^2

    p_e is the chance given to event e, and y_e is 1 if it happened and 0 if not. The question's type says what
    the events are, and gives the w that makes the worst loss 1. The full scale doubles it. Where the events are
    "this option or a lower one", this is the ranked probability score (Epstein, 1969).
    """

    name = "brier"
    title = "Brier score"
    takes_quantiles = False

    def sentences(self, conventions: Conventions) -> str:
        in_order = (
            "Where options run from low to high, it is {} squared error of the chances of “this option or a "
            "lower one”, so a near miss costs less than a far one."
        )
        if conventions.brier_scale == "half":
            return (
                "The Brier score is the squared error of a probability, from 0 (perfect) to 1. Say 80% and it "
                "happens: (1 − 0.8)² = 0.04. With several options, it is half the sum of their squared errors. "
            ) + in_order.format("the mean")
        return (
            "The Brier score is the sum of squared errors over all outcomes, from 0 (perfect) to 2. Say 80% "
            "and it happens: 0.2² + 0.2² = 0.08. "
        ) + in_order.format("twice the mean")

    def loss(self, cases: Cases, conventions: Conventions) -> Floats:
        squared_errors = (cases.event_chances() - cases.events_happened()) ** 2
        return squared_errors.sum(axis=1) * brier_weight(cases, conventions)

    def counterfactual_loss(self, cases: Cases, conventions: Conventions) -> Floats:
        """Return the expected loss over the other outcomes.

        For an event that happens with chance q, the expectation of (p - y)^2 is (p - q)^2 + q (1 -
        q).
        """
        q = cases.events_otherwise()
        expected_squared_errors = (cases.event_chances() - q) ** 2 + q * (1 - q)
        return expected_squared_errors.sum(axis=1) * brier_weight(cases, conventions)


def brier_factor(conventions: Conventions) -> int:
    return 2 if conventions.brier_scale == "full" else 1


def brier_weight(cases: Cases, conventions: Conventions) -> float:
    """Return the w of the Brier score, on the board's scale."""
    outcomes = cases.distribution.shape[1]
    return cases.probability_type.brier_weight(outcomes) * brier_factor(conventions)
