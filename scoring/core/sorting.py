"""A quicker stable sort on several columns of integers."""

import numpy as np

from scoring.core.inputs import Ints

LARGEST_KEY = 2**63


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
