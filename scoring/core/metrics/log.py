import numpy as np

from scoring.core.inputs import Bools, Floats
from scoring.core.metrics.base import Cases, Conventions, Metric

DEFAULT_CLIP = 1e-6


class LogLoss(Metric):
    """The logarithmic score (Good, 1952):

        loss = -log(p)

    p is the probability given to what happened, first moved into [clip, 1 - clip] if the board has a clip.
    """

    name = "log"
    title = "Log loss"
    takes_quantiles = False

    def sentences(self, conventions: Conventions) -> str:
        clip = (
            "Nothing is clipped, so giving 0% to what happens costs infinity."
            if conventions.clip is None
            else f"That probability is first kept at least {conventions.clip:g} away from 0 and 1."
        )
        base = "natural logarithm" if conventions.log_base == "e" else "base-2 logarithm"
        return f"Log loss is minus the {base} of the probability given to what happened. {clip}"

    def loss(self, cases: Cases, conventions: Conventions) -> Floats:
        return _minus_log(_probability_of_outcome(cases), conventions.log_base, conventions.clip)

    def counterfactual_loss(self, cases: Cases, conventions: Conventions) -> Floats:
        """Return the expected loss over the other outcomes, always clipped so that it is finite."""
        loss_by_outcome = _minus_log(cases.distribution, conventions.log_base, conventions.clip or DEFAULT_CLIP)
        return (loss_by_outcome * cases.other_outcomes()).sum(axis=1)

    def is_clipped(self, cases: Cases, conventions: Conventions) -> Bools:
        given, clip = _probability_of_outcome(cases), conventions.clip or 0
        return (given < clip) | (given > 1 - clip)

    def can_be_infinite(self, conventions: Conventions) -> bool:
        return conventions.clip is None


def _probability_of_outcome(cases: Cases) -> Floats:
    return cases.distribution[np.arange(len(cases.outcome)), cases.outcome_column]


def _minus_log(probability: Floats, base: str, clip: float | None) -> Floats:
    if clip is not None:
        probability = np.clip(probability, clip, 1 - clip)
    with np.errstate(divide="ignore"):
        logarithm = np.log2(probability) if base == "2" else np.log(probability)
    # Plain negation would give a perfect forecast the loss -0.0.
    return 0.0 - logarithm
