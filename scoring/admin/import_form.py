from django import forms

from markets.files.options import CHOICES
from scoring.core import rules


def _choice(choices: tuple[str, ...], help_text: str = "") -> forms.ChoiceField:
    return forms.ChoiceField(
        choices=[("", "–"), *((each, each) for each in choices)], required=False, help_text=help_text
    )


class ImportForm(forms.Form):
    forecasts = forms.FileField(
        required=False,
        max_length=255,
        help_text="CSV, TSV, xlsx, JSON Lines, a Fatebook or Metaculus export, or an audit bundle.",
    )
    questions = forms.FileField(required=False, max_length=255, help_text="Only if the outcomes are in a second file.")
    upload = forms.IntegerField(required=False, widget=forms.HiddenInput)
    slug = forms.SlugField(label="Tournament address", max_length=80, help_text="A new one, or one of yours to add to.")
    public = forms.BooleanField(required=False)
    timezone = forms.CharField(
        label="Time zone", required=False, help_text="For times without one. The tournament's, or UTC."
    )
    metric = _choice(rules.CHOICES["metric"], "For the primary board.")
    horizon = forms.CharField(required=False)
    columns = forms.CharField(
        label="--column",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="One a line, such as forecast=My guess.",
    )
    probabilities = _choice(CHOICES["probabilities"], "This and the rest are needed only if a message asks for them.")
    dates = _choice(CHOICES["dates"])
    decimal = _choice(CHOICES["decimal"])
    sheet = forms.CharField(required=False)
    encoding = forms.CharField(required=False)
