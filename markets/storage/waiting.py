"""Transactions with limits on how long they wait for a lock, or hold one.

A forecast bears the time at which it arrived, so it waits for a lock rather than be lost, but not
for ever.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TypeVar

from django.conf import settings
from django.db import InternalError, OperationalError, connection, transaction
from django.utils import timezone
from psycopg.errors import DeadlockDetected, IdleInTransactionSessionTimeout, LockNotAvailable

from markets.domain.errors import Busy
from markets.domain.history import LONGEST_WAIT

Result = TypeVar("Result")

TIME_TO_COMMIT = timedelta(seconds=15)
LONGEST_PAUSE_SECONDS = 10


@contextmanager
def brief_transaction(lock_milliseconds: int | None = None) -> Iterator[None]:
    """Open a transaction that PostgreSQL ends, freeing its locks, if this process freezes in it.

    Use it for one that others wait on. `lock_milliseconds` limits its own wait for each lock there.
    """
    limits = {} if lock_milliseconds is None else {"lock_timeout": f"{lock_milliseconds}ms"}
    if not connection.in_atomic_block:
        limits["idle_in_transaction_session_timeout"] = f"{LONGEST_PAUSE_SECONDS}s"
    try:
        with transaction.atomic():
            if limits and connection.vendor == "postgresql":
                _execute("; ".join(f"SET LOCAL {name} = '{value}'" for name, value in limits.items()))
            yield
    except InternalError as error:
        if isinstance(error.__cause__, IdleInTransactionSessionTimeout):
            raise OperationalError(*error.args) from error
        raise


def commit_with_retries(write: Callable[[], Result], arrived_at: datetime) -> Result:
    """Run `write` in a transaction, and retry whenever it times out on a lock or deadlocks.

    Raise `Busy`, with nothing stored, once it is too long after `arrived_at`.
    """
    last_moment = arrived_at + LONGEST_WAIT - TIME_TO_COMMIT
    while (seconds_left := (last_moment - timezone.now()).total_seconds()) > 0:
        try:
            result = _attempt(write, min(seconds_left, settings.LOCK_SECONDS), last_moment)
        except OperationalError as error:
            if not _is_lock_failure(error):
                raise
        else:
            return result
    raise _busy_error()


def _attempt(write: Callable[[], Result], lock_seconds: float, last_moment: datetime) -> Result:
    milliseconds = max(1, round(1000 * lock_seconds))
    if connection.vendor == "sqlite":
        _execute(f"PRAGMA busy_timeout = {milliseconds}")
    with brief_transaction(milliseconds):
        result = write()
        if timezone.now() > last_moment:
            raise _busy_error()
        return result


def _execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)


def _is_lock_failure(error: OperationalError) -> bool:
    cause = error.__cause__
    is_busy = isinstance(cause, sqlite3.Error) and cause.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return is_busy or isinstance(cause, LockNotAvailable | DeadlockDetected)


def _busy_error() -> Busy:
    return Busy(None, "The database was busy for too long, so nothing was stored. Send it again.", "unavailable")
