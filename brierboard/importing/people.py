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
from markets.people.names_in_files import name_digest, name_digests, remember_digest
from markets.people.naming import (
    MARKET_NAME,
    can_mend_name,
    is_free_for_mending,
    names_taken_from_files,
    rename_on_record,
)
from markets.people.participants import (
    carry_disqualification,
    carry_organising,
    mark_as_secondary_bot,
    participant_for,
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
        self._places = list(tournament.participants.order_by("pk")) if tournament else []
        # The participants that a name in a file can be matched to.
        self.imported = [place for place in self._places if place.imported_as or place.kind == Participant.Kind.MODEL]
        self._by_digest = {digest: place for place in self.imported for digest in name_digests(place)}
        self._by_name = {place.name: place for place in self.imported}
        self._models = {folded(place.name): place for place in self._places if place.kind == Participant.Kind.MODEL}
        self._by_account = {place.user_id: place for place in self._places if place.user_id}
        linkable = linkable_accounts(tournament, importer) if link_accounts else User.objects.none()
        self._accounts = {name.casefold(): pk for name, pk in linkable.values_list("username", "pk")}
        self._account_ids = set(self._accounts.values())

    def account_of(self, person: Forecaster) -> int | None:
        return self._accounts.get(person.name.casefold())

    def place_of(self, person: Forecaster) -> Participant | None:
        if self._tournament is None:
            return None
        if self._tournament.is_journal:
            return self._places[0]
        earlier = self._by_digest.get(name_digest(self._tournament, person))
        if not (name := self._matches.people.get(person.name)):
            # A bundle's people are those of another tournament, whatever their names.
            model = None if person.origin else self._models.get(folded(person.name))
            return earlier or model or self._by_account.get(self.account_of(person) or 0)
        if name not in self._by_name:
            raise Refused(None, f"'{name}' did not come from a file, so no other name can be matched to them.")
        if earlier and earlier.name != name:
            raise Refused(None, f"'{person.name}' is here already, as '{earlier}', so they cannot also be '{name}'.")
        return self._by_name[name]

    def place_to_write_to(self, person: Forecaster) -> Participant | None:
        place = self.place_of(person)
        if place is None or self.may_write_to(place):
            return place
        if self._link_accounts:
            raise Forbidden(None, f"'{person.name}' is an account that you may not write into. {WHO_MAY_LINK}")
        raise InputError(
            f"'{person.name}' was imported into an account before.",
            choices=[Choice("To write into it again", [Setting("link-accounts")])],
        )

    def may_write_to(self, place: Participant) -> bool:
        is_journal = bool(self._tournament and self._tournament.is_journal)
        return is_journal or not place.is_someones_own or place.user_id in self._account_ids

    def is_other_name(self, person: Forecaster, place: Participant) -> bool:
        if person.name == place.name:
            return False
        return bool(self._tournament and place.imported_as not in ("", name_digest(self._tournament, person)))


def linkable_accounts(tournament: Tournament | None, importer: User | None) -> QuerySet[User]:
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
    matched, strangers = [], []
    for person in forecasters:
        place = directory.place_to_write_to(person)
        if place is None and (account := directory.account_of(person)):
            place = participant_for(tournament.pk, User.objects.get(pk=account))
        if place is None:
            place = _stranger(tournament, person)
            strangers.append(place)
        else:
            remember_digest(place, name_digest(tournament, person))
            if person.origin:
                _carry_standing(place, person)
            _carry_attributes(place, person)
        matched.append(place)
    kept_apart = _keep_names_apart(tournament, strangers, is_copy=any(person.origin for person in forecasters))
    Participant.objects.bulk_create(strangers, batch_size=1000)
    for place in strangers:
        if place.disqualification:
            put_on_record(tournament.pk, Act.DISQUALIFIED, "was disqualified", [place.pk], place.disqualification)
    _mark_as_imported_together(matched)
    return matched, kept_apart


def follow_mended_names(places: list[Participant], forecasters: list[Forecaster]) -> None:
    """Give a copy's people the names that were mended in its original, marked if taken here."""
    for place, person in zip(places, forecasters, strict=True):
        if not person.is_renamed or not can_mend_name(place):
            continue
        name = person.name
        if not is_free_for_mending(place, name):
            name = names_taken_from_files(place.tournament_id, place).first_free(_marked(name))
        if place.name not in (person.name, name):
            rename_on_record(place, name, FROM_THE_ORIGINAL)


def _mark_as_imported_together(places: list[Participant]) -> None:
    company = hashlib.sha256(repr(sorted(place.pk for place in places)).encode()).hexdigest()
    unmarked = [place.pk for place in places if place.imported_with != company]
    for start in range(0, len(unmarked), IDS_PER_STATEMENT):
        Participant.objects.filter(pk__in=unmarked[start : start + IDS_PER_STATEMENT]).update(imported_with=company)


def _keep_names_apart(tournament: Tournament, strangers: list[Participant], is_copy: bool) -> list[str]:
    """Mark and return the names that could pass for an account, participant or board row."""
    taken = names_taken_from_files(tournament.pk)
    clashing = [place for place in strangers if place.name in taken or _poses_as_market(place)]
    holders = Counter(skeleton for place in strangers for skeleton in skeletons(place.name))
    for place in strangers:
        if any(holders[skeleton] > 1 for skeleton in skeletons(place.name)):
            # A copy keeps its original's names. Otherwise, the first of the look-alikes keeps theirs.
            place.has_namesake = is_copy
            if not is_copy and place.name in taken and place not in clashing:
                clashing.append(place)
        taken.add(place.name)
    for place in clashing:
        place.name = taken.first_free(_marked(place.name))
        taken.add(place.name)
    return [place.name for place in clashing]


def _marked(name: str) -> str:
    return f"{name[:180]} (imported)"


def _poses_as_market(place: Participant) -> bool:
    return place.kind != Participant.Kind.MARKET and passes_for_any(place.name, [MARKET_NAME])


def _carry_standing(place: Participant, person: Forecaster) -> None:
    """Copy a person's disqualification, or other reason to be unranked, from a bundle.

    A bundle speaks only for the people that it brought, and not for an account that was linked to
    one.
    """
    if place.is_someones_own:
        return
    carry_disqualification(place, person.disqualification)
    # A disqualification hides this in a bundle, so it may show only in a later one.
    if person.unranked == "secondary_bot" and not place.is_secondary_bot:
        mark_as_secondary_bot(place)
    if person.unranked == "organiser":
        carry_organising(place, keeps_rank=False)
    elif person.is_organiser and not place.has_organised:
        carry_organising(place, keeps_rank=True)


def _carry_attributes(place: Participant, person: Forecaster) -> None:
    """Update a participant's attributes. A file adds to them, and a bundle replaces them."""
    removed = dict.fromkeys(place.attributes) if person.origin and not place.is_someones_own else {}
    changes = {**removed, **person.attributes}
    if not changes.items() <= place.attributes.items():
        correct_attributes(place, changes)


def _stranger(tournament: Tournament, person: Forecaster) -> Participant:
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
