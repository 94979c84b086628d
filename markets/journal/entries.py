"""Adding, listing and deleting a journal's entries.

A journal is a private tournament of one, scored on each entry's first forecast.
"""

import secrets
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Case, OuterRef, Subquery, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts.models import User
from markets.domain.errors import Refused
from markets.domain.history import is_in_time
from markets.domain.times import read_moment
from markets.domain.types import BINARY, NUMERIC
from markets.forecasts.submitting import Submission, submit_forecasts
from markets.models import Amendment, Forecast, Question, Resolution, SubmissionKey, Tournament
from markets.models.forecasts import ForecastQuerySet
from markets.questions.asking import create_questions
from markets.storage.changes import lock_questions, lock_tournament, record_change
from markets.storage.signals import journal_entry_deleted
from markets.tournaments.running import create_tournament, update_tournament

JOURNAL_FIELDS = {"title": "claim", "closes_at": "due", "baseline": "base_rate"}


def find_journal(user: User) -> Tournament | None:
    return Tournament.objects.filter(is_journal=True, participants__user=user).first()


def journal_entries(user: User) -> ForecastQuerySet:
    """Return the scored forecast of each of the user's entries, newest entry first.

    That is the first forecast or, where an import gave no deadline, the last one in time.
    """
    own = Forecast.objects.filter(participant__user=user, participant__tournament__is_journal=True)
    settled = own.filter(question__closes_at=None, submitted_at__isnull=False, question__resolution__isnull=False)
    times = settled.values_list("pk", "submitted_at", "question__resolution__known_at")
    too_late = [
        pk for pk, submitted_at, known_at in times if submitted_at and not is_in_time(submitted_at, None, known_at)
    ]
    on_same_question = own.filter(question=OuterRef("question")).in_order()
    first = Subquery(on_same_question.values("pk")[:1])
    last = Subquery(on_same_question.exclude(pk__in=too_late).reverse().values("pk")[:1])
    scored = Case(When(question__closes_at=None, then=Coalesce(last, first)), default=first)
    return own.filter(pk=scored).order_by("-id")


@transaction.atomic
def open_journal(user: User, zone: str = "") -> Tournament:
    """Return the user's journal, creating it or setting its time zone if need be."""
    # Locking the owner makes two first entries at once share one journal.
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    journal = find_journal(user) or create_tournament(
        user,
        "open",
        slug=f"journal-{secrets.token_hex(8)}",
        title="My journal",
        is_journal=True,
        organisers_compete=True,
    )
    return update_tournament(journal, timezone=zone) if zone and zone != journal.timezone else journal


@transaction.atomic
def add_entry(
    user: User,
    claim: str,
    forecast: Sequence[float],
    due: str,
    base_rate: Sequence[float] | None = None,
    reasoning: str = "",
    unit: str = "",
    zone: str = "",
) -> Forecast:
    """Add a question and its forecast to the user's journal, and return the forecast.

    One number is a probability, and two are a 90% range. The question has no opening time, so it
    opens at this forecast.
    """
    journal = open_journal(user, zone)
    terms = {"title": claim, "baseline": list(base_rate or ()), "unit": unit}
    terms["type"] = BINARY.name if len(forecast) < 2 else NUMERIC.name
    terms["baseline_source"] = "The base rate you gave." if base_rate else ""
    try:
        closes_at = read_moment(due, "closes_at", journal.zone)
        if closes_at <= timezone.now():
            raise Refused("due", "The due date has passed. A journal holds forecasts made beforehand.")
        [question] = create_questions(journal, [terms | {"closes_at": closes_at}])
        [accepted] = submit_forecasts(user, [Submission(question.pk, forecast, reasoning)])
        return Forecast.objects.get(pk=accepted.id)
    except Refused as refusal:
        raise Refused(JOURNAL_FIELDS.get(refusal.field or "", refusal.field), refusal.message) from None


@transaction.atomic
def delete_entry(entry: Forecast) -> None:
    """Delete an entry with its whole history, on which nobody else relies."""
    locked = lock_questions(Question.objects.filter(pk=entry.question_id, tournament__is_journal=True))
    if not locked:
        return
    [question] = locked
    journal = lock_tournament(question.tournament_id)
    # A retry under one of these keys would look for forecasts that are gone.
    sent_at = question.forecasts.values("submitted_at")
    SubmissionKey.objects.filter(user__participations=entry.participant_id, created_at__in=sent_at).delete()
    # The logs' triggers let rows go only while this is set, which no other transaction ever sees.
    Tournament.objects.filter(pk=journal.pk).update(is_being_erased=True)
    Question.objects.filter(pk=question.pk).update(resolution=None)
    for log in (Forecast, Resolution, Amendment):
        log.objects.filter(question=question).delete()
    question.delete()
    Tournament.objects.filter(pk=journal.pk).update(is_being_erased=False)
    journal_entry_deleted.send(Tournament, journal=journal)
    record_change(journal.pk)
