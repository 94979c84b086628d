"""The import page's fields, and the reader's messages reworded to name them instead of flags.

A new option of the reader, or a new rule, needs only a row in one of the tables.
"""

import re
from copy import deepcopy
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile

from brierboard.importing.uploads import Settings
from markets.files.errors import Setting
from markets.models.addresses import AddressField
from scoring.core import rules
from scoring.core.metrics import METRICS

LARGEST_UPLOAD = 64 * 2**20
FROM_THE_FILE = "As the file shows"
AS_IT_IS = "The tournament's, or the usual"


class Lines(forms.CharField):
    def __init__(self, label: str, help_text: str) -> None:
        super().__init__(label=label, help_text=help_text, required=False, widget=forms.Textarea({"rows": 2}))

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value


class SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class SeveralFiles(forms.FileField):
    def __init__(self, label: str, help_text: str) -> None:
        super().__init__(label=label, help_text=help_text, required=False, max_length=255, widget=SeveralFilesInput)

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        return [forms.FileField.clean(self, file) for file in data or ()]


def _menu(label: str, unset: str, choices: dict[str, str], help_text: str = "") -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=[("", unset), *choices.items()], required=False, help_text=help_text)


def _text(label: str, help_text: str) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, max_length=200)


def _switch(label: str, help_text: str = "") -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=help_text, required=False)


def _address(help_text: str, required: bool) -> forms.SlugField:
    widget = forms.TextInput({"list": "own-tournaments", "autocomplete": "off"})
    return AddressField(max_length=80).formfield(
        label="Tournament", required=required, help_text=help_text, widget=widget
    )


TOURNAMENT: dict[str, forms.Field] = {
    "slug": _address("The address of one of yours to add to, or a new one, such as office-2026.", required=True),
    "public": _switch("Make it public", "Anyone can then read it."),
    "link_accounts": _switch(
        "Put forecasts into the accounts of the same names",
        "Otherwise someone who shares a name with an account is listed apart from it. This cannot be undone.",
    ),
}
READING: dict[str, forms.Field] = {
    "probabilities": _menu(
        "Forecasts are",
        FROM_THE_FILE,
        {"percent": "Percentages: 80", "fraction": "Fractions: 0.8", "odds": "Decimal odds: 1.25"},
    ),
    "side": _menu("They are the chance of", FROM_THE_FILE, {"yes": "Yes", "no": "No"}),
    "closes_at": _text("Deadline", "For every question that has none, such as 2026-05-02."),
    "dates": _menu("01/02/2026 is", FROM_THE_FILE, {"day-first": "1 February", "month-first": "January 2"}),
    "decimal": _menu("Decimal mark", FROM_THE_FILE, {"point": "A point: 0.5", "comma": "A comma: 0,5"}),
    "timezone": _text("Time zone", "For times without one, such as Europe/Paris. If empty, the tournament's, or UTC."),
    "sheet": _text("Sheet", "The workbook's sheet of forecasts."),
    "encoding": _text("Encoding", "Such as cp1250, if names come out wrong."),
    "where": Lines("Keep only rows where", "One on a line, such as League=Premier, or League!=Cup to drop rows."),
    "topics": Lines("Columns to keep as topics", "One on a line, such as League. The board can then be sliced by it."),
    "outcomes": Lines("Outcomes mean", "One on a line, such as H=home or 0.5=annulled."),
    "early_outcomes": _menu(
        "Outcomes before their deadline", "Ask me", {"known": "Are known now", "ignore": "Are left out"}
    ),
    "skip_bad_rows": _switch("Go on without the rows that cannot be read", "They are counted, by cause."),
    "baseline_from": _text(
        "Baselines from", "This forecaster's first forecasts become the baselines, and they are no entrant."
    ),
    "revisions": _text("Revised outcomes", "For a hub, which version counts: latest, first, or such as 28d."),
    "same_question": Lines("Renamed questions", "For any that no menu offers. One on a line: new name=stored name."),
    "same_person": Lines("Renamed people", "For any that no menu offers. One on a line: new name=stored name."),
    "rest_are_new": _switch("Propose no matches for new names"),
}
RULES: dict[str, forms.Field] = {
    "metric": _menu("Score", AS_IT_IS, {name: metric.title for name, metric in METRICS.items()}),
    "horizon": _text("What counts", "window, where being early counts; close; open; or such as close-7d."),
    "missing": _menu("Missing forecasts", AS_IT_IS, {name: name.capitalize() for name in rules.CHOICES["missing"]}),
    "transform": _menu(
        "Scale of numbers", AS_IT_IS, {"none": "As they are", "log1p": "Logarithmic"}, "For numeric questions."
    ),
    "reference": _text("Reference", "Measure skill against the forecaster of this name, who is then not ranked."),
}
FOLDED = {"How to read the files": READING, "Rules of the primary board": RULES}
# The page's names for the reader's options, where they differ.
SETTING_BY_OPTION = {"column": "columns", "outcome": "outcomes"}
LISTS = ("columns", *(name for name, field in READING.items() if isinstance(field, Lines)))


