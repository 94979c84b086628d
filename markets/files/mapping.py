"""A mapping says everything about how a table is read. Options edit it, and a file or a tournament keeps it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from markets.domain.terms import TERM_NAMES
from markets.files.errors import InputError, Setting, quoted
from markets.files.options import ReadOptions

QUESTION_COLUMNS = (*(name for name in TERM_NAMES if name != "key"), "outcome", "known_at")
PARTS = ("option", "quantile", "lower", "upper", "level")
FORECAST_COLUMNS = ("forecaster", "forecast", "submitted_at", "rationale", *PARTS, "pick")
# The roles that a header of the same name proposes.
NAMED_ROLES = ("question", *QUESTION_COLUMNS, *FORECAST_COLUMNS)
# In turn: one forecaster's forecasts; whether the pick was right; the names of the two sides; what describes the
# forecaster; the evidence for the outcome; and not to be used.
PERSON, CORRECT, SIDES, ATTRIBUTE, EVIDENCE, IGNORE = "person", "correct", "sides", "attribute", "evidence", "ignore"
# These mark a column of forecasts as the chance of no, or as percentages, and leave it its other role.
MARKS = AGAINST, IN_PERCENT = "against", "percent"
ROLES = (*NAMED_ROLES, PERSON, CORRECT, SIDES, ATTRIBUTE, EVIDENCE, IGNORE, AGAINST, IN_PERCENT)
# A role such as option:home says what all of a column's forecasts are for.
PREFIXES = OPTION_PREFIX, QUANTILE_PREFIX, QUESTION_PREFIX = "option:", "quantile:", "question:"
SEVERAL_COLUMNS = {"question", "forecaster", "group", "tags", "submitted_at", "forecast", "outcome", "pick"}
SEVERAL_COLUMNS |= {PERSON, CORRECT, SIDES, ATTRIBUTE, IGNORE, AGAINST, IN_PERCENT}
# The roles that only a file of forecasts has.
ABOUT_FORECASTS = {*FORECAST_COLUMNS, PERSON, ATTRIBUTE, AGAINST, IN_PERCENT} - {"pick"}

# A column of the file of questions is addressed by this and its header.
IN_QUESTIONS = "questions:"
# Two columns that no file has: the name of each row's file, where there are several, and the row's number.
FILE, ROW_NUMBER = "(file)", "(row)"

# The options that a saved mapping holds beside its columns.
NOTATION = ("probabilities", "dates", "decimal", "sheet", "encoding")
SAVED_OPTIONS = ("side", "outcomes", *NOTATION, "closes_at", "early_outcomes", "where", "topics", "skip_bad_rows")
MOST_REMEMBERED = 5

Roles = dict[str, tuple[str, ...]]
# A mapping as TOML or JSON.
Document = dict[str, Any]


class Told(NamedTuple):
    role: str
    header: str


def parse_column_option(text: str) -> Told:
    """Read ROLE=HEADER, or the reverse. An equals sign within a role has a backslash before it."""
    before, after, *_ = (part.strip() for part in [*re.split(r"(?<!\\)=", text, maxsplit=1), ""])
    for role, header in ((before, after), (after, before)):
        kind, colon, name = role.partition(":")
        if header and (role.casefold() in ROLES or (kind.casefold() + colon in PREFIXES and name.strip())):
            return Told(kind.casefold() + colon + name.strip(), header)
    raise InputError(f"--column: write ROLE=HEADER, where the role is option:NAME or one of {', '.join(ROLES)}.")


def told_columns(options: ReadOptions) -> list[Told]:
    """Return the roles that a saved mapping and --column give, with the headers in lower case."""
    told = map(parse_column_option, (*options.saved_columns, *options.columns))
    return [Told(role, header.casefold()) for role, header in told]


@dataclass(frozen=True)
class Mapping:
    """The columns that have each role, and the options that say how their cells are read."""

    roles: Roles
    options: ReadOptions

    @classmethod
    def from_options(cls, options: ReadOptions, addresses: Sequence[str]) -> "Mapping":
        """Return what the options say of the columns at these addresses. --column overrides a saved mapping."""
        told = _find_columns(options.columns, addresses)
        spoken_for = {each for role, columns in told.items() if role not in MARKS for each in columns}
        replaced = {_family(role) for role in told if role not in (PERSON, IGNORE)}
        roles = {
            role: tuple(each for each in columns if each not in spoken_for)
            for role, columns in _find_columns(options.saved_columns, addresses, may_lack=True).items()
            if _family(role) not in replaced
        }
        return cls(roles, options).with_roles(told)

    def __getitem__(self, role: str) -> tuple[str, ...]:
        return self.roles.get(role, ())

    def with_roles(self, more: Roles) -> "Mapping":
        roles = self.roles | {role: tuple(dict.fromkeys(self[role] + columns)) for role, columns in more.items()}
        return replace(self, roles={role: columns for role, columns in roles.items() if columns})

    def with_settings(self, settings: Sequence[Setting]) -> "Mapping":
        """Apply settings whose columns are given by their exact addresses."""
        roles: Roles = {}
        for role, address in (parse_column_option(value or "") for option, value in settings if option == "column"):
            roles[role] = (*roles.get(role, ()), address)
        others = [each for each in settings if each.option != "column"]
        return replace(self.with_roles(roles), options=self.options.adding(others))

    def prefixed(self, prefix: str) -> Roles:
        """Return the columns of each option, quantile or question, by its name."""
        roles = [role for role in self.roles if role.startswith(prefix)]
        return {role.removeprefix(prefix).replace(r"\=", "="): self[role] for role in roles}

    @property
    def forecast_columns(self) -> tuple[str, ...]:
        spread = [each for role, columns in self.roles.items() if role.startswith(PREFIXES) for each in columns]
        return tuple(each for each in (*self["forecast"], *self[PERSON], *spread) if not each.startswith(IN_QUESTIONS))

    @property
    def shape(self) -> str:
        for prefix in PREFIXES:
            if self.prefixed(prefix):
                return f"one column per {prefix.rstrip(':')}"
        if len(self.forecast_columns) > 1 or (self[PERSON] and not self["forecaster"]):
            return "one column per forecaster"
        if not (self.forecast_columns or self["lower"]):
            return "questions alone"
        return "one row per forecast" if self["forecaster"] else "a personal journal"

    def to_document(self) -> Document:
        roles = self.roles
        if len(self["forecast"]) > 1:
            # As people, they leave room for a later copy to have more.
            roles = {role: each for role, each in roles.items() if role != "forecast"} | {PERSON: self.forecast_columns}
        options = {name: value for name in SAVED_OPTIONS if (value := getattr(self.options, name))}
        return options | ({"shape": self.shape, "columns": roles} if roles else {})


def with_document(options: ReadOptions, document: Document) -> ReadOptions:
    """Return the options with a saved mapping's in place of any that were not given."""
    columns = document.get("columns", {})
    for name, value in document.items():
        if name not in (*SAVED_OPTIONS, "shape", "columns"):
            raise InputError(
                f"--mapping: there is no setting '{name}'. There are: {', '.join(SAVED_OPTIONS)}, columns."
            )
        if not _has_right_type(name, value):
            raise InputError(f"--mapping: '{name}' is not written as --save-mapping writes it.")
    saved = {name: document[name] for name in SAVED_OPTIONS if name in document and not getattr(options, name)}
    saved["where"] = options.where or tuple(document.get("where", ()))
    saved["topics"] = (*document.get("topics", ()), *options.topics)
    saved["outcomes"] = (*document.get("outcomes", ()), *options.outcomes)
    saved["saved_columns"] = tuple(f"{role}={header}" for role in columns for header in _listed(columns[role]))
    return replace(options, **saved)


