"""Finds or makes a participant for each forecaster in a file."""

import hashlib

from accounts.models import User
from markets.errors import Refused
from markets.files.dataset import Forecaster
from markets.files.spelling import folded
from markets.models import Participant, Tournament
from markets.services.participants import first_free, mark_as_having_organised, participant_for, update_participant


def match_forecasters(
    tournament: Tournament, forecasters: list[Forecaster], link_accounts: bool = False
) -> tuple[list[Participant], list[str]]:
    """Also returns the names that were kept apart from an account's, since a file cannot speak for anyone."""
    places = list(tournament.participants.all())
    earlier = {place.imported_as: place for place in places if place.imported_as}
    accounts = {name.casefold(): pk for name, pk in User.objects.values_list("username", "pk")}
    present = {place.name for place in places}
    taken = present | {person.name for person in forecasters}
    matched, kept_apart = [], []
    for person in forecasters:
        account, place = accounts.get(person.name.casefold()), earlier.get(_digest(tournament, person))
        if place and place.user_id and not link_accounts:
            raise Refused(None, f"'{person.name}' was imported into that account before. Add --link-accounts to go on.")
        if place and person.origin:
            _carry_standing(place, person)
        elif place is None and account and link_accounts:
            place = participant_for(tournament.pk, User.objects.get(pk=account))
            Participant.objects.filter(pk=place.pk).update(imported_as=_digest(tournament, person))
        elif place is None:
            place = _stranger(tournament, person)
            if account or person.name in present:
                place.name = first_free(f"{person.name[:180]} (imported)", taken)
                taken.add(place.name)
                kept_apart.append(place.name)
        matched.append(place)
    Participant.objects.bulk_create([place for place in matched if place.pk is None], batch_size=1000)
    return matched, kept_apart


def _digest(tournament: Tournament, person: Forecaster) -> str:
    """Not the name itself, since it must outlive the person's erasure or the same file would bring them back."""
    return hashlib.sha256(f"{tournament.pk}:{folded(person.identity)}".encode()).hexdigest()


def _carry_standing(place: Participant, person: Forecaster) -> None:
    if place.disqualification != person.disqualification:
        update_participant(place, disqualification=person.disqualification)
    if person.unranked == "organiser":
        mark_as_having_organised(place)


def _stranger(tournament: Tournament, person: Forecaster) -> Participant:
    return Participant(
        tournament=tournament,
        name=person.name,
        imported_as=_digest(tournament, person),
        kind=person.kind,
        disqualification=person.disqualification,
        has_organised=person.unranked == "organiser",
        is_secondary_bot=person.unranked == "secondary_bot",
    )
