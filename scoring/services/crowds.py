"""What the crowd has said about one question, for its page."""

import pickle
from dataclasses import dataclass
from datetime import datetime

from celery import shared_task
from django.conf import settings
from django.db.models import Count, Max
from django.http import HttpRequest
from django.utils import timezone

from markets.domain.log import NO_TIME
from markets.domain.times import from_microseconds, to_microseconds
from markets.models import Question
from markets.storage.bulk import read_log
from markets.web.admission import READS, WRITES, admit
from scoring.core.figures import Json
from scoring.core.inputs import Roles, core_question
from scoring.core.per_question.crowd import crowd_history
from scoring.core.per_question.periods import fill_in_openings
from scoring.models import PreparedResult
from scoring.pipeline.snapshot import unranked_in
from scoring.presenting.charts.over_time import history_chart
from scoring.services.prepared_results import await_result, find_result, read_pieces, result_key, store_result

# A crowd this small is quicker to work out than to queue for.
FEW_VALUES = 5000
# The page has the form for forecasts too, so it goes without the crowd rather than wait for long.
WAIT_SECONDS = 1


@dataclass(frozen=True)
class Crowd:
    latest: list[float]
    chart: Json | None
    start: datetime
    end: datetime


def crowd_on(request: HttpRequest, question: Question) -> Crowd | None:
    """Return the crowd as the primary board counts it, or raise `Busy` if a worker has yet to prepare it.

    The caller has checked that the question is unsealed.
    """
    size = question.forecasts.aggregate(count=Count("id"), last=Max("id"))
    if size["count"] * question.kind.width(question.terms) <= FEW_VALUES:
        return _compute_crowd(question)
    # While it is open, the chart's right-hand end moves with the clock.
    minute = timezone.now().replace(second=0, microsecond=0) if question.status == "open" else None
    key = result_key(question.tournament, "crowd history", question.pk, size, minute)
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
    [core] = fill_in_openings([core_question(question.terms, question.outcome, question.known_at)], forecasts)
    end = min(core.counts_until, to_microseconds(timezone.now()))
    start = end if core.opens_at is None else min(core.opens_at, end)
    roles = Roles(unranked_in(tournament), tournament.boards.get(is_primary=True).reference_id)
    spans = crowd_history(core, forecasts, roles.outsiders, start, end)
    if not len(spans.begin):
        return None
    has_history = not question.kind.has_order and start < end and (forecasts.time != NO_TIME).any()
    chart = history_chart(question.terms, question.outcome, spans, forecasts, start, end) if has_history else None
    return Crowd(spans.values[-1].tolist(), chart, from_microseconds(start), from_microseconds(end + 1))