def _has_right_type(name: str, value: object) -> bool:
    if name == "columns":
        return isinstance(value, dict) and all(_has_right_type("where", _listed(each)) for each in value.values())
    if name in ("where", "outcomes", "topics"):
        return isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)
    return isinstance(value, bool if name == "skip_bad_rows" else str)


def _listed(headers: Any) -> Any:
    return [headers] if isinstance(headers, str) else headers


def best_fit(documents: Sequence[Document], addresses: Collection[str]) -> Document:
    """Return the saved mapping that explains most of these columns, if it lacks none that it needs."""
    present = {each.casefold() for each in (*addresses, ROW_NUMBER)}

    def explained(document: Document) -> int:
        found = {
            role: [each.casefold() in present for each in columns] for role, columns in document["columns"].items()
        }
        fits = all(all(found[role]) for role in found if not _is_optional(role)) and any(found.get(PERSON, [True]))
        return sum(map(sum, found.values())) if fits else 0

    return max(filter(explained, documents), key=explained, default={})


def earlier_answers(options: ReadOptions, addresses: Collection[str] | None) -> set[Setting]:
    """Return the settings with which an earlier copy of a table was read, apart from those that were given now.

    Before there are `addresses`, only its sheet can be in doubt.
    """
    if addresses is None:
        return {
            Setting("sheet", each["sheet"]) for each in options.remembered[:1] if "sheet" in each and not options.sheet
        }
    earlier = best_fit(options.remembered, addresses)
    notation = [Setting("probabilities", earlier.get("probabilities"))] if not options.probabilities else []
    notation += [Setting("dates", earlier.get("dates"))] if not options.dates else []
    notation += [Setting("decimal", earlier.get("decimal"))] if not options.decimal else []
    return {*notation, *(Setting("where", each) for each in earlier.get("where", ()) if each not in options.where)}


