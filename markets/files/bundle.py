"""Opens an audit bundle, refusing any whose histories or people no instance could have recorded.

docs/audit.md describes the format.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property
from typing import Any

import numpy as np

from markets.domain.attributes import Attributes, read_attributes
from markets.domain.errors import Refused
from markets.domain.history import Amended, Extension, Resolved, check_extension, history_dates, is_in_time
from markets.domain.length import Length
from markets.domain.revisions import read_rule
from markets.domain.signing import MANIFEST_CONTEXT, is_signed
from markets.domain.team_names import TeamNames, team_name
from markets.domain.teams import Membership
from markets.domain.terms import LONGEST_NAME, LONGEST_REASON, TEXT_LIMITS
from markets.domain.times import YEARS, zone_named
from markets.domain.validity import read_outcome, status_of
from markets.files.assembling.assembly import assemble
from markets.files.dataset import Dataset, Forecaster, QuestionRow, Versions
from markets.files.decoding.delimited import read_exact
from markets.files.decoding.sources import DamagedZip, InputFile
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.table import Table

FORMAT, VERSION = "brierboard-audit", 3
MANIFEST, SIGNATURE, TOURNAMENT = "manifest.json", "manifest.sig", "tournament.json"
ROUNDS, CHANGES = "rounds.json", "changes.json"
SETTINGS = ("title", "description", "timezone", "organisers_compete", "open_crowd", "is_simulated")

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Why each kind of forecaster can be unranked, short of a disqualification. None is a ranked one.
UNRANKED_REASONS = {
    "human": (None, "organiser"),
    "imported": (None, "organiser"),
    "bot": (None, "organiser", "secondary_bot"),
    "market": ("market",),
    "model": (None, "late_model"),
}


class Mismatch(InputError):
    """The bundle is not what it claims to be."""


@contextmanager
def well_formed(what: str) -> Iterator[None]:
    """Report any error that malformed JSON causes inside the block as a Mismatch."""
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, IndexError, RecursionError) as error:
        raise Mismatch(f"{what} is malformed: {type(error).__name__}: {error}") from None


class Bundle:
    """An opened audit bundle, whose hashes and signature have been checked.

    The caller must check whose key signed it.
    """

    def __init__(self, name: str, members: dict[str, bytes]) -> None:
        self.name, self.members = name, members
        if MANIFEST not in members:
            raise InputError(f"{name}: this is not an audit bundle: it has no {MANIFEST}.")
        with well_formed(name):
            self.manifest = json.loads(members[MANIFEST])
            self.version: int = self.manifest["version"]
            if self.manifest["format"] != FORMAT or self.version not in range(1, VERSION + 1):
                raise InputError(f"{name}: its format is not {FORMAT} 1 to {VERSION}. A newer Brierboard may read it.")
            self.public_key: str = self.manifest["public_key"]
            for member in sorted({*members, *self.manifest["files"]} - {MANIFEST, SIGNATURE}):
                found = hashlib.sha256(members[member]).hexdigest() if member in members else None
                if found != self.manifest["files"].get(member):
                    raise Mismatch(f"{name}: {member} does not match its hash in the manifest.")
            if not is_signed(
                self.public_key, MANIFEST_CONTEXT + members[MANIFEST], members[SIGNATURE].decode().strip()
            ):
                raise Mismatch(f"{name}: the manifest's signature is not valid.")
            self.tournament: dict[str, Any] = json.loads(members[TOURNAMENT])
            self.created_at = read_moment(self.manifest["created_at"])

    @classmethod
    def of(cls, source: InputFile) -> "Bundle":
        """Open a zip, or the folder that it was unzipped to."""
        try:
            files = (
                {name: each.data for name, each in source.members.items()} if source.is_container else source.unpack()
            )
        except DamagedZip as damage:
            raise Mismatch(*damage.lines) if source.is_zip else damage from None
        return cls(source.name, files)

    def dataset(self, now: datetime) -> Dataset:
        """Read the bundle as a dataset, refusing anything dated later than `now`."""
        with well_formed(self.name):
            asked = read_exact("questions.csv", self.members["questions.csv"])
            options = ReadOptions(
                zone_named(self.tournament["timezone"]), probabilities="fraction", decimal="point", now=now
            )
            dataset = assemble(self._forecast_table, asked, options, {}, exact=True)
            questions = [self._add_history(row, now) for row in dataset.questions]
            people = _read_forecasters(self.tournament, self.public_key)
            read_memberships(self.tournament, now)
            _check_boards_listed(self.tournament["boards"])
            for name in SETTINGS:
                stored_text(str(self.tournament[name]))
            places = {person.name: place for place, person in enumerate(people)}
            renumbered = np.array([places[person.name] for person in dataset.forecasters], dtype=np.int64)
            log = replace(dataset.log, forecaster=renumbered[dataset.log.forecaster])
            notes = [f"Read {self.name} as an audit bundle, whose hashes and signature agree.", *dataset.notes]
            origin = f"{self.public_key}/{stored_text(self.tournament['slug'], 80)}"
            length = _read_length(self.tournament, questions, now)
            versions = Versions(length.revisions, True, length.newest_versions) if length.revisions else None
            about = (self.tournament, origin, length, self.created_at, versions, self.members)
            return Dataset(questions, people, log, {}, notes, *about)

    @property
    def has_public_record(self) -> bool:
        """Whether it lists changes. Formats before 3 do not, and nor does a journal, which ranks nobody."""
        return self.version >= 3 and not self.tournament["is_journal"]

    def witnessed(self) -> np.ndarray | None:
        """Return whether the instance timed each forecast itself, or None for format 1."""
        if self.version == 1:
            return None
        self._forecast_table.require("imported")
        return (self._forecast_table.frame["imported"] == "no").to_numpy()

    @cached_property
    def _forecast_table(self) -> Table:
        return read_exact("forecasts.csv", self.members["forecasts.csv"])

    def _add_history(self, row: QuestionRow, now: datetime) -> QuestionRow:
        amendments = map(_read_amendment, self.tournament["amendments"].get(row.terms.key, ()))
        resolutions = map(_read_resolution, self.tournament["resolutions"].get(row.terms.key, ()))
        row = replace(row, amendments=tuple(amendments), resolutions=tuple(resolutions))
        if self.version < 3 and any(each.title for each in row.amendments):
            raise Mismatch(f"The title of '{row.terms.key}' is mended, in a format that has no record of changes.")
        _check_history(row, now)
        return row


def _read_amendment(row: dict[str, Any]) -> Amended:
    earlier_closes_at = read_moment(row["earlier_closes_at"]) if row["earlier_closes_at"] else None
    closes_at = read_moment(row["closes_at"]) if row["closes_at"] else None
    titles = (stored_text(row.get(name, ""), TEXT_LIMITS["title"]) for name in ("earlier_title", "title"))
    return Amended(stored_text(row["text"]), earlier_closes_at, closes_at, read_moment(row["created_at"]), *titles)


def _read_resolution(row: dict[str, Any]) -> Resolved:
    known_at = read_moment(row["known_at"]) if row["known_at"] else None
    return Resolved(stored_text(row["outcome"]), known_at, stored_text(row["evidence"]), read_moment(row["created_at"]))


def _check_history(row: QuestionRow, now: datetime) -> None:
    try:
        for amendment in row.amendments:
            _check_amendment(amendment)
        for place, resolution in enumerate(row.resolutions):
            _check_resolution(row, resolution, row.resolutions[place - 1].outcome if place else "")
    except Refused as refusal:
        raise Mismatch(f"The history of '{row.terms.key}' breaks the rules. {refusal}") from None
    if any(date > now for date in history_dates(row.amendments, row.resolutions)):
        raise Mismatch(f"The history of '{row.terms.key}' runs into the future.")
    standing = (row.resolutions[-1].outcome, row.resolutions[-1].known_at) if row.resolutions else ("", None)
    if standing != (row.outcome, row.known_at):
        raise Mismatch(f"In the bundle, the outcome of '{row.terms.key}' is not the last in its history.")


def _read_forecasters(record: dict[str, Any], public_key: str) -> list[Forecaster]:
    people = []
    for row in record["forecasters"]:
        name, reason = stored_text(row["name"], LONGEST_NAME), stored_text(row["disqualification"], LONGEST_REASON)
        origin = f"{public_key}/{int(row['id'])}"
        is_organiser, is_renamed = (row.get(flag) is True for flag in ("is_organiser", "is_renamed"))
        person = Forecaster(
            name,
            row["kind"],
            reason,
            row["unranked"],
            origin,
            _read_forecaster_attributes(row),
            is_organiser,
            is_renamed,
        )
        _check_standing(person, record["organisers_compete"], models_compete(record))
        people.append(person)
    for identities in ({person.name for person in people}, {person.origin for person in people}):
        if len(identities) < len(people):
            raise Mismatch("Two forecasters in the bundle share a name or an id.")
    return people


def models_compete(record: dict[str, Any]) -> bool:
    """Return whether the bundle's models are ranked. Older bundles do not say, and have none."""
    stated = record.get("models_compete", False)
    if not isinstance(stated, bool):
        raise ValueError("models_compete is not true or false")
    return stated


