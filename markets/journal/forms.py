from typing import Any

from django import forms

from markets.domain.errors import Refused
from markets.domain.measures import NUMBERS
from markets.domain.numbers import stated_amount
from markets.models import Forecast
from markets.web.boxes import AmountField, PercentField, WritingField, outcome_field
from markets.web.fields import read_together, show_refusal


class JournalForm(forms.Form):
    # It shares its page's one <form> with the entries, whose buttons must work while it is blank.
    use_required_attribute = False

    claim = forms.CharField(
        max_length=1000,
        help_text="Such as “The offer is accepted” or “Guests at the party”.",
        error_messages={"required": "Say what you are forecasting."},
    )
    probability = PercentField(label="Probability (%)", required=False)
    base_rate = PercentField(label="Base rate (%), optional", required=False)
    low = AmountField(label="Low end", required=False)
    high = AmountField(label="High end", required=False)
    unit = forms.CharField(max_length=50, required=False)
    due = forms.DateField(
        label="Due date",
        widget=forms.DateInput({"type": "date"}),
        error_messages={"required": "Say by when you will know."},
    )
    reasoning = WritingField(label="Reasoning", help_text="Frozen with the forecast, for you to read afterwards.")
    zone = forms.CharField(required=False, max_length=64, widget=forms.HiddenInput({"data-own-zone": True}))

    def __init__(self, data: Any = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        read_together(self, ["low", "high"])
        for name in ("low", "high"):
            self.fields[name].unit = self["unit"].data or ""  # type: ignore[attr-defined]

    def clean(self) -> None:
        if not self.errors.keys().isdisjoint(["probability", "base_rate", "low", "high"]):
            return
        if self.cleaned_data["low"] is None and self.cleaned_data["high"] is None:
            self._check_probability()
        else:
            self._check_range()

    def entry(self) -> dict[str, Any]:
        values = self.cleaned_data
        return {name: values.get(name, "") for name in ("claim", "reasoning", "unit", "zone")} | {
            "forecast": [values[name] for name in ("probability", "low", "high") if values[name] is not None],
            "base_rate": None if values["base_rate"] is None else [values["base_rate"]],
            "due": values["due"].isoformat(),
        }

    def _check_probability(self) -> None:
        if self.cleaned_data["probability"] is None:
            self.add_error("probability", "Give a probability, or else a range below.")
        if self.cleaned_data.get("unit"):
            self.add_error("unit", "A unit goes with a range, not with a probability.")

    def _check_range(self) -> None:
        low, high = self.cleaned_data["low"], self.cleaned_data["high"]
        if self.cleaned_data["probability"] is not None:
            self.add_error("probability", "Give either a probability or a range, not both.")
        elif low is None or high is None:
            self.add_error("low" if low is None else "high", "Give both ends of the range.")
        elif high < low:
            self.add_error("high", f"This cannot be less than the low end, {stated_amount(low)}.")
        elif self.cleaned_data["base_rate"] is not None:
            self.add_error("base_rate", "A base rate goes with a probability, not with a range.")


class ReviewForm(forms.Form):
    """The boxes under an entry: its actual value, and a review note."""

    use_required_attribute = False

    actual = forms.CharField(label="The actual value", required=False)
    note = WritingField(label="Review note")

    def __init__(self, entry: Forecast, data: Any = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial, prefix=f"e{entry.pk}", label_suffix="")
        self.entry = entry
        terms, label = entry.question.terms, self.fields["actual"].label
        if entry.question.kind.measure(terms) is NUMBERS:
            self.fields["actual"] = outcome_field(terms, label=label)
        self.fields["actual"].error_messages["required"] = "Enter the value that it came to."
        self.fields["actual"].widget.attrs["data-enter"] = self.add_prefix("resolve")
        # Only Resolve reads the value.
        self.fields["actual"].required = self.add_prefix("resolve") in self.data

    def clean(self) -> None:
        if not self.fields["actual"].required:
            self.errors.pop("actual", None)

    def refuse(self, refusal: Refused) -> None:
        question = self.entry.question
        measure = question.kind.measure(question.terms)
        if measure and refusal.field == "outcome" and refusal.code == "invalid":
            self.add_error("actual", f"Enter {measure.description}.")
        elif refusal.field == "text":
            self.add_error("note", refusal.message)
        else:
            show_refusal(self, refusal)
