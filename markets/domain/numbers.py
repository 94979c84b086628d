"""Numbers as they are stored and as people read them."""

from decimal import Decimal
from functools import lru_cache

LARGEST_NUMBER = 1e15

MOST_PERCENT_DIGITS, MOST_AMOUNT_DIGITS = 10, 13
# Below this, a row of zeros is harder to read than an exponent.
SMALLEST_IN_FULL = 1e-9


def number_text(value: float) -> str:
    """Return the shortest text that reads back as the same number."""
    return repr(float(value)).removesuffix(".0")


def percent(probability: float) -> str:
    text = f"{probability * 100:.3g}"
    return f"{probability * 100:.10g}%" if text == "100" else f"{text}%"


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1e6 else f"{value:,.6g}"


def exact_amount(value: float, unit: str = "") -> str:
    return f"{value:,.15g} {unit}".strip()


def without_unit(text: str, unit: str) -> str:
    return text[: -len(unit)] if unit and text.lower().endswith(unit.lower()) else text


# People state the same few probabilities over and over.
@lru_cache(maxsize=4096)
def stated_percent(probability: float) -> str:
    """Format a probability with every digit that was typed, or rounded if it is too long for that."""
    typed = _round_off_noise(probability * 100)
    if _count_digits(typed) > MOST_PERCENT_DIGITS or 0 < probability < SMALLEST_IN_FULL:
        return percent(probability)
    return f"{typed:f}%"


def stated_amount(value: float) -> str:
    """Format a number with every digit that was typed, or rounded if it is too long for that."""
    typed = _round_off_noise(value)
    if 0 < abs(value) < SMALLEST_IN_FULL:
        return f"{value:.6g}"
    if _count_digits(typed) <= MOST_AMOUNT_DIGITS:
        return f"{typed:,f}"
    return f"{value:,.0f}" if abs(value) >= 1e5 else f"{Decimal(f'{value:.6g}'):,f}"


def percent_to_edit(probability: float) -> str:
    """Return a percentage for a form, which reads it back as the same probability."""
    return f"{(Decimal(repr(probability)) * 100).normalize():f}"


def _round_off_noise(value: float) -> Decimal:
    """Round to the 15 digits that a float holds faithfully, since arithmetic disturbs the rest."""
    return Decimal(f"{value:.15g}").normalize()


def _count_digits(number: Decimal) -> int:
    return len(number.as_tuple().digits)