def _read_length(record: dict[str, Any], questions: list[QuestionRow], now: datetime) -> Length:
    """Read the tournament's planned length and finish. Format 1 has neither, and so is running."""
    counts = [record.get(name) for name in ("planned_questions", "questions_at_start")]
    if not all(count is None or (type(count) is int and 0 <= count < 2**31) for count in counts):
        raise ValueError("a number of questions is not a whole number")
    finished_at = read_moment(record["finished_at"]) if record.get("finished_at") else None
    if finished_at and (finished_at > now or not all(row.resolutions for row in questions)):
        raise Mismatch("The tournament cannot have finished then: it is in the future, or a question was unsettled.")
    try:
        rule = record.get("revisions") and read_rule(record["revisions"])
    except Refused as refusal:
        raise ValueError(refusal.message) from None
    listed = record.get("newest_versions", {})
    newest = {key: None if text is None else date.fromisoformat(text) for key, text in listed.items()}
    if any(day and day.year not in YEARS for day in newest.values()):
        raise ValueError("a date in newest_versions is out of range")
    return Length(counts[0], counts[1], finished_at, rule or "", newest)


def read_memberships(record: dict[str, Any], now: datetime) -> dict[int, Membership]:
    """Read the team memberships, by position among the forecasters. Older bundles have none."""
    positions = {person["id"]: position for position, person in enumerate(record["forecasters"])}
    memberships, names = {}, TeamNames()
    for row in record.get("teams", ()):
        position, membership = positions[row["id"]], _read_membership(row)
        person = record["forecasters"][position]
        if position in memberships or person["kind"] == "market":
            raise Mismatch(f"'{person['name']}' is in two teams, or is a market and in one.")
        if (meant := names.settle(membership.team)) != membership.team:
            raise Mismatch(f"The teams '{meant}' and '{membership.team}' could pass for each other.")
        if bool(membership.disqualified_at) != bool(person["disqualification"]):
            raise Mismatch(f"'{person['name']}' is disqualified in their team or in the tournament, but not in both.")
        dates = (membership.joined_at, membership.removed_at, membership.disqualified_at)
        if max(filter(None, dates)) > now:
            raise Mismatch(f"The membership of '{person['name']}' runs into the future.")
        memberships[position] = membership
    return memberships


