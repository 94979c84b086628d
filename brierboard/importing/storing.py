"""A dataset into a tournament, adding only what is not there yet. The caller holds the transaction."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from django.template.defaultfilters import pluralize

from accounts.models import User
from brierboard.importing.comparison import Comparison
from brierboard.importing.history import FROM_FILE, add_amendments, check_origin, new_resolutions
from brierboard.importing.names import Matches, apply_stored_name, questions_by_name
from markets.domain.errors import Conflict, Refused
from markets.domain.log import Ints, Log
from markets.domain.public_record import Act
from markets.domain.terms import TERM_NAMES
from markets.files.dataset import Dataset, QuestionRow
from markets.models import Amendment, Participant, Question, Rationale, Tournament
from markets.people.participants import acting_organiser
from markets.questions.asking import check_baseline_given, store_questions, update_question
from markets.questions.resolutions import append_resolutions
from markets.record.entries import put_on_record
from markets.storage.bulk import append_imported
from markets.storage.changes import freeze, lock_questions, record_change

ROWS_PER_STEP = 50_000
Progress = Callable[[str], None]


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


def add_outcomes(tournament: Tournament, questions: list[Question], dataset: Dataset, author: User | None) -> int:
    """Store the dataset's new resolutions, and return how many there were."""
    resolutions = []
    for question, row in zip(questions, dataset.questions, strict=True):
        with _prefix_refusals(question):
            resolutions += new_resolutions(question, row)
    if resolutions:
        organiser = acting_organiser(tournament.pk, author) if author else None
        for resolution in resolutions:
            resolution.author = organiser
        append_resolutions(tournament.pk, resolutions)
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
        check_origin(question, origin)
    if row.amendments:
        with _prefix_refusals(question):
            add_amendments(question, row, author)
    current = question.terms
    extensions = question.amendments.exclude(closes_at=None)
    if current != row.terms and extensions.filter(earlier_closes_at=row.terms.closes_at).exists():
        row = replace(row, terms=replace(row.terms, closes_at=current.closes_at))
    if current.title != row.terms.title and question.amendments.filter(earlier_title=row.terms.title).exists():
        row = replace(row, terms=replace(row.terms, title=current.title))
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
