"""What the import page shows of an upload, and what a press of one of its buttons then means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.core import signing

from brierboard.importing.admin.form import apply_setting
from brierboard.importing.admin.menus import MOST_NAMES, Menu, Sheet, _apply_menu_change, build_sheets, name_menus
from brierboard.importing.admin.wording import reword_for_page
from brierboard.importing.comparison import Comparison, Names
from brierboard.importing.preview import ImportPreview, preview_import
from brierboard.importing.running import compare
from brierboard.importing.upload_reading import Settings, UploadReading
from brierboard.importing.uploads import REFUSALS, refusal_messages
from markets.files.bundle.inputs import AuditBundle
from markets.files.decoding.allowance import FOR_AN_IMPORT, reading_within
from markets.files.errors import Choice, InputError, Setting
from markets.models import Upload

QUESTIONS, PEOPLE = "question_matches", "person_matches"
# Changing a key clears the settings that it lists, which were about other columns or stored names.
OUTDATES = {"sheet": ["columns"], "encoding": ["columns"], "slug": [QUESTIONS, PEOPLE]}


class ImportPage:
    """The content of an upload's page: either a `preview` or `problems`.

    Its `settings` include the matches that it proposes.
    """

    def __init__(self, upload: Upload, settings: Settings) -> None:
        self.upload, self.settings = upload, settings
        self.sheets: list[Sheet] = []
        self.preview: ImportPreview | None = None
        self.reading_notes: list[str] = []
        self.notes: list[str] = []
        self.problems: list[str] = []
        self.choices: Sequence[Choice] = ()
        self._names: dict[str, Names] = {}
        self._proposed: dict[str, list[str]] = {QUESTIONS: [], PEOPLE: []}
        try:
            self._build_preview()
        except REFUSALS as refusal:
            self.problems = list(map(reword_for_page, refusal_messages(refusal)))
            self.choices = refusal.choices if isinstance(refusal, InputError) else ()
        self.name_menus = {
            title: list(name_menus(setting, self.settings, self._names.get(setting), self._proposed[setting]))
            for title, setting in [("Question", QUESTIONS), ("Forecaster", PEOPLE)]
        }

    @property
    def shown(self) -> str:
        """A signed record of what the page showed, which comes back with the form.

        It tells a menu that was left alone from one that was changed.
        """
        menus: list[Menu] = [menu for sheet in self.sheets for menu in sheet.menus]
        menus += [menu for group in self.name_menus.values() for menu in group]
        shown = {
            "settings": self.settings,
            "menus": [(menu.field, menu.setting, menu.subject, menu.value) for menu in menus],
            "choices": [choice.settings for choice in self.choices],
            "effect": self.preview.effect if self.preview else "",
        }
        return signing.dumps(shown, salt=_salt(self.upload), compress=True)

    def _build_preview(self) -> None:
        reading = UploadReading(self.upload, self.settings)
        self.sheets = _sheets(reading)
        comparison = self._compare(reading)
        # Once questions are matched, their forecasts can show who is who, and the other way round.
        while self._propose():
            reading = UploadReading(self.upload, self.settings)
            comparison = self._compare(reading)
        self.preview = preview_import(comparison, reading.plan)
        self.notes = list(map(reword_for_page, self.preview.notes))

    def _compare(self, reading: UploadReading) -> Comparison:
        with reading_within(FOR_AN_IMPORT):
            dataset = reading.dataset()
        self.reading_notes = list(map(reword_for_page, dataset.notes))
        comparison = compare(dataset, reading.plan)
        self._names = {QUESTIONS: comparison.question_names, PEOPLE: comparison.people_names}
        return comparison

    def _propose(self) -> bool:
        """Add likely matches to the settings, as many as get a menu. Say if there were any."""
        before = self.settings
        for setting, names in self._names.items():
            chosen = self.settings.get(setting, {})
            if proposals := dict(islice(names.likely.items(), max(0, MOST_NAMES - len(chosen)))):
                self.settings = self.settings | {setting: proposals | chosen}
                self._proposed[setting] += proposals
        return self.settings != before


def _sheets(reading: UploadReading) -> list[Sheet]:
    with reading_within(FOR_AN_IMPORT):
        given = reading.given()
        return [] if AuditBundle().recognises(given) else build_sheets(given)


@dataclass(frozen=True)
class Answer:
    """The settings that a posted page asks for.

    `previewed` is the effect that the page showed. It is empty if any setting has changed since.
    """

    settings: Settings
    previewed: str


def read_answer(upload: Upload, posted: Mapping[str, Any], fields: Settings) -> Answer:
    """Read a posted page. Raise BadSignature unless it is a page of this upload."""
    shown = signing.loads(posted.get("shown", ""), salt=_salt(upload))
    before = shown["settings"]
    settings = before | fields
    for field, setting, subject, value in shown["menus"]:
        if _lines(posted.get(field, value)) != _lines(value):
            settings = _apply_menu_change(settings, setting, subject, posted[field].replace("\r\n", "\n"))
    for place, choice in enumerate(shown["choices"]):
        if posted.get("choice") == str(place):
            for each in choice:
                settings = apply_setting(settings, Setting(*each))
    outdated = [
        name
        for cause, names in OUTDATES.items()
        if (settings.get(cause) or None) != before.get(cause)
        for name in names
    ]
    settings = {name: value for name, value in settings.items() if value and name not in outdated}
    return Answer(settings, shown["effect"] if settings == before else "")


def _lines(value: str) -> list[str]:
    """Split a value into lines, since browsers send their own line ends."""
    return value.splitlines()


def _salt(upload: Upload) -> str:
    return f"upload {upload.pk}"
