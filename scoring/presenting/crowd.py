"""What the crowd has said about one question, for its page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from markets.domain.log import NO_TIME, Log
from markets.domain.times import from_microseconds, to_microseconds
from markets.domain.types import type_of
from markets.files.dataset import QuestionRow
from scoring.core.figures import Json
from scoring.core.inputs import Roles, core_question
from scoring.core.per_question.crowd import crowd_history
from scoring.core.per_question.periods import fill_in_openings
from scoring.presenting.charts.over_time import history_chart

MOST_DRAWN = 20
# How many of the newest forecasts are searched for those to draw.
MOST_SEARCHED = 10 * MOST_DRAWN


@dataclass(frozen=True)
class Crowd:
    latest: list[float]
    chart: Json | None
    start: datetime
    end: datetime


def describe_crowd(question: QuestionRow, forecasts: Log, roles: Roles, now: datetime) -> Crowd | None:
    """Follow the crowd through the forecasts of one question, which has the number 0 among them."""
    terms, outcome = question.terms, question.outcome
    [core] = fill_in_openings([core_question(terms, outcome, question.known_at)], forecasts)
    end = min(core.counts_until, to_microseconds(now))
    start = end if core.opens_at is None else min(core.opens_at, end)
    spans = crowd_history(core, forecasts, roles.outsiders, start, end)
    if not len(spans.begin):
        return None
    has_history = not type_of(terms).has_order and start < end and (forecasts.time != NO_TIME).any()
    chart = history_chart(terms, outcome, spans, forecasts, start, end) if has_history else None
    return Crowd(spans.values[-1].tolist(), chart, from_microseconds(start), from_microseconds(end + 1))


def standing_forecasts(newest_first: Iterable[tuple[int, Sequence[float]]]) -> list[Sequence[float]]:
    """Return the standing forecasts of the people who forecast most recently, given each forecast with its author."""
    latest: dict[int, Sequence[float]] = {}
    for author, stated in newest_first:
        latest.setdefault(author, stated)
    return [stated for stated in latest.values() if stated][:MOST_DRAWN]
