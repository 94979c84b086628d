"""Finds or makes a participant for each forecaster in a file."""

import hashlib
from collections import Counter

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import User
from accounts.names import passes_for_any, skeletons
from brierboard.importing.names import Matches
from markets.domain.errors import Forbidden, Refused
from markets.domain.public_record import Act
from markets.files.cells.spelling import folded
from markets.files.dataset import Forecaster
from markets.files.errors import Choice, InputError, Setting
from markets.models import Forecast, Participant, Tournament
from markets.people.model_entrants import correct_attributes
from markets.people.naming import (
    MARKET_NAME,
    can_mend_name,
    is_free_for_mending,
    name_digest,
    name_digests,
    names_barred_to_files,
    remember_digest,
    rename_on_record,
)
from markets.people.participants import (
    copy_disqualification,
    copy_organiser_mark,
    get_or_create_participant,
    mark_as_secondary_bot,
)
from markets.record.entries import FROM_THE_ORIGINAL, put_on_record

IDS_PER_STATEMENT = 10_000
WHO_MAY_LINK = (
    "You can write into your own account and your bots'. Unless organisers or models compete, you can also write "
    "into those that have forecast in this tournament, and a superuser into any."
)


class Directory:
    """A read-only index of a tournament's participants, and of the accounts open to an import."""

    def __init__(
        self, tournament: Tournament | None, matches: Matches, importer: User | None, link_accounts: bool
    ) -> None:
        self._tournament, self._matches, self._link_accounts = tournament, matches, link_accounts
        self._participants = list(tournament.participants.order_by("pk")) if tournament else []
        # The participants that a name in a file can be matched to.
        self.imported = [each for each in self._participants if each.imported_as or each.kind == Participant.Kind.MODEL]
        self._by_digest = {digest: each for each in self.imported for digest in name_digests(each)}
        self._by_name = {each.name: each for each in self.imported}
        self._models = {folded(each.name): each for each in self._participants if each.kind == Participant.Kind.MODEL}
        self._by_account = {each.user_id: each for each in self._participants if each.user_id}
        linkable = _linkable_accounts(tournament, importer) if link_accounts else User.objects.none()
        self._accounts = {name.casefold(): pk for name, pk in linkable.values_list("username", "pk")}
        self._account_ids = set(self._accounts.values())

    def find_account(self, person: Forecaster) -> int | None:
        return self._accounts.get(person.name.casefold())

    def find_participant(self, person: Forecaster) -> Participant | None:
        if self._tournament is None:
            return None
        if self._tournament.is_journal:
            return self._participants[0]
        earlier = self._by_digest.get(name_digest(self._tournament, person))
        if not (name := self._matches.people.get(person.name)):
            # A bundle's people are those of another tournament, whatever their names.
            model = None if person.origin else self._models.get(folded(person.name))
            return earlier or model or self._by_account.get(self.find_account(person) or 0)
        if name not in self._by_name:
            raise Refused(None, f"'{name}' did not come from a file, so no other name can be matched to them.")
        if earlier and earlier.name != name:
            raise Refused(None, f"'{person.name}' is here already, as '{earlier}', so they cannot also be '{name}'.")
        return self._by_name[name]

    def find_writable_participant(self, person: Forecaster) -> Participant | None:
        participant = self.find_participant(person)
        if participant is None or self.may_write_to(participant):
            return participant
        if self._link_accounts:
            raise Forbidden(None, f"'{person.name}' is an account that you may not write into. {WHO_MAY_LINK}")
        raise InputError(
            f"'{person.name}' was imported into an account before.",
            choices=[Choice("To write into it again", [Setting("link-accounts")])],
        )

    def may_write_to(self, participant: Participant) -> bool:
        is_journal = bool(self._tournament and self._tournament.is_journal)
        return is_journal or not participant.is_person_or_bot or participant.user_id in self._account_ids

    def is_other_name(self, person: Forecaster, participant: Participant) -> bool:
        if person.name == participant.name:
            return False
        return bool(self._tournament and participant.imported_as not in ("", name_digest(self._tournament, person)))


def _linkable_accounts(tournament: Tournament | None, importer: User | None) -> QuerySet[User]:
    """Return the accounts into which the importer may write forecasts.

    To write into an account is to speak in its name. An organiser can make anyone a member, so
    membership is no consent. There is no importer on the command line, where whoever runs the site
    can do anything.
    """
    if importer is None:
        return User.objects.all()
    if tournament and tournament.is_sealed_from_organisers:
        return importer.household()
    if importer.is_superuser:
        return User.objects.all()
    if tournament is None:
        return importer.household()
    has_forecast = Exists(Forecast.objects.filter(participant=OuterRef("pk")))
    taking_part = tournament.participants.filter(has_forecast).values("user")
    return User.objects.filter(Q(pk__in=importer.household()) | Q(pk__in=taking_part))


