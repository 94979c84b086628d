"""The crowd on one question, which a worker prepares if it is large."""

import pickle

from celery import shared_task
from django.conf import settings
from django.db.models import Count, Max
from django.http import HttpRequest
from django.utils import timezone

from markets.files.dataset import QuestionRow
from markets.models import Question
from markets.storage.bulk import read_log
from markets.web.admission import READS, WRITES, admit
from scoring.core.inputs import Roles
from scoring.models import PreparedResult
from scoring.pipeline.snapshot import unranked_in
from scoring.presenting.crowd import Crowd, describe_crowd
from scoring.services.prepared_results import await_result, find_result, read_pieces, result_key, store_result

# A crowd this small is quicker to work out than to queue for.
FEW_VALUES = 5000
# The page has the form for forecasts too, so it goes without the crowd rather than wait for long.
WAIT_SECONDS = 1


def crowd_on(request: HttpRequest, question: Question) -> Crowd | None:
    """Return the crowd as the primary board counts it, or raise `Busy` if a worker has yet to prepare it.

    The caller has checked that the question is unsealed.
    """
    size = question.forecasts.aggregate(count=Count("id"), last=Max("id"))
    if size["count"] * question.kind.width(question.terms) <= FEW_VALUES:
        return _compute_crowd(question)
    # While it is open, the chart's right-hand end moves with the clock.
    minute = timezone.now().replace(second=0, microsecond=0) if question.status == "open" else None
    key = result_key(question.tournament, "crowd on a question", question.pk, size, minute)
    result = find_result(key) or _await_crowd(request, key, question)
    return pickle.loads(b"".join(read_pieces(result)))


def _await_crowd(request: HttpRequest, key: str, question: Question) -> PreparedResult:
    try:
        return await_result(request, prepare_crowd, key, {"question_id": question.pk}, WAIT_SECONDS)
    finally:
        admit(request, WRITES if request.method == "POST" else READS)


@shared_task(name="crowd", time_limit=settings.SCORING_SECONDS)
def prepare_crowd(key: str, question_id: int) -> None:
    if not find_result(key):
        question = Question.objects.select_related("tournament").get(pk=question_id)
        store_result(question.tournament, key, pickle.dumps(_compute_crowd(question)), {})


def _compute_crowd(question: Question) -> Crowd | None:
    tournament = question.tournament
    forecasts = read_log([question.pk]).renumbered([question.pk])
    roles = Roles(unranked_in(tournament), tournament.boards.get(is_primary=True).reference_id)
    row = QuestionRow(question.terms, question.outcome, question.known_at)
    return describe_crowd(row, forecasts, roles, timezone.now())
