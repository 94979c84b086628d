"""When to ask a venue again."""

from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

LONGEST_BACKOFF = timedelta(hours=6)
SHORTEST_LEASE = timedelta(seconds=15)


def retry_time(failures: int, error: Exception) -> datetime:
    """Return when to retry after an error.

    The wait doubles with each earlier failure, and is never shorter than the host asked for.
    """
    backoff = min(timedelta(seconds=settings.POLL_SECONDS) * 2 ** min(failures, 20), LONGEST_BACKOFF)
    asked_for = timedelta(seconds=getattr(error, "retry_after", None) or 0)
    return timezone.now() + max(backoff, asked_for)


def lease_length(intervals: int = 1) -> timedelta:
    return max(timedelta(seconds=settings.POLL_SECONDS * intervals), SHORTEST_LEASE)
