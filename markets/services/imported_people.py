"""Finds or makes a participant for each forecaster in a file."""

from accounts.models import User
from markets.errors import Refused
from markets.files.dataset import Forecaster
from markets.files.keys import folded
from markets.models import Participant, Tournament
from markets.services.participants import free_name, participant_for


def match_forecasters(
    tournament: Tournament, forecasters: list[Forecaster], link_accounts: bool = False
) -> tuple[list[Participant], list[str]]:
    """Also returns the names that were kept apart from an account's, since a file cannot speak for anyone."""
    places = list(tournament.participants.all())
    exactly = {place.imported_as: place for place in places if place.imported_as}
    named = {person.name for person in forecasters}
    loosely = {folded(name): place for name, place in exactly.items() if name not in named}
    accounts = {name.casefold(): pk for name, pk in User.objects.values_list("username", "pk")}
    taken = {place.name for place in places}
    matched, kept_apart = [], []
    for person in forecasters:
        account, place = (
            accounts.get(person.name.casefold()),
            exactly.get(person.identity) or loosely.get(folded(person.identity)),
        )
        if place and place.user_id and not link_accounts:
            raise Refused(
                None, f"'{person.name}' was imported into that account before. Add --link-accounts to go on doing so."
            )
        if place is None and account and link_accounts:
            place = participant_for(tournament.pk, User.objects.get(pk=account))
            Participant.objects.filter(pk=place.pk).update(imported_as=person.identity)
        elif place is None:
            place = _stranger(tournament, person)
            if account or person.name in taken:
                place.name = free_name(tournament.pk, f"{person.name[:180]} (imported)")
                kept_apart.append(place.name)
        matched.append(place)
    Participant.objects.bulk_create([place for place in matched if place.pk is None], batch_size=1000)
    return matched, kept_apart


def _stranger(tournament: Tournament, person: Forecaster) -> Participant:
    return Participant(
        tournament=tournament,
        name=person.name,
        imported_as=person.identity,
        kind=person.kind,
        disqualification=person.disqualification,
        has_organised=person.unranked == "organiser",
        is_secondary_bot=person.unranked == "secondary_bot",
    )
