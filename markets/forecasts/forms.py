"""Forecasts as people type them: in percent, or in the question's unit."""

from collections.abc import Sequence
from datetime import date, datetime
from itertools import pairwise
from typing import Any

from django import forms

from markets.domain.errors import Refused
from markets.domain.measures import NUMBERS
from markets.domain.numbers import number_text, percent_to_edit, stated_amount
from markets.domain.times import parse_iso, to_instant, to_microseconds
from markets.domain.types.ordered import FEW_OPTIONS, are_whole_days
from markets.forecasts.guesses import from_guessed_count, from_guesses, is_count
from markets.models import Question
from markets.web.boxes import AmountField, PercentField, WritingField
from markets.web.fields import read_together, show_refusal

# The service's own messages are for programs, which know a question by its id.
REFUSALS_OF_A_QUESTION = {
    "closed": "This question no longer takes forecasts, so this was not saved.",
    "changed": "This question was edited just as you sent this. Read it again, and then submit.",
    "not_found": "This question is not open to you, so this was not saved.",
}


class ForecastForm(forms.Form):
    """A form with a box for each number of a forecast."""

    def __init__(self, question: Question, data: Any = None, prefix: str | None = None) -> None:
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
        if self.has_total:
            for field in inputs.values():
                field.required = False

    def inputs(self) -> dict[str, forms.Field]:
        return {
            f"value{number}": AmountField(self.terms.baseline, self.terms.unit, label=label)
            if self.kind.takes_quantiles
            else PercentField(label=f"{label} (%)")
            for number, label in enumerate(self.kind.labels(self.terms))
        }

    def start_from(self, values: Sequence[float], guesses: Sequence[float | str]) -> None:
        """Fill the boxes with a stored forecast."""
        texts = map(number_text if self.kind.takes_quantiles else percent_to_edit, values)
        self.initial = dict(zip(self.value_names, texts, strict=False))

    def value_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.value_names]

    def values(self) -> list[float]:
        """Return the forecast's numbers, with 0 for an option that was left blank."""
        return [self.cleaned_data[name] or 0.0 for name in self.value_names]

    def guesses(self) -> list[float | str]:
        return []

    def clean(self) -> None:
        if self.is_withdrawal:
            for name in self.value_names:
                self.errors.pop(name, None)
        elif self.errors.keys().isdisjoint(self.value_names):
            self.check_together()

    def check_together(self) -> None:
        if all(self.cleaned_data[name] is None for name in self.value_names):
            self.add_error(None, "Give at least one option a percentage.")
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
    """A form that takes a low, a middle and a high guess, for a question of many ordered options.

    The guesses are stored only once their author has been shown the distribution that they make.
    """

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

    def start_from(self, values: Sequence[float], guesses: Sequence[float | str]) -> None:
        self.lacks_guesses = bool(values) and not guesses
        places = {option: place for place, option in enumerate(self.terms.options)}
        shown = [places.get(guess, guess) if isinstance(guess, str) else guess for guess in guesses]
        self.initial = dict(zip(self.GUESSES, shown, strict=False))

    def check_together(self) -> None:
        try:
            self.distribution = self._distribution()
        except Refused as refusal:
            show_refusal(self, refusal)

    def values(self) -> list[float]:
        return self.distribution

    def guesses(self) -> list[float | str]:
        typed = [self.cleaned_data[name] for name in self.GUESSES]
        if self.terms.options:
            return [self.terms.options[place] for place in typed]
        return [guess.isoformat() if isinstance(guess, date) else guess for guess in typed]

    @property
    def preview_key(self) -> str:
        return "|".join(str(self.cleaned_data[name]) for name in self.GUESSES)

    @property
    def is_confirmed(self) -> bool:
        was_shown = self.data.get(self.add_prefix("previewed")) == self.preview_key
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
            return from_guessed_count(range(len(self.terms.options) - 1), *guesses)
        edges = [measure.position(edge) for edge in self.terms.edges]
        if measure is NUMBERS:
            return (from_guessed_count if is_count(edges, guesses) else from_guesses)(edges, *guesses)
        if are_whole_days(self.terms):
            days = [datetime.fromisoformat(str(edge)).astimezone(self.terms.zone) for edge in self.terms.edges]
            return from_guessed_count(map(date.toordinal, days), *map(date.toordinal, guesses))
        return from_guesses(edges, *map(self._instant, self.GUESSES))

    def _instant(self, name: str) -> int:
        return to_microseconds(to_instant(parse_iso(self.cleaned_data[name], name), name, self.terms.zone))


def forecast_form(
    question: Question,
    data: Any = None,
    standing: Sequence[float] = (),
    guesses: Sequence[float | str] = (),
    prefix: str | None = None,
) -> ForecastForm:
    is_long = question.kind.has_order and question.kind.width(question.terms) > FEW_OPTIONS
    form = (GuessesForm if is_long else ForecastForm)(question, data, prefix)
    form.start_from(standing, guesses)
    return form
