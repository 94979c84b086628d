"""A dataset into a tournament."""

from dataclasses import replace

import numpy as np
from django.db import transaction
from django.db.models import Max

from markets.files.dataset import Dataset, QuestionRow
from markets.models import Forecast, Participant, Question, Rationale, Resolution, Tournament
from markets.services.bulk import append_imported
from markets.services.changes import freeze
from markets.services.questions import check_baseline_given, store_questions
from markets.services.resolutions import append_resolutions
from markets.terms import TERM_NAMES

FROM_FILE = "Given in the imported file."


def add_forecasters(tournament: Tournament, dataset: Dataset) -> list[Participant]:
    """Imported forecasters have no account, so a file cannot speak in anyone's name."""
    return Participant.objects.bulk_create(
        Participant(tournament=tournament, name=name, kind=Participant.Kind.IMPORTED) for name in dataset.forecasters
    )


@transaction.atomic
def add_history(tournament: Tournament, dataset: Dataset, forecasters: list[Participant]) -> None:
    questions = store_questions(tournament, [_question(tournament, row) for row in dataset.questions])
    question_ids = np.array([question.pk for question in questions], dtype=np.int64)
    forecaster_ids = np.array([forecaster.pk for forecaster in forecasters], dtype=np.int64)
    log = dataset.log
    newest = Forecast.objects.aggregate(id=Max("id", default=0))["id"]
    append_imported(replace(log, question=question_ids[log.question], forecaster=forecaster_ids[log.forecaster]))
    if dataset.rationales:
        added = Forecast.objects.filter(question__tournament=tournament, id__gt=newest, is_imported=True)
        ids = list(added.order_by("id").values_list("id", flat=True))
        rationales = (Rationale(forecast_id=ids[row], text=text) for row, text in dataset.rationales.items())
        Rationale.objects.bulk_create(rationales, batch_size=2000)
    answered = [questions[place] for place in np.unique(log.question)]
    Question.objects.filter(pk__in=[question.pk for question in answered]).update(has_imported_forecasts=True)
    freeze(answered)
    append_resolutions(
        tournament.pk,
        [
            Resolution(question=question, outcome=row.outcome, known_at=row.known_at, evidence=FROM_FILE)
            for question, row in zip(questions, dataset.questions, strict=True)
            if row.outcome
        ],
    )


def _question(tournament: Tournament, row: QuestionRow) -> Question:
    question = Question(tournament=tournament, **{name: getattr(row.terms, name) for name in TERM_NAMES})
    if question.weight != 1:
        question.weight_reason = question.weight_reason or FROM_FILE
    if question.baseline:
        question.baseline_source = question.baseline_source or FROM_FILE
    check_baseline_given(question)
    return question
