"""The scales on which a numeric board can measure errors.

Each is a strictly rising map. Quantiles survive one, so the loss stays proper (Bosse and others, 2023).
"""

from collections.abc import Callable

import numpy as np

from scoring.core.inputs import Floats

NO_TRANSFORM = "none"
LOWEST_LOGGED = -0.999


def log1p(values: Floats) -> Floats:
    """Return log(1 + x), extended to every x.

    The logarithm has no value from -1 down, so below c = LOWEST_LOGGED it goes on as

        log(1 + c) - log(1 + c - x)

    which is finite and still rising. One negative quantile thus costs its author, and spoils nobody's board.
    """
    shortfall = np.maximum(LOWEST_LOGGED - values, 0)
    return np.log1p(np.maximum(values, LOWEST_LOGGED)) - np.log1p(shortfall)


TRANSFORMS: dict[str, Callable[[Floats], Floats]] = {NO_TRANSFORM: lambda values: values, "log1p": log1p}