def add_forecasters(
    tournament: Tournament, forecasters: list[Forecaster], directory: Directory
) -> tuple[list[Participant], list[str]]:
    """Find or create a participant for each forecaster.

    Return them, and the names that were marked as imported so that they cannot pass for someone
    else's.
    """
    matched, newcomers = [], []
    for person in forecasters:
        participant = directory.find_writable_participant(person)
        if participant is None and (account := directory.find_account(person)):
            participant = get_or_create_participant(tournament.pk, User.objects.get(pk=account))
        if participant is None:
            participant = _new_participant(tournament, person)
            newcomers.append(participant)
        else:
            remember_digest(participant, name_digest(tournament, person))
            if person.origin:
                _copy_standing(participant, person)
            _copy_attributes(participant, person)
        matched.append(participant)
    kept_apart = _keep_names_apart(tournament, newcomers, is_copy=any(person.origin for person in forecasters))
    Participant.objects.bulk_create(newcomers, batch_size=1000)
    for participant in newcomers:
        if participant.disqualification:
            put_on_record(
                tournament.pk, Act.DISQUALIFIED, "was disqualified", [participant.pk], participant.disqualification
            )
    _mark_as_imported_together(matched)
    return matched, kept_apart


def follow_mended_names(participants: list[Participant], forecasters: list[Forecaster]) -> None:
    """Give a copy's people the names that were mended in its original, marked if taken here."""
    for participant, person in zip(participants, forecasters, strict=True):
        if not person.is_renamed or not can_mend_name(participant):
            continue
        name = person.name
        if not is_free_for_mending(participant, name):
            name = names_barred_to_files(participant.tournament_id, participant).first_free(_imported_name(name))
        if participant.name not in (person.name, name):
            rename_on_record(participant, name, FROM_THE_ORIGINAL)


def _mark_as_imported_together(participants: list[Participant]) -> None:
    """Stamp one file's participants with a shared digest, for judging a later copy's blanks."""
    group_digest = hashlib.sha256(repr(sorted(participant.pk for participant in participants)).encode()).hexdigest()
    unmarked = [participant.pk for participant in participants if participant.imported_with != group_digest]
    for start in range(0, len(unmarked), IDS_PER_STATEMENT):
        Participant.objects.filter(pk__in=unmarked[start : start + IDS_PER_STATEMENT]).update(
            imported_with=group_digest
        )


def _keep_names_apart(tournament: Tournament, newcomers: list[Participant], is_copy: bool) -> list[str]:
    """Mark and return the names that could pass for an account, participant or board row."""
    taken = names_barred_to_files(tournament.pk)
    clashing = [participant for participant in newcomers if participant.name in taken or _poses_as_market(participant)]
    holders = Counter(skeleton for participant in newcomers for skeleton in skeletons(participant.name))
    for participant in newcomers:
        if any(holders[skeleton] > 1 for skeleton in skeletons(participant.name)):
            # A copy keeps its original's names. Otherwise, the first of the look-alikes keeps theirs.
            participant.has_namesake = is_copy
            if not is_copy and participant.name in taken and participant not in clashing:
                clashing.append(participant)
        taken.add(participant.name)
    for participant in clashing:
        participant.name = taken.first_free(_imported_name(participant.name))
        taken.add(participant.name)
    return [participant.name for participant in clashing]


def _imported_name(name: str) -> str:
    return f"{name[:180]} (imported)"


def _poses_as_market(participant: Participant) -> bool:
    return participant.kind != Participant.Kind.MARKET and passes_for_any(participant.name, [MARKET_NAME])


def _copy_standing(participant: Participant, person: Forecaster) -> None:
    """Copy a person's disqualification, or other reason to be unranked, from a bundle.

    A bundle speaks only for the people that it brought, and not for an account that was linked to
    one.
    """
    if participant.is_person_or_bot:
        return
    copy_disqualification(participant, person.disqualification)
    # A disqualification hides this in a bundle, so it may show only in a later one.
    if person.unranked == "secondary_bot" and not participant.is_secondary_bot:
        mark_as_secondary_bot(participant)
    if person.unranked == "organiser":
        copy_organiser_mark(participant, keeps_rank=False)
    elif person.is_organiser and not participant.has_organised:
        copy_organiser_mark(participant, keeps_rank=True)


def _copy_attributes(participant: Participant, person: Forecaster) -> None:
    """Update a participant's attributes. A file adds to them, and a bundle replaces them."""
    removed = dict.fromkeys(participant.attributes) if person.origin and not participant.is_person_or_bot else {}
    changes = {**removed, **person.attributes}
    if not changes.items() <= participant.attributes.items():
        correct_attributes(participant, changes)


def _new_participant(tournament: Tournament, person: Forecaster) -> Participant:
    return Participant(
        tournament=tournament,
        name=person.name,
        imported_as=name_digest(tournament, person),
        kind=person.kind,
        attributes=dict(person.attributes),
        disqualification=person.disqualification,
        has_organised=person.is_organiser or person.unranked == "organiser",
        keeps_rank=person.is_organiser and person.unranked != "organiser",
        is_secondary_bot=person.unranked == "secondary_bot",
    )
