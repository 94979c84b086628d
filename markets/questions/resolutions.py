"""Resolving questions, and correcting or taking back their resolutions."""

from datetime import datetime

from django.db import transaction
from django.db.models import OuterRef, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts.models import User
from markets.domain.answers import read_outcome, status_of
from markets.domain.errors import Conflict, Refused
from markets.domain.history import check_known_at
from markets.domain.moments import labelled, read_moment
from markets.domain.terms import NON_OUTCOMES
from markets.models import Proposal, Question, Resolution
from markets.people.participants import acting_organiser
from markets.storage.changes import lock_question, record_change
from markets.storage.signals import questions_resolved

NO_RESOLUTION = 0


@transaction.atomic
def resolve(
    question: Question,
    author: User | None,
    outcome: str,
    known_at: str | datetime | None,
    evidence: str,
    replaces: int | None = None,
) -> Resolution:
    """Resolve, annul or dispute a question, correct that or, with an empty outcome, take it back.

    `replaces` is the id of the resolution that the author saw, or NO_RESOLUTION. Submitting takes
    the same lock, so a forecast is either stored before this, and seen by the worker, or refused
    after it.
    """
    question = lock_question(question)
    check_replaces(question, replaces)
    resolution = draft_resolution(question, outcome, known_at, evidence)
    resolution.author = acting_organiser(question.tournament_id, author) if author else None
    append_resolutions(question.tournament_id, [resolution])
    return resolution


def check_replaces(question: Question, replaces: int | None) -> None:
    if replaces is not None and replaces != (question.resolution_id or NO_RESOLUTION):
        raise Conflict(
            "replaces",
            f"Someone changed this question's resolution in the meantime: it is now "
            f"'{question.resolution or 'unresolved'}'. Read theirs, then try again if yours should replace it.",
            "changed",
        )


def draft_resolution(question: Question, outcome: str, known_at: str | datetime | None, evidence: str) -> Resolution:
    """Return a checked but unsaved resolution, which is also what a preview shows."""
    if not question.published:
        raise Conflict(None, "A draft cannot be resolved. Publish or delete it.", "draft")
    if not outcome and not question.outcome:
        raise Conflict("outcome", "This question has no resolution to take back.", "unresolved")
    resolution = Resolution(
        question=question,
        outcome=outcome and read_outcome(question.terms, outcome),
        evidence=evidence.strip(),
    )
    if status_of(resolution.outcome) == "resolved" and not known_at:
        if not has_untimed_outcome(question):
            raise Refused("known_at", "Say when the outcome became knowable.", "required")
        check_known_at(None, question.closes_at, timezone.now())
    elif status_of(resolution.outcome) == "resolved" and known_at:
        if isinstance(known_at, str):
            known_at = read_moment(known_at, "known_at", question.tournament.zone, question.closes_at)
        if known_at > timezone.now():
            when = labelled(known_at, question.tournament.zone)
            raise Refused("known_at", f"{when} is in the future. For this moment, write 'now'.")
        resolution.known_at = known_at
    if not resolution.evidence:
        raise Refused("evidence", "Give the evidence, or the reason for this change.", "required")
    return resolution


def has_untimed_outcome(question: Question) -> bool:
    """Say whether a question's latest outcome was imported with no time.

    A correction of it then needs no time either.
    """
    latest = question.resolutions.exclude(outcome__in=["", *NON_OUTCOMES]).last()
    return latest is not None and latest.known_at is None


def append_resolutions(tournament_id: int, resolutions: list[Resolution]) -> None:
    """Store checked resolutions of questions that the caller has locked."""
    Resolution.objects.bulk_create(resolutions, batch_size=1000)
    questions, now = {}, timezone.now()
    for resolution in resolutions:
        question = questions[resolution.question_id] = resolution.question
        question.resolution = resolution
        question.first_resolved_at = question.first_resolved_at or now
    latest = Resolution.objects.filter(question=OuterRef("pk")).order_by("-id").values("pk")[:1]
    Question.objects.filter(pk__in=list(questions)).update(
        resolution=Subquery(latest), first_resolved_at=Coalesce("first_resolved_at", Value(now))
    )
    Proposal.objects.filter(question__in=list(questions), is_pending=True).update(is_pending=False)
    record_change(tournament_id, questions.values())
    questions_resolved.send(Question, tournament_id=tournament_id, resolutions=resolutions)
