"""The changes still allowed once a question is frozen. All are dated and public."""

from dataclasses import replace
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts.models import User
from markets.domain.errors import Refused
from markets.domain.history import Extension, check_extension
from markets.domain.times import read_moment
from markets.domain.validity import check_terms
from markets.models import Amendment, Question, Source
from markets.people.participants import acting_organiser
from markets.storage.changes import lock_question, lock_tournament, record_change


@transaction.atomic
def amend(question: Question, author: User | None, text: str, closes_at: str = "", title: str = "") -> Amendment:
    """Append a clarification, a new deadline or a corrected title to a question.

    With a deadline or a title, `text` is the reason for the change.
    """
    question = lock_question(question)
    organiser = acting_organiser(question.tournament_id, author) if author else None
    # The time is read once no more waiting lies ahead, or the question could unseal before its extension showed.
    lock_tournament(question.tournament_id)
    amendment = Amendment(question=question, text=text.strip(), author=organiser, created_at=timezone.now())
    if not amendment.text:
        raise Refused("text", "Write the clarification, or the reason for the change.", "required")
    if closes_at:
        deadline = read_moment(closes_at, "closes_at", question.tournament.zone)
        extension = Extension(amendment.created_at, question.closes_at, deadline)
        check_extension(extension, question.takes_forecasts_at(amendment.created_at))
        if question.opens_at and deadline <= question.opens_at:
            raise Refused("closes_at", "The question must close after it opens.")
        amendment.earlier_closes_at, amendment.closes_at = question.closes_at, deadline
        move_deadline(question, deadline)
    if title := title.strip():
        if question.tournament.questions.exclude(pk=question.pk).filter(Q(title=title) | Q(key=title)).exists():
            raise Refused("title", "Another question has this wording, and a file could not tell the two apart.")
        mend_title(amendment, title)
    amendment.save()
    record_change(question.tournament_id, [question])
    return amendment


def mend_title(amendment: Amendment, title: str) -> None:
    """Give the title to an unsaved amendment and its question, which the caller has locked.

    A later file may have either wording.
    """
    question = amendment.question
    check_terms(replace(question.terms, title=title))
    amendment.earlier_title, amendment.title = question.title, title
    question.imported_as = list(dict.fromkeys([*question.imported_as, question.title, title]))
    question.title = title
    question.save(update_fields=["title", "imported_as"])


def move_deadline(question: Question, closes_at: datetime) -> None:
    """Set a question's deadline, and move a source that is read from the deadline with it.

    The caller has locked the question.
    """
    if question.closes_at:
        Source.objects.filter(question=question, read_from=question.closes_at).update(read_from=closes_at)
    question.closes_at = closes_at
    Question.objects.filter(pk=question.pk).update(closes_at=closes_at)
