"""Forecasts as people type them: in percent, or in the question's unit."""

from collections.abc import Sequence
from datetime import datetime, time
from itertools import pairwise
from typing import Any

from django import forms

from markets.domain.edges import are_whole_days
from markets.domain.errors import Refused
from markets.domain.guesses import from_guessed_options, from_guesses
from markets.domain.measures import INSTANTS, NUMBERS
from markets.domain.moments import from_microseconds, parse_iso, place, to_microseconds
from markets.domain.numbers import number_text
from markets.domain.recovered_guesses import guessed_options, guesses_behind
from markets.domain.stated import percent_to_edit, stated_amount
from markets.domain.types.ordered import FEW_OPTIONS
from markets.forms.boxes import AmountField, PercentField, WritingField
from markets.forms.fields import read_together, show_refusal
from markets.models import Question

# The service's own messages are for programs, which know a question by its id.
REFUSALS_OF_A_QUESTION = {
    "closed": "This question no longer takes forecasts, so this was not saved.",
    "changed": "This question was edited just as you sent this. Read it again, and then submit.",
    "not_found": "This question is not open to you, so this was not saved.",
}


class ForecastForm(forms.Form):
    """A box for each number of the forecast, which starts from the `standing` one."""

    def __init__(
        self, question: Question, data: Any = None, standing: Sequence[float] = (), prefix: str | None = None
    ) -> None:
        # On a sheet, most cards are left blank.
        super().__init__(data, prefix=prefix, label_suffix="", use_required_attribute=prefix is None)
        self.question, self.terms, self.kind = question, question.terms, question.kind
        inputs = self.inputs()
        self.value_names = list(inputs)
        self.fields.update(inputs)
        read_together(self, self.value_names)
        self.fields["rationale"] = WritingField(
            label="Reasoning", help_text="Optional. It cannot be edited later, and is shown once unsealed."
        )
        if standing:
            self.initial = dict(zip(self.value_names, self.as_typed(standing), strict=False))

    def inputs(self) -> dict[str, forms.Field]:
        return {
            f"value{number}": AmountField(self.terms.baseline, self.terms.unit, label=label)
            if self.kind.takes_quantiles
            else PercentField(label=f"{label} (%)")
            for number, label in enumerate(self.kind.labels(self.terms))
        }

    def as_typed(self, values: Sequence[float]) -> list[Any]:
        return list(map(number_text if self.kind.takes_quantiles else percent_to_edit, values))

    def value_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.value_names]

    def values(self) -> list[float]:
        return [self.cleaned_data[name] for name in self.value_names]

    def clean(self) -> None:
        if self.is_withdrawal:
            for name in self.value_names:
                self.errors.pop(name, None)
        elif self.errors.keys().isdisjoint(self.value_names):
            self.check_together()

    def check_together(self) -> None:
        if not self.kind.takes_quantiles:
            return
        for (_, low), (name, high) in pairwise(zip(self.value_names, self.values(), strict=True)):
            if high < low:
                self.add_error(name, f"This cannot be less than the number before it, {stated_amount(low)}.")

    def refuse(self, refusal: Refused) -> None:
        if refusal.field == "question" and refusal.code in REFUSALS_OF_A_QUESTION:
            self.add_error(None, REFUSALS_OF_A_QUESTION[refusal.code])
        else:
            show_refusal(self, refusal)

    @property
    def has_total(self) -> bool:
        """Whether its boxes must add up to 100%."""
        return len(self.value_names) > 1 and isinstance(self.fields[self.value_names[0]], PercentField)

    @property
    def is_withdrawal(self) -> bool:
        return self.add_prefix("withdraw") in self.data

    @property
    def is_confirmed(self) -> bool:
        """Whether its author has seen what will be stored."""
        return True


class GuessesForm(ForecastForm):
    """For many ordered options: three guesses, which are stored only once their distribution has been shown."""

    is_previewed = True
    GUESSES = {
        "low": ("Low guess", "A 10% chance that it is lower."),
        "middle": ("Middle guess", "As likely lower as higher."),
        "high": ("High guess", "A 10% chance that it is higher."),
    }

    def inputs(self) -> dict[str, forms.Field]:
        fields = {name: self._guess_field(label, help_text) for name, (label, help_text) in self.GUESSES.items()}
        for field in fields.values():
            field.error_messages["required"] = "Give all three guesses."
        return fields

    def as_typed(self, values: Sequence[float]) -> list[Any]:
        measure = self.kind.measure(self.terms)
        if measure is None:
            return guessed_options(values)
        guesses = guesses_behind([measure.position(edge) for edge in self.terms.edges], values)
        return list(map(number_text if measure is NUMBERS else self._moment_text, guesses))

    def check_together(self) -> None:
        try:
            self.distribution = self._distribution()
        except Refused as refusal:
            show_refusal(self, refusal)

    def values(self) -> list[float]:
        return self.distribution

    @property
    def guesses(self) -> str:
        return "|".join(str(self.cleaned_data[name]) for name in self.GUESSES)

    @property
    def is_confirmed(self) -> bool:
        was_shown = self.data.get(self.add_prefix("previewed")) == self.guesses
        return was_shown and self.add_prefix("preview") not in self.data

    def _guess_field(self, label: str, help_text: str) -> forms.Field:
        measure = self.kind.measure(self.terms)
        if measure is None:
            choices = [("", "–"), *enumerate(self.terms.options)]
            return forms.TypedChoiceField(label=label, help_text=help_text, choices=choices, coerce=int)
        if measure is NUMBERS:
            label += f" ({self.terms.unit})" if self.terms.unit else ""
            edges = list(map(measure.position, self.terms.edges))
            return AmountField(edges, self.terms.unit, label=label, help_text=help_text)
        help_text = help_text.replace("lower", "earlier").replace("higher", "later")
        if are_whole_days(self.terms):
            return forms.DateField(label=label, help_text=help_text, widget=forms.DateInput({"type": "date"}))
        widget = forms.TextInput({"type": "datetime-local"})
        return forms.CharField(label=f"{label} ({self.terms.zone})", help_text=help_text, max_length=64, widget=widget)

    def _distribution(self) -> list[float]:
        guesses, measure = [self.cleaned_data[name] for name in self.GUESSES], self.kind.measure(self.terms)
        if measure is None:
            return from_guessed_options(len(self.terms.options), *guesses)
        if measure is INSTANTS:
            guesses = [self._instant(name) for name in self.GUESSES]
        return from_guesses([measure.position(edge) for edge in self.terms.edges], *guesses)

    def _instant(self, name: str) -> int:
        """A day stands for its noon."""
        typed = self.cleaned_data[name]
        written = parse_iso(typed, name) if isinstance(typed, str) else datetime.combine(typed, time(12))
        return to_microseconds(place(written, name, self.terms.zone))

    def _moment_text(self, position: float) -> str:
        try:
            local = from_microseconds(round(position)).astimezone(self.terms.zone)
        except (OverflowError, ValueError):
            # A nearly flat distribution puts its outer percentiles beyond the calendar.
            return ""
        return f"{local:%Y-%m-%d}" if are_whole_days(self.terms) else f"{local:%Y-%m-%dT%H:%M}"


def forecast_form(
    question: Question, data: Any = None, standing: Sequence[float] = (), prefix: str | None = None
) -> ForecastForm:
    is_long = question.kind.has_order and question.kind.width(question.terms) > FEW_OPTIONS
    return (GuessesForm if is_long else ForecastForm)(question, data, standing, prefix)
