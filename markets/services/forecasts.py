import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from markets.answers import check_forecast
from markets.errors import Conflict, Refused, batch_item
from markets.models import Forecast, Participant, Question, Rationale, SubmissionKey, Tournament
from markets.models.forecasts import pack
from markets.services.changes import freeze, lock_questions
from markets.services.participants import mark_as_having_organised, participant_for


class Submission(NamedTuple):
    """`values` is None for a withdrawal."""

    question_id: int
    values: Sequence[float] | None
    rationale: str = ""


@transaction.atomic
def submit_forecasts(user: User, submissions: Sequence[Submission], idempotency_key: str = "") -> list[Forecast]:
    """Store all of them or none. A retry under the same key returns what the first attempt stored."""
    if not idempotency_key:
        return _store(user, submissions)
    fingerprint = hashlib.sha256(json.dumps(submissions).encode()).hexdigest()
    # A concurrent retry waits here, on the unique index, until the first attempt commits or fails.
    claim, is_new = SubmissionKey.objects.get_or_create(
        user=user, key=idempotency_key, defaults={"fingerprint": fingerprint}
    )
    if claim.fingerprint != fingerprint:
        raise Conflict(None, "This Idempotency-Key was already used for different forecasts.", "key_reused")
    if not is_new:
        stored = Forecast.objects.filter(pk__in=claim.forecast_ids).order_by("id")
        return list(stored.select_related("question__resolution", "participant", "rationale"))
    forecasts = _store(user, submissions)
    claim.forecast_ids = [forecast.pk for forecast in forecasts]
    claim.save(update_fields=["forecast_ids"])
    return forecasts


def _store(user: User, submissions: Sequence[Submission]) -> list[Forecast]:
    wanted = Question.objects.filter(pk__in={submission.question_id for submission in submissions}, published=True)
    questions = {question.pk: question for question in lock_questions(wanted)}
    # Read after the locks: a resolution that got there first is seen, and none can slip in before the commit.
    now = timezone.now()
    participants = _participants(user, {question.tournament_id for question in questions.values()})
    forecasts: list[Forecast] = []
    for index, (question_id, values, _) in enumerate(submissions):
        with batch_item(index):
            question = questions.get(question_id)
            if question is None or question.tournament_id not in participants:
                raise Refused("question", f"There is no question {question_id} open to you.", "not_found")
            if not question.takes_forecasts_at(now):
                raise Conflict("question", f"Question {question_id} no longer takes forecasts.", "closed")
            participant = participants[question.tournament_id]
            forecast = Forecast(
                question=question, participant=participant, submitted_at=now, packed_values=pack(values or ())
            )
            if values is None:
                _check_withdrawal(forecast, forecasts)
            else:
                check_forecast(question.terms, values)
            forecasts.append(forecast)
    Forecast.objects.bulk_create(forecasts)
    # Building a rationale also attaches it to its forecast, so that the reply needs no query to find it.
    rationales = [
        Rationale(forecast=forecast, text=submission.rationale)
        for forecast, submission in zip(forecasts, submissions, strict=True)
    ]
    Rationale.objects.bulk_create(rationale for rationale in rationales if rationale.text)
    freeze(questions.values())
    return forecasts


def _participants(user: User, tournament_ids: set[int]) -> dict[int, Participant]:
    """The user's place in each of these tournaments that is open to them."""
    places = {place.tournament_id: place for place in user.participations.filter(tournament__in=tournament_ids)}
    if new := tournament_ids - places.keys():
        for tournament in Tournament.objects.visible_to(user).filter(pk__in=new).order_by("id"):
            places[tournament.pk] = participant_for(tournament.pk, user)
    if user.is_superuser:
        for place in places.values():
            mark_as_having_organised(place)
    return places


def _check_withdrawal(withdrawal: Forecast, same_batch: list[Forecast]) -> None:
    earlier = Forecast.objects.filter(question=withdrawal.question, participant=withdrawal.participant)
    if not any(other.question == withdrawal.question for other in same_batch) and not earlier.exists():
        raise Refused("forecast", "You have no forecast on this question to withdraw.")
