"""Form fields for the admin and the pages."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django import forms

from markets.domain.errors import Refused
from markets.domain.numbers import number_text
from markets.domain.terms import split_list
from markets.domain.typed_numbers import AmbiguousNumber, read_number

MOMENT_HELP = "Such as 2027-03-01, 2027-03-01 14:30 or tomorrow, in the tournament's time zone."


def show_refusal(form: forms.BaseForm, refusal: Refused) -> None:
    form.add_error(refusal.field if refusal.field in form.fields else None, refusal.message)


class NumberField(forms.FloatField):
    """A number typed in a text box, since a browser's number box drops commas: 2,5 would arrive as 25."""

    widget = forms.TextInput
    default_error_messages = {"invalid": "Enter a number, such as 1500 or 2.5."}
    unit = ""
    is_small = False
    # The size of a likely answer, or 0 if nothing is known of it.
    typical = 0.0
    # The texts of the boxes that it is filled in with.
    beside: Sequence[str] = ()

    def to_python(self, value: Any) -> Any:
        text = "" if value is None else str(value).strip()
        if not text:
            return None
        try:
            number = read_number(text, self.unit, self.beside, self.is_small, self.typical)
        except AmbiguousNumber as doubt:
            raise forms.ValidationError(doubt.message, "ambiguous") from None
        if number is None:
            raise forms.ValidationError(self.error_messages["invalid"], "invalid")
        return self.convert(number, text)

    def convert(self, number: Decimal, text: str) -> float:
        return float(number)

    def prepare_value(self, value: Any) -> Any:
        return number_text(value) if isinstance(value, float) else value

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        """Ask for a numeric keypad only if negatives are invalid, since an iPhone's has no minus sign."""
        can_be_negative = self.min_value is None or self.min_value < 0  # type: ignore[operator]
        return {"autocomplete": "off"} | ({} if can_be_negative else {"inputmode": "decimal"})


class WholeNumberField(NumberField):
    default_error_messages = {"invalid": "Enter a whole number."}

    def convert(self, number: Decimal, text: str) -> int:
        if number != number.to_integral_value() or number.adjusted() > 18:
            raise forms.ValidationError(self.error_messages["invalid"], "invalid")
        return int(number)


class ShareField(NumberField):
    """A share of the whole, typed as 0.3 or as 30%."""

    default_error_messages = {"invalid": "Enter a number such as 0.3, or a percentage such as 30%."}
    unit = "%"
    is_small = True

    def convert(self, number: Decimal, text: str) -> float:
        return float(number / 100 if text.endswith("%") else number)


def read_together(form: forms.BaseForm, names: Sequence[str]) -> None:
    """Let each of these number boxes see how the others were written."""
    texts = [str(form[name].data or "") for name in names]
    for name in names:
        if isinstance(field := form.fields[name], NumberField):
            field.beside = texts


def read_list(field: NumberField, texts: Sequence[str]) -> list:
    field.beside = texts
    return [field.clean(text) for text in texts]


def in_plain_digits(text: str, beside: Sequence[str] = ()) -> str:
    """Rewrite a number for a service. Other text, such as a date, is left for the service to read or refuse."""
    try:
        number = read_number(text, beside=beside)
    except AmbiguousNumber as doubt:
        raise forms.ValidationError(doubt.message, "ambiguous") from None
    return text if number is None else str(number)


class LabelsField(forms.CharField):
    """A list, typed as in the files: a|b|c."""

    def prepare_value(self, value: Any) -> Any:
        return " | ".join(map(self.item_text, value)) if isinstance(value, list) else value

    def item_text(self, item: Any) -> str:
        return item

    def clean(self, value: Any) -> list:
        return list(split_list(super().clean(value)))


class NumbersField(LabelsField):
    """A list that is left as text, for a form that knows what its numbers are."""

    def item_text(self, item: Any) -> str:
        return item if isinstance(item, str) else number_text(item)


class SharesField(NumbersField):
    def clean(self, value: Any) -> list:
        return read_list(ShareField(), super().clean(value))


class EdgesField(NumbersField):
    def clean(self, value: Any) -> list:
        texts = super().clean(value)
        if len(texts) == 1 and (texts[0].count(",") > 1 or ", " in texts[0]):
            example = " | ".join(part.strip() for part in texts[0].split(","))
            raise forms.ValidationError(
                f"Put | between edges, as in {example[:100]}. Write a single edge with no comma."
            )
        return [in_plain_digits(text, texts) for text in texts]
