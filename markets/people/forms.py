"""The forms that enter models and edit their attributes."""

from typing import Any

from django import forms
from django.http import QueryDict

from accounts.editing import EditForm
from markets.domain.attributes import KNOWN_ATTRIBUTES, LONGEST_ATTRIBUTE_TEXT
from markets.domain.numbers import number_text
from markets.files.attributes import NAME_HEADERS, read_listing
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.headers import normalise_header
from markets.models import Participant
from markets.web.fields import in_plain_digits

DATE_HELP = "Such as 2025-03-01, 2025-03 or 2025."
LABELS = {
    "organisation": ("Organisation", ""),
    "release_date": ("Release date", DATE_HELP),
    "knowledge_cutoff": ("Knowledge cut-off", DATE_HELP),
    "cost": ("Cost", "A number, in the same unit for all your models."),
}


class EnterModelsForm(forms.Form):
    models = forms.CharField(
        label="Names, one a line",
        max_length=200_000,
        widget=forms.Textarea({"rows": 4, "spellcheck": "false"}),
        help_text="Or paste a table with the header name, and any of organisation, release_date, knowledge_cutoff "
        "and cost. A name cannot change later.",
    )

    def clean_models(self) -> list[dict[str, Any]]:
        text = self.cleaned_data["models"]
        lines = [line for line in text.splitlines() if line.strip()]
        if "\t" not in text and not any(normalise_header(cell) in NAME_HEADERS for cell in lines[0].split(",")):
            return [{"name": line} for line in lines]
        try:
            listed = read_listing(InputFile("The table", text.encode()))
        except InputError as error:
            raise forms.ValidationError(list(error.lines)) from None
        return [{"name": each.name, "attributes": each.attributes} for each in listed]


class AttributesForm(EditForm):
    """A form for a model's attributes: the known ones, and any others that it has."""

    def __init__(self, model: Participant, data: QueryDict | None = None) -> None:
        super().__init__(data, prefix="attribute")
        others = sorted(model.attributes.keys() - set(KNOWN_ATTRIBUTES))
        self._names = {name: name for name in KNOWN_ATTRIBUTES} | {
            f"other_{name.encode().hex()}": name for name in others
        }
        for field, name in self._names.items():
            label, help_text = LABELS.get(name, (name, ""))
            value = model.attributes.get(name, "")
            self.fields[field] = forms.CharField(
                label=label,
                help_text=help_text,
                required=False,
                max_length=LONGEST_ATTRIBUTE_TEXT,
                initial=value if isinstance(value, str) else number_text(value),
            )

    def clean_cost(self) -> str:
        return in_plain_digits(self.cleaned_data["cost"].lstrip("$€£"))

    def changes(self) -> dict[str, str]:
        return {name: self.cleaned_data[field] for field, name in self._names.items() if field in self.changed_data}
