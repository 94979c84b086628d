"""Who may enter: why someone may not, and taking a member out or letting them back in."""

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from markets.domain.errors import Forbidden, Refused
from markets.domain.public_record import Act
from markets.domain.terms import LONGEST_REASON
from markets.models import Participant, Question, Tournament
from markets.people.participants import check_an_organiser_stays, household_participants
from markets.record.entries import put_on_record
from markets.storage.changes import lock_questions, lock_tournament

NOT_INVITED = "Only people who are invited can forecast in this tournament. Ask its organisers for an invitation."
REMOVED = "An organiser removed you from this tournament, so you cannot forecast in it."


def entry_refusal(tournament_id: int, user: User) -> Forbidden:
    """Return the refusal for someone who can read the tournament, but may not forecast in it."""
    if was_removed(tournament_id, user):
        return Forbidden("question", REMOVED, "removed")
    return Forbidden("question", NOT_INVITED, "not_invited")


def why_barred(tournament: Tournament, user: User) -> str:
    if Tournament.objects.enterable_by(user).filter(pk=tournament.pk).exists():
        return ""
    return entry_refusal(tournament.pk, user).message


def was_removed(tournament_id: int, user: User) -> bool:
    return Participant.objects.of_household(user).filter(tournament=tournament_id).exclude(removed_at=None).exists()


@transaction.atomic
def remove_member(participant: Participant, reason: str) -> None:
    """Remove a person and all their bots from the tournament.

    Their forecasts stay, and are scored and ranked as before.
    """
    reason = reason.strip()
    if not participant.is_person_or_bot:
        raise Refused("removal", "Only a person with an account, or their bot, can be removed.")
    if not 0 < len(reason) <= LONGEST_REASON:
        raise Refused("removal", f"Give a reason, of up to {LONGEST_REASON:,} characters. It is public.")
    # With every question locked before the clock is read, no forecast that arrives later can be stored.
    lock_questions(Question.objects.filter(tournament=participant.tournament_id))
    lock_tournament(participant.tournament_id)
    leaving = household_participants(participant).filter(removed_at=None)
    check_an_organiser_stays(leaving, None)
    if people := list(leaving.values_list("pk", flat=True)):
        leaving.update(removed_at=timezone.now(), is_organiser=False, is_asked_to_organise=False)
        put_on_record(participant.tournament_id, Act.REMOVED, "was removed from the tournament", people, reason)
    participant.refresh_from_db()


@transaction.atomic
def readmit_member(participant: Participant, reason: str = "") -> None:
    lock_tournament(participant.tournament_id)
    returning = household_participants(participant).exclude(removed_at=None)
    if people := list(returning.values_list("pk", flat=True)):
        returning.update(removed_at=None)
        put_on_record(participant.tournament_id, Act.READMITTED, "was let back in", people, reason)
    participant.refresh_from_db()