class UploadForm(forms.Form):
    forecasts = SeveralFiles(
        "Files",
        "CSV, xlsx, JSON, Parquet, a zip of those, a hub's files, a Fatebook or Metaculus export, or an audit bundle.",
    )
    questions = SeveralFiles("Files of questions", "Only if the questions or outcomes are in files of their own.")
    slug = _address("One of yours to add to, or a new address. If empty, it is named after the file.", required=False)

    def clean(self) -> None:
        files = [*self.cleaned_data.get("forecasts", ()), *self.cleaned_data.get("questions", ())]
        if not files and not self.errors:
            raise ValidationError("Choose a file.")
        if sum(file.size for file in files) > LARGEST_UPLOAD:
            raise ValidationError(
                f"That is over the limit of {LARGEST_UPLOAD // 2**20} MiB. Zip it, or ask whoever runs this site "
                "to import it."
            )


class SettingsForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = deepcopy(TOURNAMENT | READING | RULES)

    def about_the_tournament(self) -> list[forms.BoundField]:
        return [self[name] for name in TOURNAMENT]

    def folded(self) -> list[tuple[str, list[forms.BoundField], bool]]:
        """Return the title and fields of each collapsible section, and whether it is open.

        A section is open once anything in it is set.
        """
        parts = {title: [self[name] for name in table] for title, table in FOLDED.items()}
        return [(title, fields, any(field.value() for field in fields)) for title, fields in parts.items()]


def apply_setting(settings: Settings, setting: Setting) -> Settings:
    """Return the page's settings with one of the reader's suggested settings applied."""
    name = SETTING_BY_OPTION.get(setting.option, setting.option.replace("-", "_"))
    if name in LISTS:
        return settings | {name: list(dict.fromkeys([*settings.get(name, ()), setting.value]))}
    return settings | {name: True if setting.value is None else setting.value}


IN_THE_MENU = "Choose it in the menu over its column"
REWORDINGS = [
    (r"Name it with --column \w+=HEADER", IN_THE_MENU),
    (r"Name the columns with --column ROLE=HEADER", "Head the columns question, forecaster, forecast and outcome"),
    (r"with --questions( FILE)?", "under “Files of questions”"),
    (r"give --encoding", "choose its encoding under “How to read the files”"),
    (r"\(see --encoding\)", "(if names look wrong, choose the encoding)"),
    (r"--(save-)?mapping\b", "The earlier import's mapping"),
    (r", add: --baseline-from", f", set “{READING['baseline_from'].label}” to"),
    (r" To slice it, use --tag\.", ""),
    (r" Before importing, --same-\w+ NEW=STORED matches one to a stored one\.", ""),
    (r"import with --link-accounts", f"tick “{TOURNAMENT['link_accounts'].label}”"),
    (r"--column\b", "The menus over the columns"),
    (r"--side\b", f"“{READING['side'].label}”"),
    (r"--closes-at\b", f"“{READING['closes_at'].label}”"),
    (r"--where\b", f"“{READING['where'].label}”"),
    (r"--revisions\b", f"“{READING['revisions'].label}”"),
    (r"--by\b", f"“{READING['topics'].label}”"),
    (r"--baseline-from\b", f"“{READING['baseline_from'].label}”"),
    (r"--outcome\b", f"“{READING['outcomes'].label}”"),
]


def reword_for_page(message: str) -> str:
    for flag, words in REWORDINGS:
        message = re.sub(flag, words, message)
    return message
