from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max
from django.utils import timezone

from markets.domain.log import NO_TIME
from markets.domain.moments import from_microseconds, to_microseconds
from markets.models import Question
from markets.storage.bulk import read_log
from scoring.core.conversion import core_question
from scoring.core.figures import Json
from scoring.core.inputs import Roster
from scoring.core.per_question.history import crowd_history
from scoring.core.per_question.periods import with_openings
from scoring.pipeline.snapshot import unranked_in
from scoring.presenting.history import history_chart
from scoring.services.heavy_reads import once_for

# A crowd this small is quicker to work out than to queue for.
FEW_VALUES = 5000
# Its page has the form for forecasts, too.
PATIENCE_SECONDS = 1


@dataclass(frozen=True)
class Crowd:
    latest: list[float]
    chart: Json | None
    start: datetime
    end: datetime


def crowd_on(question: Question) -> Crowd | None:
    """As the primary board counts it. The caller has checked that the question is unsealed."""
    size = question.forecasts.aggregate(count=Count("id"), last=Max("id"))
    if size["count"] * question.kind.width(question.terms) <= FEW_VALUES:
        return _work_out(question)
    # While it is open, the chart's right-hand end moves with the clock.
    minute = timezone.now().replace(second=0, microsecond=0) if question.status == "open" else None
    state = (question.pk, question.created_at, question.tournament.revision, size, minute)
    return once_for(("crowd", *state), lambda: _work_out(question), PATIENCE_SECONDS)


def _work_out(question: Question) -> Crowd | None:
    tournament = question.tournament
    forecasts = read_log([question.pk]).renumbered([question.pk])
    [core] = with_openings([core_question(question.terms, question.outcome, question.known_at)], forecasts)
    end = min(core.counts_until, to_microseconds(timezone.now()))
    start = end if core.opens_at is None else min(core.opens_at, end)
    roster = Roster(unranked_in(tournament), tournament.boards.get(is_primary=True).reference_id)
    spans = crowd_history(core, forecasts, roster.outsiders, start, end)
    if not len(spans.begin):
        return None
    has_history = not question.kind.has_order and start < end and (forecasts.time != NO_TIME).any()
    chart = history_chart(question.terms, question.outcome, spans, forecasts, start, end) if has_history else None
    return Crowd(spans.values[-1].tolist(), chart, from_microseconds(start), from_microseconds(end + 1))
