"""A round's reference: each market's price at the deadline, from its venue's history.

It is the market's only forecast on the question. A polled price could be minutes old, or days after an outage,
and whoever copied the live one would beat it.
"""

from collections.abc import Iterator

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from markets.domain.listings import PastPrice
from markets.domain.log import Log
from markets.domain.times import to_microseconds
from markets.models import PriceLookup, Question
from markets.rounds.opening import price_lag
from markets.storage.bulk import append_imported
from markets.storage.changes import lock_question, record_change
from markets.storage.jobs import LeasedJob, lease_length, retry_time
from markets.venues.connectors import VENUES
from markets.venues.connectors.base import EmptyHistory, SourceError
from markets.venues.connectors.outbound import FetchError
from markets.venues.sources import market_forecaster

PER_VENUE_PER_SWEEP = 20
# About three months of retries, which are 6 hours apart by then.
MOST_FAILURES = 360
# About 11 hours of retries. Replies are counted, and not timed, so that the first one after an
# outage is never the last.
MOST_EMPTY_REPLIES = 7


def _next_lookups(due: QuerySet[PriceLookup]) -> Iterator[int]:
    for kind in VENUES:
        at_venue = due.filter(question__connected_source__kind=kind).order_by("failures", "next_try_at")
        yield from at_venue.values_list("pk", flat=True)[:PER_VENUE_PER_SWEEP]


def look_up_price(question_id: int) -> None:
    """Read and store a question's price at its deadline, or schedule a retry."""
    waiting = PriceLookup.objects.filter(pk=question_id)
    lookup = waiting.select_related("question__connected_source").first()
    if lookup is None:
        return
    question, source = lookup.question, lookup.question.connected_source
    assert question.closes_at
    if question.closes_at + price_lag() > timezone.now():
        # Its deadline has been extended.
        waiting.update(next_try_at=question.closes_at + price_lag())
        return
    try:
        # Resolving shuts a question for good. Scored at its deadline, it would count against whoever was shut out.
        was_shut_early = question.first_resolved_at and question.first_resolved_at < question.closes_at
        found = None if was_shut_early else VENUES[source.kind].price_at(source, question.closes_at)
    except (FetchError, SourceError) as error:
        is_empty = isinstance(error, EmptyHistory)
        earlier, most = (lookup.empty_replies, MOST_EMPTY_REPLIES) if is_empty else (lookup.failures, MOST_FAILURES)
        if earlier < most:
            waiting.update(
                failures=lookup.failures + 1,
                empty_replies=lookup.empty_replies + is_empty,
                error=f"{VENUES[source.kind].name}: {error}",
                next_try_at=retry_time(earlier, error),
            )
            return
        found = None
    with transaction.atomic():
        question = lock_question(question)
        was_waiting, _ = waiting.delete()
        if was_waiting and found:
            _store_price(question, found)
        elif was_waiting:
            # Its boards were provisional while they waited.
            record_change(question.tournament_id)


def _store_price(question: Question, found: PastPrice) -> None:
    """Store a price as the market's forecast. It is imported: its time is the venue's claim."""
    market = market_forecaster(question.tournament_id)
    row = (question.pk, market.pk, to_microseconds(found.set_at), 1)
    question_id, forecaster, time, length = (np.array([value]) for value in row)
    append_imported(Log.end_to_end(question_id, forecaster, time, length, np.array([found.price])))
    record_change(question.tournament_id, [question])


PRICE_LOOKUPS = LeasedJob(PriceLookup, "next_try_at", lease_length, _next_lookups, look_up_price)
