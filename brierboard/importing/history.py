"""The amendments and resolutions that an import brings to questions that the caller has locked.

Anyone can sign a bundle. So one adds only to the questions that it brought, and once somebody has forecast
such a question here, what it adds goes through the organisers' own door: checked as of now, and dated now.
"""

from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from django.utils import timezone

from accounts.models import User
from markets.domain.answers import status_of
from markets.domain.errors import Conflict
from markets.domain.history import Amended, Resolved, check_known_at
from markets.domain.moments import iso
from markets.files.dataset import QuestionRow
from markets.models import Amendment, Question, Resolution
from markets.models.questions import UNKNOWN_ORIGIN
from markets.questions.amendments import amend, mend_title
from markets.questions.asking import update_question
from markets.questions.deadlines import move_deadline
from markets.questions.resolutions import draft_resolution
from markets.storage.changes import record_change

FROM_FILE = "Given in the imported file."
Row = TypeVar("Row", Amended, Resolved)


def check_origin(question: Question, origin: str) -> None:
    """Refuse a bundle that adds to a question from anywhere else."""
    if question.copied_from == UNKNOWN_ORIGIN and not _has_witnessed_forecast(question):
        question.copied_from = origin
        question.save(update_fields=["copied_from"])
    if question.copied_from != origin:
        raise Conflict(
            None,
            f"The question '{question.key}' did not come from this bundle's tournament and key, so the bundle "
            "cannot add to it. Import the bundle as a new tournament.",
        )


def add_amendments(question: Question, row: QuestionRow, author: User | None) -> None:
    stored = list(map(Amended._make, question.amendments.values_list(*Amended._fields)))
    for amendment in _missing_rows(row.amendments, stored):
        if _has_witnessed_forecast(question):
            closes_at = iso(amendment.closes_at) if amendment.closes_at else ""
            amend(question, author, amendment.text, closes_at, amendment.title)
        else:
            _add_claimed_amendment(question, amendment)
        question.refresh_from_db()


def new_resolutions(question: Question, row: QuestionRow) -> list[Resolution]:
    """Return the resolutions that a row adds to a question, checked but not yet stored."""
    rows = question.resolutions.values_list(*Resolved._fields) if question.resolution_id else ()
    stored = list(map(Resolved._make, rows))
    return _bundle_resolutions(question, row, stored) if row.resolutions else _file_resolutions(question, row, stored)


def _has_witnessed_forecast(question: Question) -> bool:
    return question.forecasts.filter(is_imported=False).exists()


def _missing_rows(wanted: Sequence[Row], present: Sequence[Row]) -> list[Row]:
    """Return the wanted rows that are not present, ignoring dates, which may have been reset here."""
    unmatched, missing = Counter(_undated(row) for row in present), []
    for row in wanted:
        if unmatched[_undated(row)] == 0:
            missing.append(row)
        else:
            unmatched[_undated(row)] -= 1
    return missing


def _undated(row: Amended | Resolved) -> tuple:
    if isinstance(row, Amended):
        return row.text, row.closes_at, row.title
    return (row.outcome, row.known_at, row.evidence)


def _add_claimed_amendment(question: Question, amendment: Amended) -> None:
    if amendment.closes_at:
        # Until it froze, its deadline may also have been edited.
        if question.closes_at != amendment.earlier_closes_at:
            question = update_question(question, closes_at=amendment.earlier_closes_at)
        # The extension came in time there, but too late here: its forecasts have been seen, so it stays closed.
        if question.frozen_at and question.status == "closed":
            Question.objects.filter(pk=question.pk, first_resolved_at=None).update(first_resolved_at=timezone.now())
        move_deadline(question, amendment.closes_at)
    stored = Amendment(question=question, **amendment._asdict())
    if amendment.title:
        mend_title(stored, amendment.title)
    stored.save()
    record_change(question.tournament_id, [question])


def _bundle_resolutions(question: Question, row: QuestionRow, stored: list[Resolved]) -> list[Resolution]:
    missing = _missing_rows(row.resolutions, stored)
    if missing and _missing_rows(stored, row.resolutions):
        if (question.outcome, question.known_at) == (row.outcome, row.known_at):
            return []
        raise _already_resolved(question)
    if not missing or not _has_witnessed_forecast(question):
        return [Resolution(question=question, **each._asdict()) for each in missing]
    drafts = []
    for each in missing:
        drafts.append(draft_resolution(question, each.outcome, each.known_at, each.evidence))
        question.resolution = drafts[-1]
    return drafts


def _file_resolutions(question: Question, row: QuestionRow, stored: list[Resolved]) -> list[Resolution]:
    # An outcome that was imported before, and has since been corrected here, must not come back.
    if not row.outcome or any(each.outcome == row.outcome and row.known_at in (None, each.known_at) for each in stored):
        return []
    if stored and stored[-1].outcome not in ("", "disputed"):
        raise _already_resolved(question)
    if status_of(row.outcome) == "resolved":
        # The file may still have the deadline from before an extension.
        check_known_at(row.known_at, question.closes_at, timezone.now())
    return [
        Resolution(question=question, outcome=row.outcome, known_at=row.known_at, evidence=row.evidence or FROM_FILE)
    ]


def _already_resolved(question: Question) -> Conflict:
    return Conflict(
        None,
        f"It is already resolved as '{question.resolution}', and the file gives another outcome or "
        "time. Correct it in the admin, with a reason.",
    )
