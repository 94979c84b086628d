"""The board that an import would leave.

The import is rehearsed and rolled back, so that it meets every rule that the real one will. Its forecasts are
not written for that, and the scoring comes afterwards, so the lock is not held for either.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from django.db import transaction
from django.db.models import Max

from brierboard.importing.comparison import Comparison
from brierboard.importing.forecasts import log_to_rows, rows_to_log
from brierboard.importing.running import ImportPlan, check_before_locking, effect_digest, import_notes, write_import
from markets.domain.history import Amended
from markets.domain.log import Log
from markets.files.dataset import Dataset, Forecaster, QuestionRow
from markets.files.readings import example_notes
from markets.models import Amendment, Forecast, Participant, Question, Tournament
from markets.storage.bulk import read_log
from scoring.pipeline.offline import OfflineBoard
from scoring.presenting.shapes import OfflineStandings


@dataclass(frozen=True)
class ImportPreview:
    """What an import would do. `title` is the tournament's, and `board` its primary board."""

    title: str
    is_new: bool
    notes: list[str]
    board: OfflineStandings
    effect: str


def preview_import(comparison: Comparison, plan: ImportPlan) -> ImportPreview:
    check_before_locking(comparison)
    with transaction.atomic():
        written = write_import(comparison, plan, lambda _: None, is_rehearsal=True)
        tournament = Tournament.objects.get(pk=written.tournament.pk)
        questions = list(tournament.questions.filter(published=True).select_related("resolution"))
        amendments = Amendment.objects.filter(question__tournament=tournament).by_question()
        people = list(tournament.participants.order_by("pk"))
        board = tournament.boards.select_related("reference").get(is_primary=True)
        last_forecast_id = Forecast.objects.aggregate(id=Max("id", default=0))["id"]
        effect = effect_digest(written)
        transaction.set_rollback(True)

    # Anyone could try out an outcome here, and read the sealed forecasts off the scores.
    sealed = [question.pk for question in questions if question.outcome and question.pk in written.comparison.sealed]
    resolved = [question.pk for question in questions if question.outcome and question.pk not in sealed]
    earlier = {question.pk for question in written.comparison.stored_questions}
    stored = read_log([pk for pk in resolved if pk in earlier], up_to_id=last_forecast_id)
    appended = written.log.take(np.isin(written.log.question, resolved))
    dataset = Dataset(
        [_row(question, amendments[question.pk], question.pk in written.comparison.sealed) for question in questions],
        [_forecaster(person, tournament) for person in people],
        _by_position(rows_to_log(pl.concat([log_to_rows(stored), log_to_rows(appended)])), questions, people),
        tournament={"title": tournament.title},
        length=tournament.length,
    )
    standings = OfflineBoard(dataset, board.rules, board.reference.name if board.reference else None).standings
    notes = import_notes(written, "Would import")
    if sealed:
        notes.append(
            f"This board leaves out {len(sealed):,} question(s) that the import resolves, since their forecasts are "
            "sealed from you until then."
        )
    # The row is the file's, and has no loss here, since this board also rests on what is stored.
    notes = [*example_notes(comparison.dataset), *notes]
    return ImportPreview(tournament.title, written.comparison.tournament is None, notes, standings, effect)


def _row(question: Question, amendments: list[Amended], is_sealed: bool) -> QuestionRow:
    row = QuestionRow(question.terms, amendments=tuple(amendments))
    return row if is_sealed else replace(row, outcome=question.outcome, known_at=question.known_at)


def _forecaster(person: Participant, tournament: Tournament) -> Forecaster:
    unranked = person.why_unranked(tournament)
    return Forecaster(person.name, person.kind, person.disqualification, unranked, attributes=person.attributes)


def _by_position(log: Log, questions: list[Question], people: list[Participant]) -> Log:
    """Replace the log's ids by positions in the two lists, which must be in order of id."""
    forecaster = np.searchsorted([person.pk for person in people], log.forecaster)
    return replace(log.renumbered([each.pk for each in questions]), id=np.arange(len(log)), forecaster=forecaster)
