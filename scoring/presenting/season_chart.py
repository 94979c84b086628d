"""The chart of the leaders' scores over the season."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime

import numpy as np

from markets.domain.numbers import amount
from scoring.core.figures import Json, figure, number
from scoring.core.outputs import Progress
from scoring.presenting.formats import counted
from scoring.presenting.history import HEIGHT, WIDTH

# A mean of the first few questions swings so widely that it would flatten the rest of the chart.
SETTLING_SHARE = 0.1
MOST_TICKS = 6


def season_chart(progress: Progress | None, names: Mapping[int, str]) -> Json | None:
    if progress is None:
        return None
    first = int(np.searchsorted(progress["counts"], SETTLING_SHARE * progress["counts"][-1]))
    counts, times = progress["counts"][first:], progress["times"][first:]
    series = [[number(score) for score in scores[first:]] for scores in (progress["baseline"], *progress["scores"])]
    finite = [score for scores in series for score in scores if math.isfinite(score)]
    if not finite:
        return None
    margin = max((max(finite) - min(finite)) * 0.06, 0.01 * max(finite), 1e-6)
    low, high = max(min(finite) - margin, 0), max(finite) + margin

    def y(score: float) -> float:
        return round(HEIGHT * (high - score) / (high - low), 2)

    def path(scores: Sequence[float]) -> str:
        across = WIDTH / (counts[-1] - counts[0])
        points = [(count, score) for count, score in zip(counts, scores, strict=True) if math.isfinite(score)]
        steps = "L".join(f"{(count - counts[0]) * across:.0f} {y(score)}" for count, score in points)
        return steps and f"M{steps}"

    def line(scores: Sequence[float]) -> Json:
        return {"path": path(scores), "last": figure(scores[-1])}

    baseline, *leaders = series
    return {
        "baseline": line(baseline),
        "lines": [
            {"name": names[entrant], **line(scores)}
            for entrant, scores in zip(progress["entrants"], leaders, strict=True)
        ],
        "ticks": [(y(tick), amount(tick)) for tick in _round_numbers(low, high)],
        "ends": [_axis_label(counts[end], times[end]) for end in (0, -1)],
    }


def _round_numbers(low: float, high: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10((high - low) / MOST_TICKS))
    step = next(power * digit for digit in (1, 2, 5, 10) if (high - low) / (power * digit) <= MOST_TICKS)
    return [step * multiple for multiple in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _axis_label(count: int, time: str | None) -> str:
    moment = time and datetime.fromisoformat(time)
    return f"After {counted(count, 'question')}" + (f", {moment.day} {moment:%b %Y}" if moment else "")
