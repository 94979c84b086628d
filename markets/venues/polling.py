"""Reading the sources that are due: markets in batches, and the rest one by one."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from markets.models import Forecast, Participant, Proposal, Question, Source
from markets.models.forecasts import pack
from markets.storage.bulk import append_witnessed
from markets.storage.changes import lock_questions
from markets.storage.jobs import LeasedJob, lease_length, retry_time
from markets.venues.connectors import CONNECTORS, VENUES, base
from markets.venues.connectors.base import PriceOnly, Reading, SourceError
from markets.venues.connectors.outbound import FetchError, host_and_port
from markets.venues.connectors.rate_limit import HostIsBusy
from markets.venues.proposals import propose_if_new
from markets.venues.sources import market_forecaster, read_reply, take_reading

JOBS_PER_HOST = 20
# A resolved question's source is still read, less often, in case it changes its answer.
WATCHED_FOR, WATCH_SLOWDOWN = timedelta(days=30), 12
# Where a batch gives only prices, each market is read singly once in this many intervals.
FULL_READING_SLOWDOWN = 12
CONFIGURATION = ("kind", "market", "yes_means", "url", "expression", "comparison", "threshold", "read_from")

# One source, or a batch of them at one venue.
Job = int | list[int]


class PollResult(NamedTuple):
    """What polling one source gave, with its raw reply."""

    source: Source
    reading: Reading | PriceOnly
    raw: str = ""


def _next_jobs(due: QuerySet[Source]) -> list[Job]:
    """Return the jobs to run now, alternating between hosts so that a busy one delays no other."""
    now, by_host = timezone.now(), defaultdict(list)
    readable = due.filter(question__published=True).exclude(kind="json", read_from__gt=now)
    for source in readable.order_by("failures", "next_poll_at", "id"):
        by_host[host_and_port(CONNECTORS[source.kind].address(source))].append(source)
    queues = [_group_into_jobs(sources, now)[:JOBS_PER_HOST] for sources in by_host.values()]
    return [job if len(job) > 1 else job[0] for one_per_host in zip_longest(*queues) for job in one_per_host if job]


def poll(job: Job) -> None:
    ids = [job] if isinstance(job, int) else job
    sources = list(Source.objects.filter(pk__in=ids).select_related("question__resolution").order_by("id"))
    is_batch = len(sources) > 1 and len({source.kind for source in sources}) == 1 and sources[0].is_market
    unread = _poll_batch(sources) if is_batch else sources
    for place, source in enumerate(unread):
        try:
            result = PollResult(source, *take_reading(source))
        except (FetchError, SourceError) as error:
            # If the venue is down, waiting for each of the rest in turn would outlast their lease.
            if isinstance(error, FetchError) and error.status != 404:
                _record_failure(unread[place:], error)
                return
            _record_failure([source], error)
        else:
            _record_results([result])


def _group_into_jobs(sources: list[Source], now: datetime) -> list[list[int]]:
    batched, singles = defaultdict(list), []
    for source in sources:
        if source.is_market and (VENUES[source.kind].batch_shows_settlement or not _needs_full_reading(source, now)):
            batched[source.kind].append(source.pk)
        else:
            singles.append([source.pk])
    batches = []
    for kind, ids in batched.items():
        size = VENUES[kind].batch_size
        batches += [ids[start : start + size] for start in range(0, len(ids), size)]
    return batches + singles


def _needs_full_reading(source: Source, now: datetime) -> bool:
    """Say whether a market that is polled in batches must be read singly this time.

    That is so after a failure, or if its own slot has come round since it was last read. Slots are
    spread over the period by id.
    """
    if source.failures or source.polled_at is None:
        return bool(source.failures)
    period = settings.POLL_SECONDS * FULL_READING_SLOWDOWN
    offset = source.pk % FULL_READING_SLOWDOWN * settings.POLL_SECONDS
    return (now.timestamp() + offset) // period > (source.polled_at.timestamp() + offset) // period


def _poll_batch(sources: list[Source]) -> list[Source]:
    """Poll one venue's sources in a batch, and return those that must still be read singly."""
    try:
        parts = VENUES[sources[0].kind].fetch_batch(sources)
    except (FetchError, SourceError) as error:
        # One mistyped id may have spoilt it for the others.
        if isinstance(error, SourceError) or error.status in (400, 404, 414, 422):
            return sources
        _record_failure(sources, error)
        return []
    proposed = set(Proposal.objects.filter(question__connected_source__in=sources).values_list("question", flat=True))
    quiet = []
    for source in sources:
        if source.market not in parts:
            continue
        try:
            result = _read_batch_part(source, parts[source.market])
        except SourceError as error:
            _record_failure([source], error)
            continue
        # One that may be resolved locks its tournament, so it gets a transaction of its own.
        if isinstance(result.reading, Reading) and (result.reading.has_answered or source.question_id in proposed):
            _record_results([result])
        else:
            quiet.append(result)
    _record_results(quiet, may_propose=False)
    return [source for source in sources if source.market not in parts]


