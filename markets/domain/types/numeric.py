from collections.abc import Sequence
from itertools import pairwise

from markets.domain.errors import Refused
from markets.domain.measures import NUMBERS, Measure
from markets.domain.numbers import LARGEST_NUMBER, number_text, stated_amount, stated_percent
from markets.domain.terms import Terms
from markets.domain.types.base import QuestionType

MOST_QUANTILES = 100
# Up to here, a phrase gives every value.
FEW_QUANTILES = 11


class Numeric(QuestionType):
    """A question whose outcome is a number.

    A forecast is a value for each of its quantile levels.
    """

    name = "numeric"
    description = "A number, forecast as a range and scored on a board of its own"
    aliases = ("range",)
    own_terms = ("quantiles", "unit", "scale")
    defaults = {"quantiles": (0.05, 0.95)}
    takes_quantiles = True

    def check_terms(self, terms: Terms) -> None:
        is_rising = all(low < high for low, high in pairwise((0, *terms.quantiles, 1)))
        if not is_rising or not 1 <= len(terms.quantiles) <= MOST_QUANTILES:
            raise Refused(
                "quantiles",
                f"Give 1 to {MOST_QUANTILES} rising levels strictly between 0 and 1, such as 0.05 and 0.95.",
            )
        if terms.scale is not None and not 1 / LARGEST_NUMBER <= terms.scale <= LARGEST_NUMBER:
            raise Refused("scale", "A scale is a number from 1e-15 to 1e15.")

    def width(self, terms: Terms) -> int:
        return len(terms.quantiles)

    def labels(self, terms: Terms) -> tuple[str, ...]:
        unit = f" ({terms.unit})" if terms.unit else ""
        return tuple(f"{stated_percent(level)} chance it is below{unit}" for level in terms.quantiles)

    def expected_forecast(self, terms: Terms) -> str:
        return f"{len(terms.quantiles)} value(s), for the quantiles {', '.join(map(number_text, terms.quantiles))}"

    def check_values(self, values: Sequence[float], field: str) -> None:
        if max(map(abs, values)) > LARGEST_NUMBER:
            raise Refused(field, "Values beyond 1e15 are not supported. Use a larger unit.")
        for low, high in pairwise(values):
            if high < low:
                raise Refused(field, f"Quantiles must not decrease, but {low:g} comes before {high:g}.")

    def forecast_phrase(self, terms: Terms, values: Sequence[float]) -> str:
        ends = values if len(values) < 2 else (values[0], values[-1])
        phrase = f"{' to '.join(map(stated_amount, ends))} {terms.unit}".strip()
        inner = dict(zip(terms.quantiles[1:-1], map(stated_amount, values[1:-1]), strict=True))
        if 0.5 in inner:
            phrase += f", median {inner.pop(0.5)}"
        if inner and len(values) <= FEW_QUANTILES:
            phrase += f" ({'; '.join(f'{stated_percent(level)} below {value}' for level, value in inner.items())})"
        return phrase

    def named_outcomes(self, terms: Terms) -> dict[str, str]:
        return {}

    def measure(self, terms: Terms) -> Measure:
        return NUMBERS

    def outcome_number(self, terms: Terms, outcome: str) -> float:
        return float(outcome)
