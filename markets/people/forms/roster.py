from typing import Any

from django import forms

from accounts.editing import EditModelForm
from markets.files.decoding.sources import Source
from markets.files.rosters import Roster, read_roster
from markets.models import RosterEntry

LARGEST_ROSTER = 2**20


class RosterForm(forms.Form):
    pasted = forms.CharField(
        label="Paste a list",
        required=False,
        strip=False,
        max_length=LARGEST_ROSTER // 2,
        widget=forms.Textarea(
            {"spellcheck": "false", "autocapitalize": "none", "placeholder": "email, name, id, team"}
        ),
        help_text="Addresses, names, or rows from a spreadsheet under any of the headers email, name, id and team.",
    )
    file = forms.FileField(label="Or choose a file", required=False, help_text="CSV or xlsx, of up to 1 MB.")

    def clean(self) -> dict[str, Any]:
        file, has_text = self.cleaned_data.get("file"), bool(self.cleaned_data.get("pasted", "").strip())
        if file and file.size > LARGEST_ROSTER:
            self.add_error("file", "This file is over 1 MB.")
        elif not self.errors and bool(file) == has_text:
            self.add_error("pasted", "Paste a list or choose a file" + (", not both." if has_text else "."))
        return self.cleaned_data

    @property
    def filled_field(self) -> str:
        return "file" if self.cleaned_data["file"] else "pasted"

    def read(self) -> Roster:
        if file := self.cleaned_data["file"]:
            return read_roster(Source(file.name, file.read()))
        return read_roster(Source("Your list", self.cleaned_data["pasted"].encode()), encoding="utf-8")


class EntryForm(EditModelForm):
    class Meta:
        model = RosterEntry
        fields = ["name", "email", "external_id", "team"]
        labels = {"external_id": "Id"}
