"""The boxes that people type a forecast's numbers into, with errors in their words."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django import forms

from markets.domain.numbers import LARGEST_NUMBER, number_text
from markets.domain.terms import Terms
from markets.domain.validity import LONGEST_RATIONALE
from markets.web.fields import NumberField

PERCENT_ERRORS = dict.fromkeys(["required", "invalid", "min_value", "max_value"], "Enter a percentage from 0 to 100.")
AMOUNT_ERRORS = {
    "required": NumberField.default_error_messages["invalid"],
    **dict.fromkeys(["min_value", "max_value"], "That is too large: a number can have up to 15 digits."),
}


class PercentField(NumberField):
    unit = "%"
    is_small = True

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=1, error_messages=PERCENT_ERRORS, **kwargs)

    def convert(self, number: Decimal, text: str) -> float:
        """Convert a percentage in decimal arithmetic, so that 7% is stored as 0.07 and not its neighbour."""
        return float(number / 100)

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return super().widget_attrs(widget) | {"data-slider": "0 100 1", "data-unit": self.unit, "data-small": True}


class AmountField(NumberField):
    """A number box, with a slider if `landmarks`, such as a baseline's values, give a likely range."""

    def __init__(self, landmarks: Sequence[float] = (), unit: str = "", **kwargs: Any) -> None:
        self.landmarks, self.unit, self.typical = landmarks, unit, max(map(abs, landmarks), default=0)
        super().__init__(min_value=-LARGEST_NUMBER, max_value=LARGEST_NUMBER, error_messages=AMOUNT_ERRORS, **kwargs)

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        slider = " ".join(map(number_text, _slider_around(self.landmarks)))
        return super().widget_attrs(widget) | ({"data-slider": slider, "data-unit": self.unit} if slider else {})


def outcome_field(terms: Terms, **kwargs: Any) -> AmountField:
    """Return the box for the number that a question came to. It knows the likely size, but has no slider."""
    field = AmountField(unit=terms.unit, required=False, **kwargs)
    field.typical = max((abs(float(each)) for each in terms.edges or terms.baseline), default=0)
    return field


class WritingField(forms.CharField):
    """A text box for reasoning or a note."""

    widget = forms.Textarea

    def __init__(self, **kwargs: Any) -> None:
        too_long = "This has %(show_value)d characters, and there is room for %(limit_value)d."
        super().__init__(
            required=False, max_length=LONGEST_RATIONALE, error_messages={"max_length": too_long}, **kwargs
        )

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        """Omit `maxlength`, with which a browser would silently cut a pasted text short."""
        return {}


def _slider_around(landmarks: Sequence[float]) -> tuple[float, ...]:
    """Return a slider's start, end and step.

    It reaches half as far again on each side of the landmarks, but below 0 only if a landmark does.
    """
    low, high = min(landmarks, default=0), max(landmarks, default=0)
    span = high - low or abs(high)
    if span < 1 / LARGEST_NUMBER:
        return ()
    decimals = 1 - math.floor(math.log10(span))
    start = low - span / 2 if low < 0 else max(low - span / 2, 0)
    return round(start, decimals), round(high + span / 2, decimals), round(10.0**-decimals, decimals)
