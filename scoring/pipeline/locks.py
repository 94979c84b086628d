"""Keeps two workers from doing the same job at once. That saves work; correctness does not rest on it.

The locks are PostgreSQL's advisory locks, which end with the worker that holds them. SQLite has a
single worker, and needs none.
"""

import hashlib
import time
from types import TracebackType

from django.db import connection

PERIOD_SECONDS = 15


class AdvisoryLocks:
    """The advisory locks that one worker holds, until it leaves this context."""

    def __init__(self) -> None:
        self._held: list[int] = []

    def __enter__(self) -> "AdvisoryLocks":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._unlock(self._held)

    def try_lock(self, job: str) -> bool:
        return self._try_lock_all([job])

    def try_lock_briefly(self, job: str) -> bool:
        """Try to lock a job for this period of the clock and the next.

        A frozen worker therefore delays the job by two periods at most.
        """
        period = int(time.time() // PERIOD_SECONDS)
        return self._try_lock_all([f"{job} in {period}", f"{job} in {period + 1}"])

    def _try_lock_all(self, names: list[str]) -> bool:
        if connection.vendor != "postgresql":
            return True
        taken: list[int] = []
        for name in names:
            lock = int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_try_advisory_lock(%s)", [lock])
                [is_ours] = cursor.fetchone()
            if not is_ours:
                self._unlock(taken)
                return False
            taken.append(lock)
        self._held += taken
        return True

    def _unlock(self, locks: list[int]) -> None:
        if locks:
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(each) FROM unnest(%s::bigint[]) AS each", [locks])
