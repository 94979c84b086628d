"""Checking and storing forecasts, from a page or from an API, and signing their receipts."""

import hashlib
import json
import secrets
from collections.abc import Sequence
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.models import User
from markets.domain.errors import Conflict, Refused
from markets.domain.receipts import VERSION, Receipt, sign_receipts
from markets.domain.signing import Signer
from markets.domain.times import iso
from markets.domain.validity import check_forecast
from markets.forecasts.known_questions import KnownQuestion, lock_published, read_questions
from markets.models import Forecast, Guesses, Participant, Question, Rationale, SigningKey, SubmissionKey, Tournament
from markets.models.forecasts import pack
from markets.people.entry import entry_refusal
from markets.people.participants import check_may_post_text, get_or_create_participant, mark_as_having_organised
from markets.people.teams import check_counts_for_no_team
from markets.storage.bulk import append_witnessed, count_forecasts, listed
from markets.storage.changes import commit_with_retries, freeze, record_change

# More than one an hour for a year.
MOST_ON_A_QUESTION = 10_000


class Submission(NamedTuple):
    """A forecast as it was sent, before any check.

    `values` is None for a withdrawal. `guesses` are any that the values were made from.
    """

    question_id: int
    values: Sequence[float] | None
    rationale: str = ""
    guesses: Sequence[float | str] = ()


class Accepted(NamedTuple):
    """A stored forecast, with its question as it stood then. `values` is empty for a withdrawal."""

    id: int
    known: KnownQuestion
    participant: Participant
    values: Sequence[float]
    rationale: str
    submitted_at: datetime
    stored_at: datetime


def submit_forecasts(
    user: User, submissions: Sequence[Submission], idempotency_key: str = "", arrived_at: datetime | None = None
) -> list[Accepted]:
    """Store all of a user's submissions or none, and return them as accepted.

    A retry under the same key returns what the first attempt stored.

    The forecasts bear the time `arrived_at`, and are judged as things stood then. Otherwise their
    author could send opposite forecasts and, while both waited for a lock, make only the right one
    valid.
    """
    arrived_at = arrived_at or timezone.now()
    return commit_with_retries(partial(_store_once, user, submissions, idempotency_key, arrived_at), arrived_at)


def load_accepted(forecast_ids: Sequence[int]) -> list[Accepted]:
    """Load the stored forecasts of one request, each with its question as it stood then."""
    stored = Forecast.objects.filter(pk__in=forecast_ids).select_related("participant", "rationale")
    forecasts = list(stored.order_by("id"))
    submitted_at = forecasts[0].submitted_at
    assert submitted_at
    times = submitted_at, forecasts[0].stored_at or submitted_at
    known = read_questions({each.question_id for each in forecasts})
    as_submitted = {pk: question.as_of(submitted_at) for pk, question in known.items()}
    return [
        Accepted(each.pk, as_submitted[each.question_id], each.participant, each.stated, each.shown_rationale, *times)
        for each in forecasts
    ]


def _store_once(user: User, submissions: Sequence[Submission], key: str, arrived_at: datetime) -> list[Accepted]:
    """Store the submissions, or return what an earlier request with this idempotency key stored."""
    if not key:
        return _store(user, submissions, arrived_at)
    # Only programs send keys, and they send no guesses. Stored fingerprints must go on matching.
    fingerprint = hashlib.sha256(json.dumps([each[:3] for each in submissions]).encode()).hexdigest()
    # A concurrent retry waits here, on the unique index, until the first attempt commits or fails.
    claim, is_new = SubmissionKey.objects.get_or_create(
        user=user, key=key, defaults={"fingerprint": fingerprint, "created_at": arrived_at}
    )
    if claim.fingerprint != fingerprint:
        if claim.created_at <= arrived_at:
            raise Conflict(None, "This Idempotency-Key was already used for different forecasts.", "key_reused")
        return _store(user, submissions, arrived_at)
    if not is_new:
        return load_accepted(claim.forecast_ids)
    accepted = _store(user, submissions, arrived_at)
    claim.forecast_ids = [each.id for each in accepted]
    claim.save(update_fields=["forecast_ids"])
    return accepted


