"""Figures as people read them, on pages and in the terminal."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np

from scoring.core.figures import Figure, number
from scoring.core.outputs import RangeFigures

NONE = "–"


def score_text(value: Figure) -> str:
    """Format a score: four decimals as a rule, fewer if it is large, and more if it would show as 0."""
    if value is None:
        return NONE
    size = abs(float(value))
    if math.isinf(size):
        text = "∞"
    elif 1e-12 < size < 0.00005:
        text = f"{size:.{1 - math.floor(math.log10(size))}f}"
    else:
        text = f"{_nudge_from_zero(size):,.{_decimals(size)}f}"
    return f"−{text}" if float(value) < -1e-12 else text


def addends_text(parts: Sequence[Figure], total: Figure) -> tuple[list[str], str]:
    """Format parts and their total so that the printed figures add up exactly.

    Each is rounded down, and those that lost most get the last digits still owed: the method of largest remainders.
    """
    if not all(isinstance(each, float) for each in (*parts, total)):
        return list(map(score_text, parts)), score_text(total)
    # With many parts each is small, so more decimals are shown.
    decimals = _decimals(abs(number(total))) + len(str(len(parts))) - 1
    exact = [Fraction(number(part)) * 10**decimals for part in parts]
    # The nudge that settles a half is added exactly, since a large sum has more digits than a float.
    nudge = Fraction(_nudge_from_zero(number(total)) - number(total)) * 10**decimals
    rounded, whole = list(map(math.floor, exact)), round(sum(exact) + nudge)
    by_remainder = sorted(range(len(parts)), key=lambda place: rounded[place] - exact[place])
    for place in by_remainder[: whole - sum(rounded)]:
        rounded[place] += 1

    def text(units: int) -> str:
        return f"{Decimal(f'{units}e-{decimals}'):,f}".replace("-", "−")

    return list(map(text, rounded)), text(whole)


def remainder_text(total: str, parts: Sequence[str]) -> str:
    """Subtract some of the parts that `addends_text` printed from their total."""
    whole, *taken = (Decimal(text.replace(",", "").replace("−", "-")) for text in (total, *parts))
    return f"{whole - sum(taken):,f}".replace("-", "−")


def _nudge_from_zero(value: float) -> float:
    """Move a figure slightly away from zero, so that a half rounds alike however it was summed."""
    return value + math.copysign(1e-12 * min(max(abs(value), 1), 1e6), value)


def _decimals(size: float) -> int:
    return 4 if size < 10 else 2 if size < 1000 else 0


def ratio_text(value: Figure) -> str:
    """Format a ratio of scores. The crowd has none."""
    return f"{value:.2f}" if isinstance(value, float) else NONE


def weight_text(weight: float) -> str:
    return np.format_float_positional(weight, precision=4, fractional=False, trim="-")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def signed_text(value: Figure) -> str:
    return f"+{score_text(value)}" if value is not None and float(value) > 1e-12 else score_text(value)


def percent_text(value: Figure) -> str:
    """Format a share as a percentage. Only a true 0 or 1 shows as 0% or 100%."""
    if value is None:
        return NONE
    percent = round(float(value) * 100, 10)
    if 0 < percent < 0.05 or 99.95 <= percent < 100:
        return "<0.1%" if percent < 1 else ">99.9%"
    return f"{percent:.1f}%" if 0 < percent < 1 or 99 < percent < 100 else f"{percent:.0f}%"


def points_text(gap: float | None) -> str:
    """Format a gap between probabilities, in percentage points."""
    return NONE if gap is None else f"{gap * 100:.1f}"


def growth_text(value: Figure) -> str:
    return signed_text(value) if value == "Infinity" else skill_text(value)


def skill_text(value: Figure) -> str:
    if value is None:
        return NONE
    text = f"{_nudge_from_zero(float(value)) * 100:+,.1f}%".replace("-", "−")
    return "0.0%" if text[1:] == "0.0%" else text


def interval_text(interval: Sequence[Figure] | None) -> str:
    return f"{signed_text(interval[0])} to {signed_text(interval[1])}" if interval else NONE


def rank_range_text(ranks: Sequence[int] | None) -> str:
    return "–".join(map(str, dict.fromkeys(ranks))) if ranks else NONE


def hits_text(entry: RangeFigures) -> str:
    """Format hits as "k of n".

    They can be fractional, where a range held the outcome for only part of the time.
    """
    return f"{round(entry['hits'] or 0, 1):g} of {entry['ranges']}" if entry.get("ranges") else NONE
