"""A tournament's participants: adding them, making them organisers and disqualifying them."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from markets.domain.errors import Conflict, Forbidden, Refused
from markets.domain.public_record import Act
from markets.models import Forecast, Participant, Question, Tournament
from markets.people.naming import TakenNames
from markets.people.teams import NO_TEAM_FOR_ORGANISERS, take_out_of_team, update_disqualification_dates
from markets.record.entries import FROM_THE_ORIGINAL, put_on_record
from markets.storage.changes import has_begun, lock_questions, lock_tournament, record_change


@transaction.atomic(savepoint=False)
def get_or_create_participant(tournament_id: int, user: User) -> Participant:
    """Return the user's participant in a tournament, creating it if need be.

    The caller has checked that they may have one.
    """
    participants = Participant.objects.filter(tournament=tournament_id)
    if participant := participants.filter(user=user).first():
        return participant
    if user.is_model:
        raise Forbidden(None, "A model's token works only in the tournament that it was entered in.", "model")
    # Under the lock, so that two first forecasts at once make one row and an owner gets one ranked bot.
    lock_tournament(tournament_id)
    if participant := participants.filter(user=user).first():
        return participant
    # An imported forecaster may already have an account's name, and is not that account.
    name = TakenNames(tournament_id).first_free(user.username)
    participant = Participant(tournament_id=tournament_id, user=user, name=name)
    household = list(participants.of_household(user))
    has_superuser = (user.owner or user).household().filter(is_superuser=True).exists()
    participant.has_organised = has_superuser or any(member.has_organised for member in household)
    participant.keeps_rank = any(member.keeps_rank for member in household)
    participant.disqualification = max((member.disqualification for member in household), default="")
    participant.removed_at = next((member.removed_at for member in household if member.removed_at), None)
    if user.owner:
        has_ranked_bot = any(
            member.kind == Participant.Kind.BOT and not member.is_secondary_bot for member in household
        )
        participant.kind = Participant.Kind.BOT
        participant.is_secondary_bot = has_ranked_bot or not user.is_primary_bot
    participant.save()
    return participant


def find_user(username: str) -> User:
    user = User.objects.filter(username__iexact=username, is_active=True, is_model=False).first()
    if user is None:
        raise Refused("username", f"There is no account '{username}'.", "not_found")
    return user


@transaction.atomic
def add_member(tournament: Tournament, user: User, is_organiser: bool = False) -> Participant:
    if tournament.is_journal and tournament.participants.exclude(user=user).exists():
        raise Refused("username", "A journal has one member, its owner.")
    participant = get_or_create_participant(tournament.pk, user)
    if participant.removed_at:
        raise Conflict("username", f"{user.username} was removed. Let them back in first.", "removed")
    return update_participant(participant, is_organiser=True) if is_organiser else participant


@transaction.atomic
def update_participant(
    participant: Participant,
    is_organiser: bool | None = None,
    disqualification: str | None = None,
    reason: str = "",
) -> Participant:
    """Change whether someone is an organiser, or is disqualified.

    A disqualification covers a person and all their bots. `reason` is for lifting one, or for
    appointing an organiser.
    """
    answered = lock_participant(participant)
    participant.refresh_from_db()
    if is_organiser and participant.user is None:
        raise Refused("is_organiser", "Only someone with an account can organise.")
    if is_organiser and participant.kind == Participant.Kind.MODEL:
        raise Refused("is_organiser", "A model cannot organise.")
    if is_organiser and participant.removed_at:
        raise Conflict("is_organiser", f"{participant} was removed. Let them back in first.", "removed")
    if is_organiser is False:
        check_an_organiser_stays(Participant.objects.filter(pk=participant.pk), "is_organiser")
    must_accept = bool(is_organiser) and _has_a_rank_to_lose(participant)
    if is_organiser and not must_accept:
        mark_as_having_organised(participant, reason)
    if disqualification is not None and disqualification.strip() != participant.disqualification:
        household_participants(participant).update(moderated_at=timezone.now())
        _set_disqualification(participant, disqualification.strip(), reason, answered)
        update_disqualification_dates(participant.tournament_id)
    if is_organiser is not None:
        role = {"is_organiser": is_organiser and not must_accept, "is_asked_to_organise": must_accept}
        Participant.objects.filter(pk=participant.pk).update(**role)
    participant.refresh_from_db()
    return participant


def _has_a_rank_to_lose(participant: Participant) -> bool:
    if participant.has_organised or Tournament.objects.get(pk=participant.tournament_id).finished_at:
        return False
    return Forecast.objects.filter(participant__in=household_participants(participant)).exists()


@transaction.atomic
def answer_request_to_organise(tournament: Tournament, user: User, accepts: bool) -> None:
    """Accept or decline to organise, for a person and their bots, since accepting unranks all."""
    asked = tournament.participants.of_household(user).filter(is_asked_to_organise=True)
    if participant := asked.first():
        lock_participant(participant)
    if not (participant and asked.exists()):
        raise Conflict(None, "Nobody is asking you to organise this tournament.", "not_asked")
    if accepts:
        mark_as_having_organised(participant, "They were asked, and accepted.")
    asked.update(is_asked_to_organise=False, is_organiser=accepts)


def check_an_organiser_stays(leaving: QuerySet[Participant], field: str | None) -> None:
    """Refuse to let these participants go if no other organiser could sign in.

    Call it with the tournament locked, or two organisers could each leave it to the other.
    """
    if organiser := leaving.filter(is_organiser=True).first():
        others = Participant.objects.filter(tournament=organiser.tournament_id).exclude(pk__in=leaving)
        if not others.organisers_who_can_sign_in().exists():
            raise Conflict(
                field, f"{organiser} is the last organiser. Make someone else an organiser first.", "last_organiser"
            )


def copy_disqualification(participant: Participant, reason: str) -> None:
    """Copy a disqualification from a later bundle, unless an organiser here has decided on it."""
    if participant.moderated_at is None and participant.disqualification != reason:
        _set_disqualification(participant, reason, FROM_THE_ORIGINAL, lock_participant(participant))


def _set_disqualification(participant: Participant, reason: str, why_lifted: str, answered: list[Question]) -> None:
    household = household_participants(participant)
    household.update(disqualification=reason)
    people = household.values_list("pk", flat=True)
    if reason:
        put_on_record(participant.tournament_id, Act.DISQUALIFIED, "was disqualified", people, reason)
    else:
        put_on_record(participant.tournament_id, Act.REINSTATED, "was reinstated", people, why_lifted)
    record_change(participant.tournament_id, answered)


def check_may_post_text(participant: Participant, field: str, arrived_at: datetime | None = None) -> None:
    """Refuse text from a participant who had been removed or disqualified when it arrived."""
    if participant.removed_at and participant.removed_at <= (arrived_at or timezone.now()):
        raise Forbidden(field, "You were removed from this tournament, so you cannot post text in it.", "removed")
    was_decided_since = arrived_at and participant.moderated_at and participant.moderated_at > arrived_at
    if participant.disqualification and not was_decided_since:
        raise Forbidden(
            field, "You are disqualified in this tournament, so you cannot post text in it.", "disqualified"
        )


def acting_organiser(tournament_id: int, user: User) -> Participant:
    """Return the participant to name as the author of an organiser's act.

    A superuser who decides something here counts as having organised here from then on.
    """
    participant = get_or_create_participant(tournament_id, user)
    mark_as_having_organised(participant)
    return participant


def mark_as_having_organised(participant: Participant, reason: str = "") -> None:
    """Mark a person and their bots, for good, as having organised.

    Before the finish, that unranks them unless organisers compete.
    """
    unmarked = household_participants(participant).filter(has_organised=False)
    if not unmarked.exists():
        return
    answered = lock_participant(participant)
    tournament = Tournament.objects.get(pk=participant.tournament_id)
    people = list(unmarked.values_list("pk", flat=True))
    keeps_rank = tournament.finished_at is not None
    unmarked.update(has_organised=True, keeps_rank=keeps_rank)
    if has_begun(tournament):
        effect = "which moves no rank" if keeps_rank or tournament.organisers_compete else "and so unranked"
        put_on_record(tournament.pk, Act.MADE_ORGANISER, f"was made an organiser, {effect}", people, reason)
    for person in () if tournament.organisers_compete else people:
        take_out_of_team(person, NO_TEAM_FOR_ORGANISERS)
    record_change(tournament.pk, answered)


def copy_organiser_mark(participant: Participant, keeps_rank: bool) -> None:
    """Mark someone in a copy as having organised, as they are in the original tournament."""
    if (participant.has_organised, participant.keeps_rank) == (True, keeps_rank):
        return
    answered = lock_participant(participant)
    Participant.objects.filter(pk=participant.pk).update(has_organised=True, keeps_rank=keeps_rank)
    what = "was marked as an organiser"
    put_on_record(participant.tournament_id, Act.MADE_ORGANISER, what, [participant.pk], FROM_THE_ORIGINAL)
    record_change(participant.tournament_id, answered)


def mark_as_secondary_bot(participant: Participant) -> None:
    """Mark a bot in a copy as secondary, which an earlier bundle hid behind a disqualification."""
    answered = lock_participant(participant)
    Participant.objects.filter(pk=participant.pk).update(is_secondary_bot=True)
    what = "was marked as a secondary bot"
    put_on_record(participant.tournament_id, Act.STANDING_COPIED, what, [participant.pk], FROM_THE_ORIGINAL)
    record_change(participant.tournament_id, answered)


def household_participants(participant: Participant) -> QuerySet[Participant]:
    """Return the participants of this one's household: one person and all their bots."""
    participants = Participant.objects.filter(tournament=participant.tournament_id)
    return participants.of_household(participant.user) if participant.user else participants.filter(pk=participant.pk)


def lock_participant(participant: Participant) -> list[Question]:
    """Lock and return the questions that their household answered, whose scores depend on them.

    The tournament is locked too, so that no bot of theirs joins meanwhile.
    """
    answered = Question.objects.filter(forecasts__participant__in=household_participants(participant)).values("pk")
    questions = lock_questions(Question.objects.filter(pk__in=answered))
    lock_tournament(participant.tournament_id)
    return questions