def _store(user: User, submissions: Sequence[Submission], arrived_at: datetime) -> list[Accepted]:
    """Lock the questions, check each submission, and append them all to the log."""
    locked = lock_published({submission.question_id for submission in submissions})
    known = {pk: each.as_of(arrived_at) for pk, each in locked.items()}
    participants = _find_or_join(user, {each.question.tournament_id for each in known.values()}, arrived_at)
    participant_on = {
        pk: participants[each.question.tournament_id]
        for pk, each in known.items()
        if each.question.tournament_id in participants
    }
    rows: list[tuple[int, int, bytes]] = []
    counts = count_forecasts(list(participant_on), [participant.pk for participant in participants.values()])
    for index, (question_id, values, rationale, _) in enumerate(submissions):
        try:
            if (participant := participant_on.get(question_id)) is None:
                raise _not_open_refusal(user, question_id, known.get(question_id), arrived_at)
            _check_in_time(known[question_id].question, arrived_at)
            if participant.has_organised:
                check_counts_for_no_team(participant, known[question_id].question)
            counts[question_id] += 1
            if counts[question_id] > MOST_ON_A_QUESTION:
                message = f"The limit is {MOST_ON_A_QUESTION:,} forecasts by one forecaster on one question."
                raise Refused("forecast", message, "too_many")
            if rationale:
                check_may_post_text(participant, "rationale", arrived_at)
            if values is None:
                _check_withdrawal(question_id, participant, rows, arrived_at)
            else:
                check_forecast(known[question_id].terms, values)
        except Refused as refusal:
            refusal.item = index
            raise
        rows.append((question_id, participant.id, pack(values or ())))
    questions = [each.question for each in known.values()]
    freeze(questions)
    for question in questions:
        # It was resolved while these waited, and may have been scored without them.
        if question.first_resolved_at:
            record_change(question.tournament_id, [question])
    stored_at = timezone.now()
    ids = append_witnessed(rows, arrived_at, stored_at)
    accepted = [
        Accepted(pk, known[question_id], participant_on[question_id], values or (), rationale, arrived_at, stored_at)
        for pk, (question_id, values, rationale, _) in zip(ids, submissions, strict=True)
    ]
    Rationale.objects.bulk_create(
        Rationale(forecast_id=each.id, text=each.rationale) for each in accepted if each.rationale
    )
    Guesses.objects.bulk_create(
        Guesses(forecast_id=pk, values=each.guesses) for pk, each in zip(ids, submissions, strict=True) if each.guesses
    )
    return accepted


def _find_or_join(user: User, tournament_ids: set[int], arrived_at: datetime) -> dict[int, Participant]:
    """Return the user's participant in each tournament that was open to them, by tournament id.

    A user who may enter a tournament, and has not yet, joins it here.
    """
    # The ORM would take longer to write this query than the forecast takes to store.
    where = f"user_id = %s AND tournament_id IN ({listed(tournament_ids)})"
    own = Participant.objects.raw(f"SELECT * FROM markets_participant WHERE {where}", [user.pk])
    participants = {each.tournament_id: each for each in own if each.was_member_at(arrived_at)}
    if new := tournament_ids - participants.keys():
        for tournament in Tournament.objects.enterable_by(user, arrived_at).filter(pk__in=new).order_by("id"):
            participants[tournament.pk] = get_or_create_participant(tournament.pk, user)
    if user.is_superuser:
        for participant in participants.values():
            mark_as_having_organised(participant)
            participant.has_organised = True
    return participants


def _not_open_refusal(user: User, question_id: int, known: KnownQuestion | None, arrived_at: datetime) -> Refused:
    """Return the refusal for a question that the user may not forecast.

    Only someone who can read the question learns that it exists.
    """
    if known and Tournament.objects.visible_to(user, arrived_at).filter(pk=known.question.tournament_id).exists():
        return entry_refusal(known.question.tournament_id, user)
    return Refused("question", f"There is no question {question_id} open to you.", "not_found")


def _check_in_time(question: Question, arrived_at: datetime) -> None:
    if not question.took_forecasts_at(arrived_at):
        raise Conflict("question", f"“{question}” no longer takes forecasts.", "closed")
    if question.edited_at and question.edited_at > arrived_at:
        raise Conflict("question", f"“{question}” was edited just as you sent this. Read it again.", "changed")


def _check_withdrawal(
    question_id: int, participant: Participant, same_batch: list[tuple[int, int, bytes]], arrived_at: datetime
) -> None:
    earlier = participant.forecasts.filter(question=question_id).exclude(submitted_at__gt=arrived_at)
    if not any(pk == question_id for pk, _, _ in same_batch) and not earlier.exists():
        raise Refused("forecast", "You have no forecast on this question to withdraw.")


@cache
def instance_signer() -> Signer:
    """Return the signer with this instance's key, creating the key if there is none.

    Call this outside any transaction that may roll back, or a new key would be used and then lost.
    """
    return Signer(SigningKey.objects.get_or_create(pk=1, defaults={"secret": secrets.token_hex(32)})[0].secret)


def sign_forecast_receipts(forecasts: Sequence[Accepted]) -> list[Receipt]:
    """Sign a receipt for each forecast of one request. They all share the first one's times."""
    submitted_at, stored_at = iso(forecasts[0].submitted_at), iso(forecasts[0].stored_at)
    statements = [
        {
            "version": VERSION,
            "tournament": forecast.known.tournament,
            "question": forecast.known.terms.key,
            "terms": forecast.known.digest,
            "entrant": forecast.participant.id,
            "forecaster": forecast.participant.name,
            "forecast": forecast.values,
            "submitted_at": submitted_at,
            "context": {
                "stored_at": stored_at,
                "kind": forecast.participant.kind,
                "secondary_bot": forecast.participant.is_secondary_bot,
                "sole_name": not forecast.participant.has_namesake,
            },
        }
        for forecast in forecasts
    ]
    return sign_receipts(statements, instance_signer())


def fresh_receipt(user: User, forecast_id: int) -> Receipt:
    forecast = get_object_or_404(Forecast, pk=forecast_id, participant__user=user, is_imported=False)
    return sign_forecast_receipts(load_accepted([forecast.pk]))[0]
