"""Cutting work into batches that fit in memory."""

from collections.abc import Iterator, Sequence


def cut_into_batches(sizes: Sequence[int], most: int) -> Iterator[slice]:
    """Yield slices of items whose sizes add up to `most` or less.

    A larger item is a batch by itself.
    """
    start = total = 0
    for place, size in enumerate(sizes):
        if place > start and total + size > most:
            yield slice(start, place)
            start, total = place, 0
        total += size
    if sizes:
        yield slice(start, len(sizes))
