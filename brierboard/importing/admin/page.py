"""What the import page shows of an upload, and what a press of one of its buttons means.

It has a menu over each of a file's columns, and menus that match new names to stored ones.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from django.core import signing

from brierboard.importing.admin.form import apply_setting, reword_for_page
from brierboard.importing.comparison import Comparison, Names
from brierboard.importing.preview import ImportPreview, preview_import
from brierboard.importing.running import compare
from brierboard.importing.uploads import REFUSALS, Settings, UploadReading, refusal_messages
from markets.files.decoding.allowance import FOR_AN_IMPORT, reading_within
from markets.files.errors import Choice, InputError, Setting
from markets.files.layouts.given import Given
from markets.files.mapping import (
    AGAINST,
    ATTRIBUTE,
    CORRECT,
    IGNORE,
    IN_PERCENT,
    IN_QUESTIONS,
    OPTION_PREFIX,
    PERSON,
    QUANTILE_PREFIX,
    QUESTION_PREFIX,
    ROLES,
    SIDES,
    told_columns,
)
from markets.files.preview import Preview, preview_tables
from markets.files.reader import AuditBundle
from markets.files.table import BLANKS
from markets.models import Upload

QUESTIONS, PEOPLE = "question_matches", "person_matches"
# Changing a key clears the settings that it lists, which were about other columns or stored names.
OUTDATES = {"sheet": ["columns"], "encoding": ["columns"], "slug": [QUESTIONS, PEOPLE]}

# Django refuses a form of over a thousand fields.
MOST_COLUMNS, MOST_NAMES = 100, 300
MOST_UNMATCHED, MOST_OFFERED, MOST_OPTIONS = 50, 200, 12
GUESS = ""
PREFIX_WORDS = {OPTION_PREFIX: "Chance of", QUANTILE_PREFIX: "Quantile", QUESTION_PREFIX: "Forecasts on"}
USUAL_ROLES = {
    IGNORE: "Not used",
    "question": "Question",
    "outcome": "Outcome",
    PERSON: "This forecaster",
    "forecaster": "Who forecast",
    "forecast": "Forecast",
    "submitted_at": "Time made",
    "closes_at": "Deadline",
    "rationale": "Reasoning",
}
OTHER_WORDS = {
    "title": "Question's wording",
    "opens_at": "Opening time",
    "due_at": "When the answer is due",
    "known_at": "When it was known",
    "options": "List of options",
    "quantiles": "List of quantile levels",
    "option": "This row's option",
    "quantile": "This row's quantile level",
    "lower": "Low end of a range",
    "upper": "High end of a range",
    "level": "Confidence of a range",
    "pick": "The side that was picked",
    CORRECT: "Whether the pick was right",
    SIDES: "One side's name",
    ATTRIBUTE: "About the forecaster",
    "source_url": "Source address",
}
OTHER_ROLES = {
    role: OTHER_WORDS.get(role, role.replace("_", " ").capitalize())
    for role in ROLES
    if role not in (*USUAL_ROLES, AGAINST, IN_PERCENT)
}


@dataclass(frozen=True)
class Menu:
    """A drop-down menu about one column or name, its `subject`.

    The chosen value is stored under `setting`. `options` maps each value to its label.
    """

    field: str
    setting: str
    subject: str
    value: str
    options: dict[str, str]
    note: str = ""

    @property
    def title(self) -> str:
        return self.subject.removeprefix(IN_QUESTIONS) if self.setting == "columns" else self.subject

    @property
    def labelled(self) -> list[tuple[str, str]]:
        """The options as pairs of value and label.

        In a template, `options.items` would be the option of that name, if a file had one.
        """
        return list(self.options.items())


class Sheet(NamedTuple):
    """The first rows of one table, with a menu over each column."""

    name: str
    menus: list[Menu]
    rows: list[tuple[str, ...]]
    columns_not_shown: int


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
            title: list(_name_menus(setting, self.settings, self._names.get(setting), self._proposed[setting]))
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
        """Read the files, compare them with the tournament, and note the new and missing names."""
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


def build_sheets(given: Given) -> list[Sheet]:
    previews = preview_tables(given)
    if not previews:
        return []
    told = {each.header for each in told_columns(given.options)}
    options = _outcomes_named(previews)
    sheets = []
    for number, preview in enumerate(previews):
        menus = [
            _column_menu(f"column-{number}-{place}", address, role, options, address.casefold() in told)
            for place, (address, role) in enumerate(islice(preview.roles.items(), MOST_COLUMNS))
        ]
        rows = [row[:MOST_COLUMNS] for row in preview.rows]
        sheets.append(Sheet(preview.table.name, menus, rows, len(preview.roles) - len(menus)))
    return sheets


def _column_menu(field: str, address: str, role: str, options: list[str], is_told: bool) -> Menu:
    named = [role, *(OPTION_PREFIX + name for name in [*options, address.removeprefix(IN_QUESTIONS)])]
    labels = USUAL_ROLES | OTHER_ROLES
    for prefix, words in PREFIX_WORDS.items():
        labels |= {each: f"{words} “{each.removeprefix(prefix)[:40]}”" for each in named if each.startswith(prefix)}
    if is_told:
        labels |= {GUESS: "Undo my choice"}
    return Menu(field, "columns", address, role, labels)


def _outcomes_named(previews: list[Preview]) -> list[str]:
    """Return the distinct outcomes in the files, unless there are many.

    These may be the options that other columns give the chances of.
    """
    names = {
        name
        for preview in previews
        for address, role in preview.roles.items()
        if role == "outcome"
        for name in preview.table.frame[address.removeprefix(IN_QUESTIONS)].unique().head(2 * MOST_OPTIONS)
        if name.lower() not in BLANKS
    }
    return sorted(names) if len(names) <= MOST_OPTIONS else []


def _name_menus(setting: str, settings: Settings, names: Names | None, proposed: Collection[str]) -> Iterator[Menu]:
    """Yield the menus that match the file's new names to stored ones.

    Without `names`, the input was refused, and only what was chosen before can be shown.
    """
    chosen: dict[str, str] = settings.get(setting, {})
    missing = [*filter(None, chosen.values()), *(names.missing[-MOST_OFFERED:] if names else ())]
    unmatched = [name for name in names.new if name not in chosen][:MOST_UNMATCHED] if names and missing else []
    for place, name in enumerate([*chosen, *unmatched]):
        stored, note = chosen.get(name, ""), "Proposed: check it" if name in proposed else ""
        options = {"": "New"} | {each: f"Same as “{each}”" for each in missing}
        if name == stored:
            wording = names.reworded.get(name) if names else None
            options = {name: "Same question, keeping its stored wording"}
            note = f"The file words it “{wording}”" if wording else note
        yield Menu(f"{setting}-{place}", setting, name, stored, options, note)


def _apply_menu_change(settings: Settings, setting: str, subject: str, value: str) -> Settings:
    if setting != "columns":
        return settings | {setting: settings.get(setting, {}) | {subject: value}}
    others = [each for each in settings.get(setting, ()) if each.partition("=")[2].casefold() != subject.casefold()]
    return settings | {setting: others if value == GUESS else [*others, f"{value}={subject}"]}
