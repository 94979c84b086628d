"""Stores a dataset's questions, forecasts and outcomes, adding only what is not there yet.

The caller holds the transaction. Anyone can sign a bundle, so one adds only to the questions that
it brought. Once somebody has forecast such a question here, the bundle's amendments and resolutions
are treated like an organiser's: checked as of now, and dated now.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

import numpy as np
from django.template.defaultfilters import pluralize
from django.utils import timezone

from accounts.models import User
from brierboard.importing.comparison import Comparison
from brierboard.importing.names import Matches, apply_stored_name, questions_by_name
from brierboard.importing.revising import AHEAD_OF_THE_DATA, Reviser, store_versions
from markets.domain.errors import Conflict, Refused
from markets.domain.history import Amended, Resolved, check_known_at
from markets.domain.log import Ints, Log
from markets.domain.public_record import Act
from markets.domain.revisions import FROM_FILE, HUB_SOURCE, LATEST, passes_for_data
from markets.domain.terms import TERM_NAMES, only_names_place
from markets.domain.times import iso
from markets.domain.validity import status_of
from markets.files.dataset import Dataset, QuestionRow
from markets.files.errors import Choice, InputError, Setting
from markets.models import Amendment, Participant, Question, Rationale, Resolution, Tournament
from markets.models.questions import UNKNOWN_ORIGIN
from markets.people.participants import acting_organiser
from markets.questions.amendments import amend, mend_title, move_deadline
from markets.questions.asking import check_baseline_given, store_questions, update_question
from markets.questions.resolutions import append_resolutions, draft_resolution
from markets.record.entries import put_on_record
from markets.storage.bulk import append_imported, read_resolutions
from markets.storage.changes import freeze, lock_questions, record_change

ROWS_PER_STEP = 50_000
Progress = Callable[[str], None]

Row = TypeVar("Row", Amended, Resolved)


def known_questions(tournament: Tournament | None, matches: Matches | None = None) -> dict[str, QuestionRow]:
    """Return the tournament's questions for the reader, under every name that a file may use."""
    stored = list(tournament.questions.select_related("resolution")) if tournament else []
    return {
        name: QuestionRow(replace(question.terms, key=name), is_settled=question.status in ("resolved", "annulled"))
        for name, question in questions_by_name(stored, matches or Matches()).items()
    }


def add_questions(tournament: Tournament, comparison: Comparison, author: User | None) -> list[Question]:
    """Create or update the dataset's questions, and return them in its order."""
    dataset = comparison.dataset
    stored = {question.pk: question for question in lock_questions(tournament.questions.all())}
    questions, new = [], []
    for row, pk in zip(dataset.questions, comparison.question_ids.tolist(), strict=True):
        if pk in stored:
            row = apply_stored_name(row, stored[pk], comparison.matches)
            questions.append(_update_stored_question(stored[pk], row, dataset.origin, author))
        else:
            questions.append(_new_question(tournament, row, dataset.origin))
            new.append((questions[-1], row))
    if new:
        store_questions(tournament, [question for question, _ in new])
    Amendment.objects.bulk_create(
        Amendment(question=question, **each._asdict()) for question, row in new for each in row.amendments
    )
    return questions


def fill_stored_ids(log: Log, questions: list[Question], people: list[Participant]) -> Log:
    """Replace the placeholder ids in a comparison's log, now that their rows are stored."""

    def stored(ids: Ints, rows: list[Question] | list[Participant]) -> Ints:
        pks = np.array([row.pk for row in rows], dtype=np.int64)
        filled = ids.copy()
        filled[ids < 0] = pks[-1 - ids[ids < 0]]
        return filled

    return replace(log, question=stored(log.question, questions), forecaster=stored(log.forecaster, people))


def add_forecasts(questions: list[Question], log: Log, rationales: dict[int, str], progress: Progress) -> None:
    _append_in_steps(log, rationales, progress)
    answered_ids = set(np.unique(log.question).tolist())
    if answered := [question for question in questions if question.pk in answered_ids]:
        Question.objects.filter(pk__in=answered_ids).update(has_imported_forecasts=True)
        # A market's prices freeze nothing in a copy's original, so they must not here.
        markets = Participant.objects.filter(tournament=answered[0].tournament_id, kind=Participant.Kind.MARKET)
        entered = set(np.unique(log.question[~np.isin(log.forecaster, [each.pk for each in markets])]).tolist())
        freeze(question for question in answered if question.pk in entered)
        record_change(answered[0].tournament_id, answered)
        _record_import(answered, log)


def _record_import(answered: list[Question], log: Log) -> None:
    resolved = [question.pk for question in answered if question.first_resolved_at]
    what = f"had {len(log):,} forecast{pluralize(len(log))} imported"
    if with_hindsight := int(np.isin(log.question, resolved).sum()):
        what += f", {with_hindsight:,} of them after the question was resolved"
    put_on_record(answered[0].tournament_id, Act.IMPORTED, what, np.unique(log.forecaster).tolist())


def add_outcomes(reviser: Reviser, questions: list[Question], dataset: Dataset, author: User | None) -> int:
    """Store the dataset's new resolutions, and return how many there were."""
    tournament, resolutions, changed = reviser.tournament, [], []
    histories = read_resolutions(Resolution.objects.filter(question__tournament=tournament))
    for question, row in zip(questions, dataset.questions, strict=True):
        history = histories[question.pk]
        with _prefix_refusals(question):
            if row.resolutions:
                resolutions += _bundle_resolutions(question, row, history)
            elif reviser.applies_to(row):
                resolutions += reviser.revise(question, row, history)
            elif not _is_new_outcome(row, history):
                continue
            elif history and history[-1].outcome not in ("", "disputed"):
                changed.append(question)
            else:
                resolutions.append(_file_resolution(tournament, question, row))
    if changed:
        _refuse_changed_outcomes(changed, dataset)
    if resolutions:
        organiser = acting_organiser(tournament.pk, author) if author else None
        for resolution in resolutions:
            resolution.author = organiser
        append_resolutions(tournament.pk, resolutions)
    store_versions(reviser, questions, dataset.questions)
    return len(resolutions)


