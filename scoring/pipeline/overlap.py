"""Keeps the database and the processor busy at once."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

# NumPy lets go of the interpreter for most of the work, but not for enough to keep more threads busy.
THREADS = 2


def overlapped(compute: Callable[..., Result], arguments: Iterable[tuple]) -> Iterator[Result]:
    """Yield results like `starmap`, computing in other threads while this one reads or stores.

    `compute` must not query the database, since a connection belongs to one thread.
    """
    with ThreadPoolExecutor(THREADS) as pool:
        running: list[Future[Result]] = []
        for each in arguments:
            running.append(pool.submit(compute, *each))
            if len(running) > THREADS:
                yield running.pop(0).result()
        yield from (job.result() for job in running)
