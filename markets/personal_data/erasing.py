"""Erasing what is held about a person and their bots."""

import re

from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from accounts.models import User
from markets.domain.errors import Conflict
from markets.domain.terms import LONGEST_REASON
from markets.models import (
    Note,
    Participant,
    Rationale,
    RecordedAct,
    RosterEntry,
    Tournament,
)
from markets.people.naming import hide_name
from markets.storage.changes import lock_tournament
from markets.tournaments.deleting import erase_tournament

ERASED_REASON = "The reason was erased with the account."


def organised_only_by(user: User) -> QuerySet[Tournament]:
    """Return the tournaments that would have no organiser without this account and its bots."""
    own = Participant.objects.filter(user__in=user.household(), is_organiser=True)
    others = Participant.objects.organisers_who_can_sign_in().exclude(user=user)
    organised = Tournament.objects.filter(pk__in=own.values("tournament"), is_journal=False)
    return organised.exclude(pk__in=others.values("tournament"))


@transaction.atomic
def delete_account(user: User, may_abandon: bool = False) -> None:
    """Delete an account with its bots, its journal and its texts.

    Tournament forecasts stay, under a pseudonym, so that nobody else's score moves. `may_abandon`
    confirms that tournaments may be left with no organiser.
    """
    household = list(user.household())
    entered = Tournament.objects.filter(is_journal=False, participants__user__in=household)
    for tournament_id in sorted(set(entered.values_list("pk", flat=True))):
        lock_tournament(tournament_id)
    if not may_abandon and (abandoned := organised_only_by(user).first()):
        raise Conflict(None, f"You are the last organiser of “{abandoned}”.", "last_organiser")
    for journal in Tournament.objects.filter(is_journal=True, participants__user__in=household):
        erase_tournament(journal)
    participants = list(Participant.objects.filter(user__in=household).select_related("user").order_by("tournament_id"))
    Rationale.objects.filter(forecast__participant__in=participants).delete()
    Note.objects.filter(forecast__participant__in=participants).delete()
    for account in household:
        own_roster_entries(account).delete()
    # The admin's own log keeps the names of the rows that were edited there.
    LogEntry.objects.filter(
        Q(content_type__model="user", object_id__in=[str(each.pk) for each in household])
        | Q(content_type__model="participant", object_id__in=[str(participant.pk) for participant in participants])
    ).delete()
    for participant in participants:
        username = participant.user.username if participant.user else ""
        names = {participant.name, participant.hidden_name, username} - {""}
        hide_name(participant)
        Participant.objects.filter(pk=participant.pk).update(
            user=None, is_organiser=False, is_asked_to_organise=False, hidden_name=""
        )
        _erase_from_reasons(participant, names)
    user.bots.all().delete()
    user.delete()


def _erase_from_reasons(participant: Participant, names: set[str]) -> None:
    """Erase the public reasons that are about a participant, and their names from all others.

    A reason that is about them may describe them in any words, so it goes whole.
    """
    Participant.objects.filter(pk=participant.pk).exclude(disqualification="").update(disqualification=ERASED_REASON)
    participant.recorded_acts.exclude(reason="").update(reason=ERASED_REASON)
    longest_first = sorted(names, key=len, reverse=True)
    mention = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, longest_first))})(?![\w-])", re.IGNORECASE)
    participants = Participant.objects.filter(tournament=participant.tournament_id)
    reasons: list[tuple[QuerySet, str]] = [
        (participants, "disqualification"),
        (RecordedAct.objects.filter(tournament=participant.tournament_id), "reason"),
        (Rationale.objects.filter(forecast__participant__in=participants, is_hidden=True), "hidden_reason"),
        (Note.objects.filter(forecast__participant__in=participants, is_hidden=True), "hidden_reason"),
    ]
    for rows, field in reasons:
        for pk, reason in rows.exclude(**{f"{field}__in": ["", ERASED_REASON]}).values_list("pk", field):
            rows.filter(pk=pk).update(**{field: mention.sub(participant.name, reason)[:LONGEST_REASON]})


def own_roster_entries(user: User) -> QuerySet[RosterEntry]:
    """Return the roster entries that the user used, and unused ones for an address of theirs.

    Only a confirmed address counts.
    """
    confirmed = user.emailaddress_set.filter(verified=True).values(address=Lower("email"))  # type: ignore[attr-defined]
    entries = RosterEntry.objects.alias(address=Lower("email"))
    return entries.filter(Q(participant__user=user) | Q(participant=None, address__in=confirmed))
