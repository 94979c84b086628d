"""Numbers as strict JSON holds them."""

import math
from typing import Any, Literal

Figure = float | Literal["Infinity", "-Infinity"] | None
Json = dict[str, Any]


def figure(value: float) -> Figure:
    """Convert a float for JSON: NaN becomes null, and an infinity becomes text."""
    if math.isfinite(value):
        return float(value)
    if math.isnan(value):
        return None
    return "Infinity" if value > 0 else "-Infinity"


def number(value: Figure) -> float:
    """Convert a figure back to a float."""
    return math.nan if value is None else float(value)


def skill(score: float, baseline: float) -> Figure:
    """Return 1 - score / baseline: the share of the baseline's loss that was saved."""
    defined = math.isfinite(score) and math.isfinite(baseline) and baseline != 0
    return figure(1 - score / baseline) if defined else None