def _check_boards_listed(boards: list[dict[str, Any]]) -> None:
    for board in boards:
        stored_text(board["title"])
    primary = [board for board in boards if board["is_primary"]]
    if len(primary) != 1 or primary[0]["after_the_fact"]:
        raise Mismatch("The bundle does not have one primary board that was fixed in advance.")


def stored_text(text: str, limit: int | None = None) -> str:
    """Return the text, or raise ValueError if the database could not store it."""
    if UNSTORABLE.search(text) or (limit and len(text) > limit):
        raise ValueError(f"{text[:50]!r} is too long, or is not text")
    return text


def _read_membership(row: dict[str, Any]) -> Membership:
    try:
        is_a_name = team_name(row["team"]) == row["team"] != ""
    except Refused:
        is_a_name = False
    if not is_a_name or not isinstance(row["is_late"], bool):
        raise ValueError(f"{row['team'][:50]!r} is no team's name, or is_late is not true or false")
    left_at = (read_moment(row[name]) if row[name] else None for name in ("removed_at", "disqualified_at"))
    return Membership(row["team"], read_moment(row["joined_at"]), row["is_late"], *left_at)


def _check_amendment(amendment: Amended) -> None:
    if bool(amendment.earlier_title) != bool(amendment.title):
        raise Refused(None, "A mended title needs both of its wordings.")
    if amendment.closes_at:
        was_open = is_in_time(amendment.created_at, amendment.earlier_closes_at, None)
        check_extension(Extension(amendment.created_at, amendment.earlier_closes_at, amendment.closes_at), was_open)
    elif amendment.earlier_closes_at:
        raise Refused(None, "An extension needs a new deadline.")


def _check_resolution(row: QuestionRow, resolution: Resolved, earlier_outcome: str) -> None:
    if not resolution.outcome and not earlier_outcome:
        raise Refused(None, "There was no resolution to take back.")
    if resolution.outcome and read_outcome(row.terms, resolution.outcome) != resolution.outcome:
        raise Refused(None, f"'{resolution.outcome}' is not how that outcome is written.")
    if resolution.known_at and status_of(resolution.outcome) != "resolved":
        raise Refused(None, "Only an outcome has a time at which it became known.")


def _read_forecaster_attributes(row: dict[str, Any]) -> Attributes:
    try:
        return read_attributes(row.get("attributes", {}))
    except Refused as refusal:
        raise Mismatch(f"The attributes of '{row['name']}' break the rules. {refusal}") from None


def _check_standing(person: Forecaster, organisers_compete: bool, are_models_ranked: bool) -> None:
    possible = ("disqualified",) if person.disqualification else UNRANKED_REASONS[person.kind]
    is_possible = person.unranked in possible and not (person.unranked == "organiser" and organisers_compete)
    if person.kind == "model" and not person.disqualification:
        is_possible = is_possible and (person.unranked is None) == are_models_ranked
    if not is_possible or person.kind not in UNRANKED_REASONS:
        standing = f"unranked as {person.unranked}" if person.unranked else "ranked"
        raise Mismatch(f"'{person.name}', of the kind {person.kind}, cannot be {standing} in this tournament.")


def read_moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        raise ValueError(f"{text!r} has no time zone")
    return moment
