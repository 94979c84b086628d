from markets.domain.terms import Terms
from markets.domain.types.base import CalibrationTable, Floats, ProbabilityType, check_options

MOST_OPTIONS = 100


class Categorical(ProbabilityType):
    """A question with several options, in no order. Each option, against the rest, is an event."""

    name = "categorical"
    description = "One of several options"
    aliases = ("multiple choice", "multiple_choice")
    own_terms = ("options",)
    calibration_table = CalibrationTable(
        "categorical_bins", "options", "Questions with several options, each option against the rest"
    )

    def check_terms(self, terms: Terms) -> None:
        check_options(terms, MOST_OPTIONS)

    def width(self, terms: Terms) -> int:
        return len(terms.options)

    def labels(self, terms: Terms) -> tuple[str, ...]:
        return terms.options

    def named_outcomes(self, terms: Terms) -> dict[str, str]:
        return {option: option for option in terms.options}

    def outcome_number(self, terms: Terms, outcome: str) -> float:
        return terms.options.index(outcome)

    def events(self, distribution: Floats) -> Floats:
        return distribution

    def brier_weight(self, outcomes: int) -> float:
        """Return 1/2, since certainty in a wrong option misses two events: it, and the right one."""
        return 1 / 2
