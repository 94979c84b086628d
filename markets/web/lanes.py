"""The queues of one web process. Each request works in one lane at a time, and waits only for others of its kind.

Few run at once, since they share a handful of database connections and one interpreter.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import BoundedSemaphore, Condition, Semaphore
from time import monotonic
from typing import TypeVar

from django.conf import settings
from django.db import connection

from markets.domain.errors import Busy
from markets.domain.history import LONGEST_WAIT

Step = TypeVar("Step")

CROWDED = "The site is busy with other requests like this one. Try again in a moment."
# Past either, a reply is a heavy read. Text is counted in characters.
MANY_ROWS, MUCH_TEXT = 300, 1_000_000
LONGEST_GIVING_WAY_SECONDS, LARGEST_SHARE_PAUSED = 0.02, 0.8


class Lane:
    """Whoever waits holds one of the server's threads, so a full queue turns the next away at once."""

    def __init__(self, name: str, queue_length: int, patience_seconds: float) -> None:
        self._turns = BoundedSemaphore(settings.LANE_WIDTHS[name])
        self._inside, self._emptying = 0, Condition()
        self._places_in_queue, self._patience_seconds = Semaphore(queue_length), patience_seconds

    def enter_if_free(self) -> bool:
        return self._enter_within(0)

    def enter(self, patience_seconds: float | None = None) -> None:
        if self.enter_if_free():
            return
        if not self._places_in_queue.acquire(blocking=False):
            raise Busy(None, CROWDED, "unavailable")
        try:
            if not connection.in_atomic_block:
                connection.close()
            if not self._enter_within(patience_seconds or self._patience_seconds):
                raise Busy(None, CROWDED, "unavailable")
        finally:
            self._places_in_queue.release()

    def leave(self) -> None:
        self._turns.release()
        with self._emptying:
            self._inside -= 1
            self._emptying.notify_all()

    def wait_until_empty(self, seconds: float) -> None:
        with self._emptying:
            self._emptying.wait_for(lambda: not self._inside, seconds)

    def _enter_within(self, seconds: float) -> bool:
        has_entered = self._turns.acquire(timeout=seconds)
        with self._emptying:
            self._inside += has_entered
        return has_entered


# No forecast is turned away for the number that are waiting.
FORECASTS = Lane("forecasts", queue_length=sys.maxsize, patience_seconds=LONGEST_WAIT.total_seconds())
WRITES = Lane("writes", queue_length=96, patience_seconds=LONGEST_WAIT.total_seconds())
READS = Lane("reads", queue_length=128, patience_seconds=30)
HEAVY_READS = Lane("heavy reads", queue_length=32, patience_seconds=15)
BUNDLES = Lane("bundles", queue_length=4, patience_seconds=2)

# Outside a request there is no list. Inside one, it holds the lane that the request is in, if any.
_occupied: ContextVar[list[Lane] | None] = ContextVar("occupied", default=None)


@contextmanager
def occupying(lane: Lane) -> Iterator[None]:
    """For a request that has entered this lane. At the end it leaves whichever it is in by then."""
    occupied = [lane]
    token = _occupied.set(occupied)
    try:
        yield
    finally:
        _occupied.reset(token)
        if occupied:
            occupied.pop().leave()


def move_to(lane: Lane, patience_seconds: float | None = None) -> None:
    """For the rest of this request, which has found that it is dear. Raises `Busy` if the lane is crowded."""
    occupied = _occupied.get()
    if occupied is None or lane in occupied:
        return
    if occupied:
        occupied.pop().leave()
    lane.enter(patience_seconds)
    occupied.append(lane)


def move_to_heavy_reads_for(rows: int) -> None:
    """For a download of that many rows, if they are many."""
    if rows > MANY_ROWS:
        move_to(HEAVY_READS)


@contextmanager
def unless_crowded() -> Iterator[None]:
    """For a part that its page can do without. The request then goes back to its own lane, having left it to wait."""
    own = list(_occupied.get() or ())
    with suppress(Busy):
        yield
    for lane in own:
        move_to(lane)


def giving_way(steps: Iterable[Step]) -> Iterator[Step]:
    """For a heavy read's short steps. Before each, it pauses for any forecast that this process is storing.

    Python does not share the interpreter fairly with a thread that keeps letting go of it and taking it back, as
    NumPy does. The pauses are limited, each and in all, so that forecasts that wait for a lock do not stop the readers.
    """
    is_heavy = not {HEAVY_READS, BUNDLES}.isdisjoint(_occupied.get() or ())
    started, paused = monotonic(), 0.0
    for step in steps:
        now = monotonic()
        if is_heavy and paused <= LARGEST_SHARE_PAUSED * (now - started):
            FORECASTS.wait_until_empty(LONGEST_GIVING_WAY_SECONDS)
            paused += monotonic() - now
        yield step
