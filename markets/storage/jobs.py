"""Background jobs: queueing them, leasing their rows, and when to retry.

The work is stored as rows, each with a time to try it next, so a lost message only delays it.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from celery import Task
from django.conf import settings
from django.core.cache import caches
from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils import timezone

LONGEST_BACKOFF = timedelta(hours=6)
SHORTEST_LEASE = timedelta(seconds=15)
logger = logging.getLogger(__name__)

BROKER_DOWN = "broker-away"


@dataclass(frozen=True)
class LeasedJob:
    """A kind of background job, whose rows are claimed for a while and then run.

    Claiming a row puts its time off by `lease`, so it is queued once, and is due again if its task
    is lost.
    """

    model: type[Model]
    time_field: str
    lease: Callable[[], timedelta]
    # Given the rows that are due, returns the keys to work on now. A list of keys is one batch.
    choose: Callable[[QuerySet], Iterable[Any]]
    run: Callable[[Any], None]

    def claim(self) -> Iterator[Any]:
        """Lease the rows that are due, and yield their keys.

        Each is leased only as it is asked for, so that stopping early holds back none of the rest.
        """
        due = self.model._default_manager.filter(**{f"{self.time_field}__lte": timezone.now()})
        for key in list(self.choose(due)):
            rows = due.filter(pk__in=key if isinstance(key, list) else [key]).order_by()
            with transaction.atomic():
                free = list(rows.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))
                due.filter(pk__in=free).update(**{self.time_field: timezone.now() + self.lease()})
            if free:
                yield free if isinstance(key, list) else key


def retry_time(failures: int, error: Exception) -> datetime:
    """Return when to retry after an error.

    The wait doubles with each earlier failure, and is never shorter than the host asked for.
    """
    backoff = min(timedelta(seconds=settings.POLL_SECONDS) * 2 ** min(failures, 20), LONGEST_BACKOFF)
    asked_for = timedelta(seconds=getattr(error, "retry_after", None) or 0)
    return timezone.now() + max(backoff, asked_for)


def lease_length(intervals: int = 1) -> timedelta:
    return max(timedelta(seconds=settings.POLL_SECONDS * intervals), SHORTEST_LEASE)


def queue_now(task: Task, *row_ids: int) -> None:
    """Queue a task for work that is already stored.

    If the broker is down, this only logs it, since the sweep will find the work.
    """
    # Each attempt on a hung broker takes a second or two, which a run of resolutions must not pay every time.
    if caches["memory"].get(BROKER_DOWN):
        return
    try:
        task.delay(*row_ids)
    except Exception as error:
        # The change is committed, so this is not the caller's failure.
        caches["memory"].set(BROKER_DOWN, True, timeout=30)
        logger.warning("Could not queue %s of %s; the sweep will find it: %s", task.name, list(row_ids), error)
