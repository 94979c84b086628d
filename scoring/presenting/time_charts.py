"""The charts over time: the crowd on one question, and the leaders over a season."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime

import numpy as np

from markets.domain.log import Log
from markets.domain.numbers import amount, percent
from markets.domain.terms import Terms
from markets.domain.types import BINARY, type_of
from markets.domain.validity import status_of
from scoring.core.figures import Json, figure, number
from scoring.core.outputs import Progress
from scoring.core.per_question.spans import Spans
from scoring.presenting.formats import counted

# The plot stretches to the page's width, so its own coordinates are these.
WIDTH, HEIGHT = 1000, 100
SAMPLES, MOST_DOTS, MOST_LINES = 250, 400, 5

# A mean of the first few questions swings so widely that it would flatten the rest of the chart.
SETTLING_SHARE = 0.1
MOST_TICKS = 6


def history_chart(terms: Terms, outcome: str, crowd: Spans, forecasts: Log, start: int, end: int) -> Json:
    """Lay out the chart of the crowd, and of single forecasts, over a question's life."""
    times = np.linspace(0, end - start, SAMPLES)
    latest = np.maximum(np.searchsorted(crowd.begin, times, side="right") - 1, 0)
    standing = (crowd.begin[latest] <= times) & (times < crowd.end[latest])
    is_numeric = type_of(terms).takes_quantiles
    result = float(outcome) if is_numeric and status_of(outcome) == "resolved" else None
    low, high = 0.0, 1.0
    if is_numeric:
        extent = [crowd.values.min(), crowd.values.max(), *([] if result is None else [result])]
        margin = (max(extent) - min(extent)) * 0.08 or 1
        low, high = min(extent) - margin, max(extent) + margin

    def y(value: float) -> float:
        return round(float(HEIGHT * (high - value) / (high - low)), 1)

    def path(column: int) -> str:
        steps = []
        for sample in np.flatnonzero(standing).tolist():
            x, level = round(WIDTH * sample / (SAMPLES - 1)), y(crowd.values[latest[sample], column])
            steps.append(f"H{x}V{level}" if sample and standing[sample - 1] else f"M{x} {level}")
        return "".join(steps)

    chart = {
        "lines": [{"label": label, "path": path(column)} for column, label in _columns(terms, crowd)],
        "ticks": [
            (y(tick), amount(float(f"{tick:.3g}")) if is_numeric else percent(tick))
            for tick in np.linspace(low, high, 5)
        ],
        "level": None if result is None else {"y": y(result), "label": "Outcome"},
        "dots": [],
    }
    if type_of(terms) is BINARY:
        rows = np.flatnonzero((forecasts.length > 0) & (forecasts.time <= end))
        chart["level"] = {"y": y(terms.baseline[0] if terms.baseline else 0.5), "label": "Baseline"}
        chart["dots"] = [
            (
                round(100 * max(int(forecasts.time[row]) - start, 0) / (end - start), 1),
                y(forecasts.values[forecasts.start[row]]),
            )
            for row in rows[:: -(-len(rows) // MOST_DOTS) or 1]
        ]
    return chart


def _columns(terms: Terms, crowd: Spans) -> list[tuple[int, str]]:
    if type_of(terms) is BINARY:
        return [(0, "Crowd")]
    if terms.options:
        return [(column, terms.options[column]) for column in np.argsort(-crowd.values[-1])[:MOST_LINES].tolist()]
    columns = sorted({0, len(terms.quantiles) // 2, len(terms.quantiles) - 1}, reverse=True)
    return [(column, f"{percent(terms.quantiles[column])} quantile") for column in columns]


def season_chart(progress: Progress | None, names: Mapping[int, str]) -> Json | None:
    """Lay out the chart of the leaders' scores over the season."""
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
