"""Sums in which one huge loss cannot blur the others.

Adding 1e15 to a running total and taking it away again leaves a rounding error of about 0.1 behind.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from scoring.core.inputs import Bools, Floats

# Losses under 2^8 make the first band, which holds every clipped probability loss. Each later one spans 2^16.
BAND_BITS = 16
FIRST_BAND_BITS = 8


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