def _new_question(tournament: Tournament, row: QuestionRow, origin: str) -> Question:
    terms = {name: getattr(row.terms, name) for name in TERM_NAMES}
    question = Question(tournament=tournament, copied_from=origin, **terms)
    if question.weight != 1:
        question.weight_reason = question.weight_reason or FROM_FILE
    check_baseline_given(question)
    return question


def _update_stored_question(question: Question, row: QuestionRow, origin: str, author: User | None) -> Question:
    """Update a stored question from its row in the file.

    A later bundle brings later amendments. Otherwise, terms change only while they are not frozen.
    """
    if not question.published:
        raise Conflict(None, f"The question '{question.key}' is a draft. Publish it first.")
    if origin:
        _check_origin(question, origin)
    if row.amendments:
        with _prefix_refusals(question):
            _add_amendments(question, row, author)
    current = question.terms
    extensions = question.amendments.exclude(closes_at=None)
    if current != row.terms and extensions.filter(earlier_closes_at=row.terms.closes_at).exists():
        row = replace(row, terms=replace(row.terms, closes_at=current.closes_at))
    if current.title != row.terms.title and question.amendments.filter(earlier_title=row.terms.title).exists():
        row = replace(row, terms=replace(row.terms, title=current.title))
    if only_names_place(current.tags, row.terms.tags) and row.terms.source_name == HUB_SOURCE:
        # `name_places` has added the names that may be added.
        row = replace(row, terms=replace(row.terms, tags=current.tags))
    if current == row.terms:
        return question
    changes = {
        name: getattr(row.terms, name) for name in TERM_NAMES if getattr(row.terms, name) != getattr(current, name)
    }
    try:
        fields = {name: list(value) if isinstance(value, tuple) else value for name, value in changes.items()}
        return update_question(question, is_imported=True, **fields)
    except Conflict as conflict:
        raise Conflict(None, f"The file changes the {conflict.field} of '{question.key}', which is frozen.") from None


def _append_in_steps(log: Log, rationales: dict[int, str], progress: Progress) -> None:
    for start in range(0, len(log), ROWS_PER_STEP):
        progress(f"Storing forecasts: {start:,} of {len(log):,} done")
        step = log.take(np.arange(start, min(start + ROWS_PER_STEP, len(log))))
        ids = append_imported(step)
        explained = [(pk, row) for pk, row in zip(ids, step.id.tolist(), strict=True) if row in rationales]
        Rationale.objects.bulk_create(
            (Rationale(forecast_id=pk, text=rationales[row]) for pk, row in explained), batch_size=2000
        )


@contextmanager
def _prefix_refusals(question: Question) -> Iterator[None]:
    """Put the question's key at the start of any refusal."""
    try:
        yield
    except Refused as refusal:
        raise type(refusal)(None, f"The question '{question.key}': {refusal}", refusal.code) from None


def _check_origin(question: Question, origin: str) -> None:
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


def _add_amendments(question: Question, row: QuestionRow, author: User | None) -> None:
    stored = list(map(Amended._make, question.amendments.values_list(*Amended._fields)))
    for amendment in _missing_rows(row.amendments, stored):
        if _has_witnessed_forecast(question):
            closes_at = iso(amendment.closes_at) if amendment.closes_at else ""
            amend(question, author, amendment.text, closes_at, amendment.title)
        else:
            _add_claimed_amendment(question, amendment)
        question.refresh_from_db()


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
        drafts.append(draft_resolution(question, each.outcome, each.known_at, each.evidence, is_restored=True))
        question.resolution = drafts[-1]
    return drafts


def _is_new_outcome(row: QuestionRow, stored: list[Resolved]) -> bool:
    # An outcome that was imported before, and has since been corrected here, must not come back.
    was_stored = any(each.outcome == row.outcome and row.known_at in (None, each.known_at) for each in stored)
    return bool(row.outcome) and not was_stored


def _file_resolution(tournament: Tournament, question: Question, row: QuestionRow) -> Resolution:
    if status_of(row.outcome) == "resolved":
        # The file may still have the deadline from before an extension.
        check_known_at(row.known_at, question.closes_at, timezone.now())
    given = "" if passes_for_data(row.evidence, tournament.revisions) else row.evidence
    evidence = given or (AHEAD_OF_THE_DATA if tournament.revisions else FROM_FILE)
    return Resolution(question=question, outcome=row.outcome, known_at=row.known_at, evidence=evidence)


def _refuse_changed_outcomes(changed: list[Question], dataset: Dataset) -> None:
    first = changed[0]
    cause = (
        f"The file gives another outcome or time to {len(changed):,} question(s), such as '{first.key}', which is "
        f"already resolved as '{first.resolution}'."
    )
    if dataset.versions:
        choice = Choice("To follow the hub's revisions from now on", [Setting("revisions", LATEST)])
        raise InputError(cause, choices=[choice])
    raise Conflict(None, f"{cause} Correct each in the admin, with a reason.")


def _already_resolved(question: Question) -> Conflict:
    return Conflict(
        None,
        f"It is already resolved as '{question.resolution}', and the file gives another outcome or "
        "time. Correct it in the admin, with a reason.",
    )
