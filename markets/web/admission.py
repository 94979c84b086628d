"""Limits how many requests of each kind one web process works on, and how many may wait.

Few run at once, since they share a handful of database connections and one interpreter.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Semaphore

from django.conf import settings
from django.db import connection
from django.http import HttpRequest
from rest_framework.request import Request

from markets.domain.errors import Busy
from markets.domain.history import LONGEST_WAIT

CROWDED = "The site is busy with other requests like this one. Try again in a moment."
# Past either, a reply is a large read. Text is counted in characters.
MANY_ROWS, MUCH_TEXT = 300, 1_000_000
PLACE = "brierboard.place"


class Limit:
    """A limit on concurrent requests of one kind, with a queue.

    A waiting request holds a thread, so a full queue refuses at once.
    """

    def __init__(self, at_once: int, queue_length: int = 0, wait_seconds: float = 0) -> None:
        self._places, self._places_in_queue = Semaphore(at_once), Semaphore(queue_length)
        self.wait_seconds = wait_seconds

    @contextmanager
    def place(self, may_wait: bool = True) -> Iterator[None]:
        """Hold a place, or raise `Busy`."""
        if not (self._places.acquire(blocking=False) or (may_wait and self._wait_for_a_place())):
            raise Busy(None, CROWDED, "unavailable")
        try:
            yield
        finally:
            self._places.release()

    def _wait_for_a_place(self) -> bool:
        if not self._places_in_queue.acquire(blocking=False):
            return False
        try:
            release_connection()
            return self._places.acquire(timeout=self.wait_seconds)
        finally:
            self._places_in_queue.release()


# No forecast is turned away for the number that are waiting.
FORECASTS = Limit(settings.REQUESTS_AT_ONCE["forecasts"], sys.maxsize, LONGEST_WAIT.total_seconds())
WRITES = Limit(settings.REQUESTS_AT_ONCE["writes"], 64, LONGEST_WAIT.total_seconds())
READS = Limit(settings.REQUESTS_AT_ONCE["reads"], 128, wait_seconds=30)
LARGE_READS = Limit(settings.REQUESTS_AT_ONCE["large reads"], 16, wait_seconds=15)


@contextmanager
def admission_scope(request: HttpRequest) -> Iterator[None]:
    """Let this request hold a place until the block ends."""
    with ExitStack() as request.META[PLACE]:
        yield


def admit(request: HttpRequest | Request, limit: Limit, may_wait: bool = True) -> None:
    """Give the request a place under this limit instead of any that it holds, or raise `Busy`."""
    # A worker's requests pass no middleware, and need no limit.
    if held := request.META.get(PLACE):
        held.close()
        held.enter_context(limit.place(may_wait))


def admit_by_rows(request: HttpRequest | Request, rows: int) -> None:
    """Treat the request as a large read, if it handles many rows."""
    if rows > MANY_ROWS:
        admit(request, LARGE_READS)


def release_connection() -> None:
    """Give the database connection back, before this thread waits for something else."""
    if not connection.in_atomic_block:
        connection.close()
