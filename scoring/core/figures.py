"""Numbers as strict JSON holds them."""

import math
from typing import Any

Figure = float | str | None
Json = dict[str, Any]


def figure(value: float) -> Figure:
    """NaN means that there is no such figure. `float()` reads the two infinities back."""
    if math.isfinite(value):
        return float(value)
    if math.isnan(value):
        return None
    return "Infinity" if value > 0 else "-Infinity"


def skill(score: float, baseline: float) -> Figure:
    defined = math.isfinite(score) and math.isfinite(baseline) and baseline != 0
    return figure(1 - score / baseline) if defined else None
