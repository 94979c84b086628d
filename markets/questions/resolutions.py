"""Resolving questions, singly or as a list, and correcting or taking back their resolutions.

A program may well send its whole list again on every run, so what it sent before is not stored twice.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import OuterRef, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts.models import User
from markets.domain.errors import Conflict, Refused, batch_item
from markets.domain.history import check_known_at
from markets.domain.revisions import passes_for_data
from markets.domain.terms import NON_OUTCOMES
from markets.domain.times import labelled, read_moment
from markets.domain.validity import read_outcome, status_of
from markets.models import Proposal, Question, Resolution, Tournament
from markets.people.participants import acting_organiser
from markets.storage.changes import lock_question, lock_questions, record_change
from markets.storage.signals import questions_resolved

NO_RESOLUTION = 0
MOST_RESOLUTIONS_AT_ONCE = 5000
# These mean another moment each time that they are sent.
MOVING_TIMES = ("now", "today")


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


def draft_resolution(
    question: Question, outcome: str, known_at: str | datetime | None, evidence: str, is_restored: bool = False
) -> Resolution:
    """Return a checked but unsaved resolution, which is also what a preview shows.

    Evidence that marks an outcome as coming from a hub's data is refused, unless it `is_restored` from a bundle.
    """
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
    if not is_restored and passes_for_data(resolution.evidence, question.tournament.revisions):
        raise Refused("evidence", "Those words mark an outcome that an import took from data. Give your own reason.")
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


class KeyedResolution(NamedTuple):
    """One item of a list of resolutions: a question's key, and the arguments of `resolve`."""

    key: str
    outcome: str
    known_at: str | None
    evidence: str
    replaces: int | None = None


@transaction.atomic
def resolve_by_key(tournament: Tournament, author: User | None, rulings: Sequence[KeyedResolution]) -> list[Resolution]:
    """Resolve all of the questions or none, and return the resolution that then stands on each."""
    locked = lock_questions(tournament.questions.filter(key__in=[ruling.key for ruling in rulings]))
    questions, histories = {question.key: question for question in locked}, _histories(locked)
    standing: dict[str, Resolution] = {}
    for index, ruling in enumerate(rulings):
        with batch_item(index):
            if ruling.key not in questions:
                raise Refused("key", f"This tournament has no question '{ruling.key}'.", "not_found")
            if ruling.key in standing:
                raise Refused("key", f"'{ruling.key}' is in the list twice.", "unique")
            standing[ruling.key] = _standing_or_draft(ruling, questions[ruling.key], histories[ruling.key])
    if drafts := [resolution for resolution in standing.values() if resolution.pk is None]:
        organiser = acting_organiser(tournament.pk, author) if author else None
        for draft in drafts:
            draft.author = organiser
        append_resolutions(tournament.pk, drafts)
    return list(standing.values())


def _histories(questions: list[Question]) -> dict[str, list[Resolution]]:
    """Return each question's resolutions, oldest first, by key.

    Each question is also given its standing resolution, which saves a query.
    """
    by_id, histories = {question.pk: question for question in questions}, defaultdict(list)
    for resolution in Resolution.objects.filter(question__in=list(by_id)).select_related("author").order_by("id"):
        question = resolution.question = by_id[resolution.question_id]
        if resolution.pk == question.resolution_id:
            question.resolution = resolution
        histories[question.key].append(resolution)
    return histories


def _standing_or_draft(ruling: KeyedResolution, question: Question, history: list[Resolution]) -> Resolution:
    """Return the standing resolution if the ruling was sent before, or else an unsaved one."""
    if question.resolution and _was_sent_before(ruling, question, history):
        return question.resolution
    check_replaces(question, ruling.replaces)
    return draft_resolution(question, ruling.outcome, ruling.known_at, ruling.evidence)


def _was_sent_before(ruling: KeyedResolution, question: Question, history: list[Resolution]) -> bool:
    """Say whether a ruling repeats any resolution in the question's history.

    The whole history counts, so that an old list does not undo a correction. Going back takes new
    evidence.
    """
    outcome = ruling.outcome and read_outcome(question.terms, ruling.outcome)
    alike = [each for each in history if (each.outcome, each.evidence) == (outcome, ruling.evidence.strip())]
    if status_of(outcome) != "resolved":
        return bool(alike)
    if not ruling.known_at:
        return any(each.known_at is None for each in alike)
    if ruling.known_at.strip().lower() in MOVING_TIMES:
        return bool(alike) or outcome == question.outcome
    known_at = read_moment(ruling.known_at, "known_at", question.tournament.zone, question.closes_at)
    return any(each.known_at == known_at for each in alike)