def _read_batch_part(source: Source, part: Any) -> PollResult:
    if isinstance(part, PriceOnly):
        return PollResult(source, part)
    return PollResult(source, read_reply(source, part), base.storable(json.dumps(part, ensure_ascii=False)))


def _record_failure(sources: Sequence[Source], error: FetchError | SourceError) -> None:
    now = timezone.now()
    free_at = now + timedelta(seconds=getattr(error, "retry_after", None) or 0)
    for source in sources:
        if isinstance(error, HostIsBusy):
            _unedited(source).update(next_poll_at=free_at)
            continue
        _unedited(source).update(
            failures=source.failures + 1,
            last_report=str(error),
            polled_at=now,
            next_poll_at=_next_poll(source.question, now) and retry_time(source.failures, error),
        )


def _unedited(source: Source) -> QuerySet[Source]:
    """Return the source's row, unless its settings have been edited since it was loaded."""
    return Source.objects.filter(pk=source.pk, **{name: getattr(source, name) for name in CONFIGURATION})


@transaction.atomic
def _record_results(replies: Sequence[PollResult], may_propose: bool = True) -> None:
    asked = Question.objects.filter(pk__in=[result.source.question_id for result in replies])
    questions = {question.pk: question for question in lock_questions(asked)}
    stored = Source.objects.in_bulk([result.source.pk for result in replies])
    # A source may have been edited or removed while its reply was on the way.
    current = [
        result._replace(source=stored[result.source.pk]) for result in replies if _is_unedited(result.source, stored)
    ]
    for result in current:
        result.source.question = questions[result.source.question_id]
    _record_prices([(each.source.question, each.reading.price) for each in current if each.reading.price is not None])
    now, updates = timezone.now(), defaultdict(list)
    for source, reading, raw in current:
        proposal = propose_if_new(source, reading, raw) if may_propose and isinstance(reading, Reading) else None
        # A JSON address may show a live value, and one alert is enough to say that it has moved on.
        is_done = proposal and proposal.is_alert and not source.is_market
        report = reading.summary if isinstance(reading, Reading) else source.last_report or "Its price was read."
        updates[report, None if is_done else _next_poll(source.question, now)].append(source.pk)
    for (report, next_at), ids in updates.items():
        Source.objects.filter(pk__in=ids).update(failures=0, last_report=report, polled_at=now, next_poll_at=next_at)


def _is_unedited(source: Source, stored: dict[int, Source]) -> bool:
    return source.pk in stored and all(
        getattr(source, name) == getattr(stored[source.pk], name) for name in CONFIGURATION
    )


def _interval() -> timedelta:
    return timedelta(seconds=settings.POLL_SECONDS)


def _next_poll(question: Question, now: datetime) -> datetime | None:
    if not question.resolution or question.status in ("closed", "disputed"):
        return now + _interval()
    return now + _interval() * WATCH_SLOWDOWN if now < question.resolution.created_at + WATCHED_FOR else None


def _record_prices(prices: Sequence[tuple[Question, float]]) -> None:
    """Store changed prices as forecasts of the unranked market forecaster, which freeze nothing.

    A round's questions get none: their only price is the one at the deadline, from the venue's
    history.
    """
    now = timezone.now()
    wanted = [(each, price) for each, price in prices if each.takes_forecasts_at(now) and not each.round_id]
    recorded = Forecast.objects.filter(
        question__in=[each for each, _ in wanted], participant__kind=Participant.Kind.MARKET
    )
    newest = recorded.values("question").annotate(newest=Max("id")).values("newest")
    standing = {forecast.question_id: forecast.stated for forecast in Forecast.objects.filter(pk__in=newest)}
    changed = [(each, price) for each, price in wanted if standing.get(each.pk) != (price,)]
    markets = {pk: market_forecaster(pk).pk for pk in sorted({each.tournament_id for each, _ in changed})}
    if changed:
        append_witnessed([(each.pk, markets[each.tournament_id], pack([price])) for each, price in changed], now, now)


POLLS = LeasedJob(Source, "next_poll_at", lease_length, _next_jobs, poll)