def _is_optional(role: str) -> bool:
    """Return whether a later copy of a file may lack a column with this role, and still be read alike."""
    incidental = (PERSON, IGNORE, ATTRIBUTE, EVIDENCE, AGAINST, IN_PERCENT, "rationale", "tags", "title")
    return role in incidental or role.startswith(QUESTION_PREFIX)


def _family(role: str) -> str:
    if role == PERSON or role.startswith(PREFIXES):
        return "forecast"
    return "outcome" if role == CORRECT else role


def _find_columns(texts: Sequence[str], addresses: Sequence[str], may_lack: bool = False) -> Roles:
    """Return the addresses that each ROLE=HEADER means.

    A plain header means its column in either file, unless that role's column among the questions is named as such.
    A saved mapping, which `may_lack` columns that it does not need, always names those so.
    """
    by_name = {address.casefold(): address for address in (*addresses, ROW_NUMBER)}
    told = list(dict.fromkeys(map(parse_column_option, texts)))
    addressed = {role for role, header in told if header.startswith(IN_QUESTIONS)}
    roles: Roles = {}
    for role, header in told:
        is_exact = may_lack or role in addressed or role in ABOUT_FORECASTS or role.startswith(PREFIXES)
        names = [header] if is_exact else [header, IN_QUESTIONS + header]
        found = tuple(by_name[name.casefold()] for name in names if name.casefold() in by_name)
        found = found[:1] if role in ("pick", SIDES) else found
        if ROW_NUMBER in found and ROW_NUMBER not in addresses and role not in ("question", "forecaster"):
            raise InputError(f"--column: {ROW_NUMBER} can only be the question or the forecaster.")
        if not found and not (may_lack and _is_optional(role)):
            option = "--mapping" if may_lack else "--column"
            raise InputError(f"{option}: there is no column '{header}'. The columns are: {quoted(addresses, 30)}.")
        roles[role] = (*roles.get(role, ()), *found)
    for role, columns in roles.items():
        files = {each.startswith(IN_QUESTIONS) for each in columns}
        if len(set(columns)) > len(files) and role not in SEVERAL_COLUMNS and not role.startswith(PREFIXES):
            raise InputError(f"--column: {quoted(columns)} cannot all be the {role}.")
    return roles


def remember(documents: Sequence[Document], document: Document) -> list[Document]:
    """Return a tournament's mappings with this one first, in place of any earlier one of the same shape and key."""

    def kind(each: Document) -> object:
        return each["shape"], list(each["columns"].get("question", ())), "outcome" in each["columns"]

    return [document, *(each for each in documents if kind(each) != kind(document))][:MOST_REMEMBERED]
