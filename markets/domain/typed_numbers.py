"""The one reader of numbers that people type into forms. `boxes.js` follows it, for sliders and totals."""

import re
from collections.abc import Iterable
from decimal import Decimal

from markets.domain.errors import Refused
from markets.domain.numbers import without_unit

PLAIN_MARKS = str.maketrans("\N{MINUS SIGN}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}’", "-   '")


class AmbiguousNumber(Refused):
    pass


def read_number(
    text: str, unit: str = "", beside: Iterable[str] = (), is_small: bool = False, typical: float = 0
) -> Decimal | None:
    """Read 1,234.5 or 1.234,5, with or without its unit, or return None if the text is no number.

    Only a text like 1,250 or 1.250 has two readings. A number that `is_small`, such as a
    probability, has no thousands. Any other is read as the pages print numbers, unless something
    speaks for the other reading. So AmbiguousNumber is raised if no page would print it (1.250), if
    a number typed `beside` it has a decimal comma, or if the other reading is nearer to the
    `typical` size of an answer.
    """
    with_point, with_comma = _readings(text, unit)
    if with_point is None or with_comma is None or with_point == with_comma:
        return with_comma if with_point is None else with_point
    small, large = sorted([with_point, with_comma], key=abs)
    if is_small:
        return small
    is_never_printed = with_point == small and with_point.as_tuple().digits[-1] == 0
    follows_a_decimal_comma = any(_has_decimal_comma(other, unit) for other in beside)
    # On a log scale, the point halfway between the two readings is sqrt(small * large).
    nearer = small if abs(typical) < (small * large).sqrt() else large
    if is_never_printed or follows_a_decimal_comma or (typical and nearer != with_point):
        # With three decimals, the answer would have two readings again.
        plain = f"{small.normalize():f}" if small.as_tuple().digits[-1] == 0 else f"{small:f}0"
        raise AmbiguousNumber(None, f"Does “{text.strip()}” have thousands or decimals? Write {large:f} or {plain}.")
    return with_point


def _has_decimal_comma(text: str, unit: str) -> bool:
    with_point, with_comma = _readings(text, unit)
    return with_point is None and with_comma is not None


def _readings(text: str, unit: str) -> tuple[Decimal | None, Decimal | None]:
    """Read the text with a decimal point, and with a decimal comma."""
    text = text.strip()
    # The whole text comes first, as a unit can end in digits.
    for bare in (text, without_unit(text, unit)):
        plain = bare.strip().translate(PLAIN_MARKS)
        readings = _reading(plain, ",", "."), _reading(plain, ".", ",")
        if readings != (None, None):
            break
    return readings


def _reading(text: str, thousands: str, point: str) -> Decimal | None:
    grouped = rf"(?!0)\d{{1,3}}([{thousands} '])\d{{3}}(?:\1\d{{3}})*"
    if not re.fullmatch(rf"[+-]?(?=[{point}]?\d)(?:{grouped}|\d*)(?:[{point}]\d*)?(?:[eE][+-]?\d{{1,3}})?", text):
        return None
    return Decimal(re.sub(f"[{thousands} ']", "", text).replace(point, "."))
