"""Deleting a tournament that was made by mistake, or a journal with its owner's account."""

from django.contrib.admin.models import LogEntry
from django.db import connection, transaction
from django.db.models import CharField, Q
from django.db.models.functions import Cast

from accounts.models import User
from markets.domain.errors import Conflict
from markets.models import (
    Amendment,
    Forecast,
    Guesses,
    Hiding,
    Note,
    Participant,
    Rationale,
    Resolution,
    SubmissionKey,
    Tournament,
)
from markets.storage.changes import lock_questions, lock_tournament

DELETE_FORECASTS = """DELETE FROM markets_forecast
    WHERE question_id IN (SELECT id FROM markets_question WHERE tournament_id = %s)"""


def why_not_deletable(tournament: Tournament, organiser: User) -> str:
    """Return why the organiser cannot delete the tournament, or "" if they can.

    It may go only if it is nobody's record: if it holds just prices, copies of files, and the
    organiser's own trials.
    """
    if tournament.is_journal:
        return "A journal goes only with its owner's account."
    participants = Participant.objects.filter(tournament=tournament)
    own = participants.of_household(organiser).filter(has_organised=True)
    others = participants.exclude(pk__in=own).exclude(kind=Participant.Kind.MARKET)
    accounts = others.exclude(user=None).exclude(kind=Participant.Kind.MODEL)
    if Forecast.objects.filter(Q(participant__in=others, is_imported=False) | Q(participant__in=accounts)).exists():
        return "Others have forecast in this tournament. Their forecasts and receipts are theirs, so it stays."
    has_been_public = tournament.public or tournament.made_private_at
    scored = Forecast.objects.filter(participant__in=own, is_imported=False, question__first_resolved_at__isnull=False)
    if has_been_public and tournament.organisers_compete and scored.exists():
        return "You have been ranked in public in this tournament, so its record stays."
    return ""


@transaction.atomic
def delete_tournament(tournament: Tournament, organiser: User) -> None:
    lock_questions(tournament.questions.all())
    tournament = lock_tournament(tournament.pk)
    if reason := why_not_deletable(tournament, organiser):
        raise Conflict(None, reason, "frozen")
    _forget_submission_keys(tournament)
    model_accounts = list(tournament.model_entrants.values_list("user", flat=True))
    # The admin's own log keeps the names of the rows that were edited there.
    participant_ids = tournament.participants.annotate(as_text=Cast("pk", CharField())).values("as_text")
    LogEntry.objects.filter(content_type__model="participant", object_id__in=participant_ids).delete()
    erase_tournament(tournament)
    User.objects.filter(pk__in=model_accounts).delete()


def erase_tournament(tournament: Tournament) -> None:
    """Delete a tournament with its forecasts and history.

    The caller has checked that it may go. The database still refuses to delete an entrant's
    forecast.
    """
    Tournament.objects.filter(pk=tournament.pk).update(is_being_erased=True)
    tournament.questions.update(resolution=None)
    for attached in (Rationale, Note, Guesses, Hiding):
        attached.objects.filter(forecast__question__tournament=tournament).delete()
    # Django would first load each forecast, and an import can have brought millions.
    with connection.cursor() as cursor:
        cursor.execute(DELETE_FORECASTS, [tournament.pk])
    for log in (Resolution, Amendment):
        log.objects.filter(question__tournament=tournament).delete()
    tournament.delete()


def _forget_submission_keys(tournament: Tournament) -> None:
    """Delete the idempotency keys of the tournament's forecasts.

    A retry under one of them would be answered with forecasts that are gone.
    """
    sent = Forecast.objects.filter(question__tournament=tournament, is_imported=False, participant__user__isnull=False)
    forecast_ids = set(sent.values_list("pk", flat=True))
    keys = SubmissionKey.objects.filter(user__in=sent.values("participant__user"))
    for key in keys.filter(created_at__gte=tournament.created_at):
        if not forecast_ids.isdisjoint(key.forecast_ids):
            key.delete()
