"""Sorts and sums for which NumPy's own are too slow or too inexact."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from scoring.core.inputs import Bools, Floats, Ints

# Losses under 2^8 make the first band, which holds every clipped probability loss. Each later one spans 2^16.
BAND_BITS = 16
FIRST_BAND_BITS = 8

LARGEST_KEY = 2**63


def magnitude_bands(losses: Floats) -> Iterator[Bools]:
    """Yield a mask for each order of size among these finite losses, smallest first.

    Sum each band apart and then add the sums, so that one huge loss cannot blur the others. Adding
    1e15 to a running total and taking it away again leaves a rounding error of about 0.1 behind.
    """
    if losses.max(initial=0) < 2**FIRST_BAND_BITS:
        yield np.ones(len(losses), dtype=bool)
        return
    _, exponent = np.frexp(losses)
    band = np.maximum(np.ceil((exponent - FIRST_BAND_BITS) / BAND_BITS), 0)
    for number in np.unique(band):
        yield band == number


def running_sums(values: Floats, edges: list[int]) -> Floats:
    """Return the cumulative sum, begun afresh at each edge.

    The `edges` rise from 0 to the number of values.
    """
    sums = np.empty(len(values))
    for start, end in pairwise(edges):
        np.add.accumulate(values[start:end], out=sums[start:end])
    return sums


def order_by(*columns: Ints) -> Ints:
    """Return the order that sorts rows by these integer columns, keeping ties as they came.

    It equals np.lexsort on the columns reversed, but is quicker.

    The columns and the row's number are the digits of one integer. No two of those are equal, so the quickest sort
    will do, which is not stable. Where the digits would overflow, values are replaced by their ranks.
    """
    rows = np.arange(len(columns[0]))
    if not len(rows):
        return rows
    key, size = np.zeros(len(rows), dtype=np.int64), 1
    for column in (*columns, rows):
        lowest = int(column.min())
        base = int(column.max()) - lowest + 1
        if size * base >= LARGEST_KEY and base > len(rows):
            (column, base), lowest = _ranks(column), 0
        if size * base >= LARGEST_KEY:
            key, size = _ranks(key)
        key, size = key * base + (column - lowest), size * base
    return np.sort(key) % len(rows)


def _ranks(values: Ints) -> tuple[Ints, int]:
    """Return each value's rank from 0, and the number of ranks. Equal values share one."""
    distinct, ranks = np.unique(values, return_inverse=True)
    return ranks, len(distinct)
