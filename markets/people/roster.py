"""Keeping a tournament's list of the people who are invited in person."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from markets.domain.errors import Refused
from markets.domain.team_names import team_name
from markets.files.errors import InputError
from markets.files.rosters import MOST_PEOPLE, Invitee
from markets.models import Participant, RosterEntry, Tournament
from markets.models.roster import new_invitation_code
from markets.people.teams import put_in_team, take_out_of_team
from markets.storage.changes import has_begun, lock_tournament

# Each field, and its name in a message.
FIELDS = {"email": "email address", "name": "name", "external_id": "id", "team": "team"}
IDENTIFIERS = ("email", "external_id")
MOST_PROBLEMS_SHOWN = 10


class RosterChanges(NamedTuple):
    added: int
    changed: int


@transaction.atomic
def add_to_roster(tournament: Tournament, people: Sequence[Invitee]) -> RosterChanges:
    """Add all of the people to the roster or none, and count those added and changed.

    Someone who is listed already keeps their invitation, and takes the cells that are filled in.
    """
    is_before_freeze = not has_begun(lock_tournament(tournament.pk))
    index = _RosterIndex(list(tournament.roster.all()))
    added, changed, problems = [], 0, []
    for person in _without_repeats(people):
        try:
            _check_invitee(person)
            if entry := index.find(person):
                filled = {field: getattr(person, field) or getattr(entry, field) for field in FIELDS}
                changed += _update_entry(entry, filled, is_before_freeze)
            else:
                cells = {field: getattr(person, field) for field in FIELDS}
                entry = RosterEntry(tournament=tournament, is_founder=is_before_freeze, **cells)
                added.append(entry)
            index.note(entry, person.place)
        except Refused as refusal:
            problems.append(f"{person.place}: {refusal.message}")
    if len(problems) > MOST_PROBLEMS_SHOWN:
        problems[MOST_PROBLEMS_SHOWN:] = [f"… and {len(problems) - MOST_PROBLEMS_SHOWN:,} more."]
    if problems:
        raise InputError(*problems)
    if tournament.roster.count() + len(added) > MOST_PEOPLE:
        raise InputError(f"A roster can have up to {MOST_PEOPLE:,} people.")
    RosterEntry.objects.bulk_create(added, batch_size=500)
    return RosterChanges(len(added), changed)


@transaction.atomic
def correct_entry(entry: RosterEntry, **cells: str) -> None:
    is_before_freeze = not has_begun(lock_tournament(entry.tournament_id))
    entry.refresh_from_db()
    _check_invitee(Invitee("", **cells))
    others = RosterEntry.objects.filter(tournament=entry.tournament_id).exclude(pk=entry.pk)
    for field in IDENTIFIERS:
        if cells[field] and (other := others.filter(**{f"{field}__iexact": cells[field]}).first()):
            raise Refused(field, f"{other} has this {FIELDS[field]} already.")
    _update_entry(entry, cells, is_before_freeze)


@transaction.atomic
def replace_invitation(entry: RosterEntry) -> None:
    """Give a roster entry a new link.

    An account that used the earlier one stays a member, but leaves its team.
    """
    lock_tournament(entry.tournament_id)
    for place in Participant.objects.filter(roster_entry=entry):
        take_out_of_team(
            place.pk, "The invitation that they had used was replaced.", may_have_counted=place.forecasts.exists()
        )
    RosterEntry.objects.filter(pk=entry.pk).update(
        code=new_invitation_code(), participant=None, mail_state=RosterEntry.Mail.UNSENT, mail_error="", mailed_at=None
    )


@transaction.atomic
def take_off_roster(entry: RosterEntry) -> None:
    """Delete a roster entry, which voids its link. Someone who has joined stays a member."""
    lock_tournament(entry.tournament_id)
    entry.delete()


class _RosterIndex:
    """An index that finds the roster entry that a row is about.

    It matches by address, by id or, where those do not disagree, by name.
    """

    def __init__(self, entries: list[RosterEntry]) -> None:
        self._by_identifier: dict[tuple[str, str], RosterEntry] = {}
        self._by_name: dict[str, list[RosterEntry]] = defaultdict(list)
        # By invitation code, the row that was about each entry.
        self._places: dict[str, str] = {}
        for entry in entries:
            self._by_name[entry.name.casefold()].append(entry)
            self._by_identifier |= dict.fromkeys(_identifiers(entry), entry)

    def note(self, entry: RosterEntry, place: str) -> None:
        self._places[entry.code] = place
        self._by_identifier |= dict.fromkeys(_identifiers(entry), entry)

    def find(self, person: Invitee) -> RosterEntry | None:
        found = {
            field: entry for field, text in _identifiers(person) if (entry := self._by_identifier.get((field, text)))
        }
        for field, entry in found.items():
            if place := self._places.get(entry.code):
                raise Refused(field, f"The {FIELDS[field]} {getattr(person, field)} is also in {place}.")
        by_email, by_id = found.get("email"), found.get("external_id")
        if by_id and by_id is not by_email and (by_email or _seems_someone_else(person, by_id)):
            raise Refused("external_id", f"The id {person.external_id} is that of {by_id}, who is on the roster.")
        return by_email or by_id or self._namesake(person)

    def _namesake(self, person: Invitee) -> RosterEntry | None:
        namesakes = [
            entry
            for entry in (self._by_name[person.name.casefold()] if person.name else [])
            if entry.code not in self._places
            and not any(getattr(entry, field) and getattr(person, field) for field in IDENTIFIERS)
        ]
        if len(namesakes) > 1:
            raise Refused("name", f"Several people are called {person.name}. Give an email address or an id.")
        return namesakes[0] if namesakes else None


def _identifiers(person: Invitee | RosterEntry) -> list[tuple[str, str]]:
    return [(field, getattr(person, field).casefold()) for field in IDENTIFIERS if getattr(person, field)]


def _seems_someone_else(person: Invitee, entry: RosterEntry) -> bool:
    """Say whether a row that has an entry's id seems to be about another person.

    Two classes may both be numbered from 1, so an id alone does not hand over an invitation.
    """
    if person.name and entry.name:
        return person.name.casefold() != entry.name.casefold()
    return bool(person.email and entry.email)


def _without_repeats(people: Sequence[Invitee]) -> list[Invitee]:
    first_rows: dict[Invitee, Invitee] = {}
    for person in people:
        first_rows.setdefault(person._replace(place="", email=person.email.casefold()), person)
    return list(first_rows.values())


def _check_invitee(person: Invitee) -> None:
    if not (person.email or person.name or person.external_id):
        raise Refused(None, "Give an email address, a name or an id.")
    for field, label in FIELDS.items():
        text, longest = getattr(person, field), getattr(RosterEntry, field).field.max_length
        if len(text) > longest or "\0" in text:
            raise Refused(field, f"The {label} must be text of up to {longest} characters.")
    team_name(person.team)
    if person.email:
        try:
            validate_email(person.email)
        except ValidationError:
            raise Refused("email", f"'{person.email}' is not an email address.") from None


def _update_entry(entry: RosterEntry, cells: dict[str, str], is_before_freeze: bool) -> bool:
    changes: dict[str, Any] = {field: text for field, text in cells.items() if text != getattr(entry, field)}
    if "team" in changes:
        changes["is_founder"] = is_before_freeze
    if "team" in changes and entry.participant:
        put_in_team(entry.participant, changes["team"])
    was_mailed = entry.mail_state != RosterEntry.Mail.UNSENT
    if was_mailed and not entry.participant_id and cells["email"].casefold() != entry.email.casefold():
        # The link may have gone to a stranger.
        replace_invitation(entry)
    for field, text in changes.items():
        setattr(entry, field, text)
    entry.save(update_fields=changes)
    return bool(changes)
