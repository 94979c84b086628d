"""The numbers of a forecast, with every digit that was typed. One too long to have been typed is rounded."""

from decimal import Decimal

from markets.domain.numbers import percent

MOST_PERCENT_DIGITS, MOST_AMOUNT_DIGITS = 10, 13
# Below this, a row of zeros is harder to read than an exponent.
SMALLEST_IN_FULL = 1e-9


def stated_percent(probability: float) -> str:
    typed = _round_off_noise(probability * 100)
    if _count_digits(typed) > MOST_PERCENT_DIGITS or 0 < probability < SMALLEST_IN_FULL:
        return percent(probability)
    return f"{typed:f}%"


def stated_amount(value: float) -> str:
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
