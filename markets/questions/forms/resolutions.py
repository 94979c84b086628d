from datetime import datetime

from django import forms
from django.http import QueryDict
from django.utils.text import capfirst

from markets.domain.errors import Refused
from markets.domain.history import LONGEST_EVIDENCE
from markets.domain.measures import NUMBERS
from markets.domain.times import as_typed
from markets.domain.types import type_of
from markets.domain.validity import is_value
from markets.models import Question
from markets.questions.resolutions import NO_RESOLUTION, has_untimed_outcome
from markets.web.boxes import outcome_field
from markets.web.fields import show_refusal

# No option can contain a bar, so these two cannot be mistaken for one.
TAKE_BACK = "|take-back"
VALUE = "|number"
VALUE_CHOICE = "It came to the value below"


class ResolutionForm(forms.Form):
    outcome = forms.ChoiceField(label="What happened?", widget=forms.RadioSelect)
    number = forms.CharField(label="The value", required=False, max_length=64)
    known_at = forms.CharField(label="When did it become knowable?", required=False, max_length=64)
    evidence = forms.CharField(
        label="On what evidence?",
        max_length=LONGEST_EVIDENCE,
        widget=forms.Textarea({"rows": 4}),
        help_text="Public. Say what the source showed or, for an annulment or a change, give the reason.",
    )
    replaces = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, question: Question, data: QueryDict | dict | None = None) -> None:
        self.latest = question.resolution_id or NO_RESOLUTION
        super().__init__(data.dict() if isinstance(data, QueryDict) else data, initial={"replaces": self.latest})
        self.terms, self.zone = question.terms, question.tournament.zone
        measure = question.kind.measure(self.terms)
        outcomes = [(VALUE, VALUE_CHOICE)] if measure else []
        for stored, label in question.kind.named_outcomes(self.terms).items():
            # An organiser's own options are shown as they were typed.
            shown = label if self.terms.options else capfirst(label)
            outcomes.append((stored, f"All that is known is: {label}" if measure else shown))
        outcomes += [
            ("annulled", "Annul it: the question cannot be settled fairly"),
            ("disputed", "Mark it disputed: leave it out until that is settled"),
        ]
        if question.outcome:
            outcomes.append((TAKE_BACK, "Take the resolution back (the question stays closed)"))
        self.fields["outcome"].choices = outcomes  # type: ignore[attr-defined]
        self.fields["known_at"].help_text = (
            "The earliest moment anyone could have known. Forecasts from then on do not count. Write a time "
            f"such as 2027-03-01 14:30 (in {question.tournament.timezone}), a date, “deadline” or “now”."
        )
        if has_untimed_outcome(question):
            self.fields["known_at"].help_text += " The imported outcome had no time, so you can leave this empty."
        if measure is NUMBERS:
            label, help_text = "The value", "Such as 1,500 or 2.5."
            self.fields["number"] = outcome_field(self.terms, label=label, help_text=help_text)
        elif measure:
            self.fields["number"].help_text = f"{capfirst(measure.description)}."
        else:
            del self.fields["number"]

    def propose(self, outcome: str, known_at: datetime | None, evidence: str = "") -> None:
        """Fill the form with a proposed resolution. Without a time, any earlier one stays."""
        chosen = {"outcome": VALUE, "number": outcome} if is_value(self.terms, outcome) else {"outcome": outcome}
        self.initial.update({"number": ""} | chosen, evidence=evidence)
        if known_at:
            self.initial["known_at"] = as_typed(known_at, "known_at", self.zone, self.terms.closes_at)

    def clean_number(self) -> str:
        value = self.cleaned_data["number"]
        return "" if value is None else str(value)

    def clean(self) -> None:
        outcome, value = self.cleaned_data.get("outcome"), self.cleaned_data.get("number")
        if outcome == VALUE and value == "":
            self.add_error("number", "Give the value.")
        if value and outcome in type_of(self.terms).named_outcomes(self.terms):
            self.add_error("number", f"To use this value, choose “{VALUE_CHOICE}”. Otherwise, empty the box.")

    def answers(self) -> tuple[str, str, str]:
        """Return the outcome, when it was knowable and the evidence, as `resolve` takes them."""
        values = self.cleaned_data
        outcome = {TAKE_BACK: "", VALUE: values.get("number", "")}.get(values["outcome"], values["outcome"])
        return outcome, values["known_at"], values["evidence"]

    def show(self, refusal: Refused) -> None:
        if refusal.field == "outcome" and self.cleaned_data.get("outcome") == VALUE:
            refusal.field = "number"
        show_refusal(self, refusal)

    def accept_latest_resolution(self) -> None:
        """Make the form replace the question's latest resolution when it is next submitted.

        The page now shows the other admin's resolution, so submitting again is a choice to replace
        it.
        """
        self.data = {**self.data, "replaces": self.latest}
