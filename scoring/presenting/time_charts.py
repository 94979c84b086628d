"""The charts over time: the forecasts on one question, and the leaders over a season."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime

import numpy as np

from markets.domain.log import NO_TIME, Log
from markets.domain.numbers import percent
from markets.domain.phrases import outcome_phrase
from markets.domain.terms import Terms
from markets.domain.times import from_microseconds, iso
from markets.domain.types import BINARY, type_of
from markets.domain.validity import status_of
from scoring.core.figures import Json, number
from scoring.core.inputs import Ints
from scoring.core.outputs import Progress
from scoring.core.per_question.spans import Spans
from scoring.core.rules import Rules
from scoring.presenting.charts.axes import Axis, Plot, days_text, number_axis, percent_axis, round_numbers, time_axis
from scoring.presenting.charts.canvas import SERIES, Canvas, Key, Point
from scoring.presenting.charts.figure import Figure
from scoring.presenting.formats import score_text

MOST_STEPS, MOST_DOTS, MOST_LINES = 250, 400, 5
MOST_NAMED = len(SERIES)
# A mean of the first few questions swings so widely that it would flatten the rest of the chart.
SETTLING_SHARE = 0.1

# Times, each with the value that stands from then on. It is NaN while there is none.
Steps = list[tuple[int, float]]


def history_chart(terms: Terms, outcome: str, crowd: Spans, forecasts: Log, start: int, end: int) -> Json:
    """Cut a question's crowd and forecasts down to what `history_figure` draws. A worker can store the result."""
    offsets = _moments(np.concatenate([crowd.begin, crowd.end]), 0, end - start)
    latest = np.maximum(np.searchsorted(crowd.begin, offsets, side="right") - 1, 0)
    is_standing = (crowd.begin[latest] <= offsets) & (offsets < crowd.end[latest])
    values = np.where(is_standing[:, None], crowd.values[latest], np.nan)
    rows = np.flatnonzero((forecasts.length > 0) & (forecasts.time <= end) & (type_of(terms) is BINARY))
    return {
        "start": start,
        "end": end,
        "outcome": outcome,
        "lines": [
            (label, column, _changes(start + offsets, values[:, column])) for column, label in _columns(terms, crowd)
        ],
        "dots": [
            (int(forecasts.forecaster[row]), max(int(forecasts.time[row]), start), forecasts.values_of(row)[0])
            for row in rows[:: math.ceil(len(rows) / MOST_DOTS) or 1]
        ],
        "has_every_dot": len(rows) <= MOST_DOTS,
    }


def _moments(changes: Ints, start: int, end: int) -> Ints:
    """Return the times of the changes or, if there are too many to draw, evenly spaced ones."""
    moments = np.unique(np.clip(changes, start, end))
    return moments if len(moments) <= MOST_STEPS else np.linspace(moments[0], end, MOST_STEPS).astype(np.int64)


def _changes(times: Ints, values: np.ndarray) -> Steps:
    steps = list(zip(times.tolist(), values.tolist(), strict=True))
    return [step for place, step in enumerate(steps) if not place or step[1] != steps[place - 1][1]]


def _columns(terms: Terms, crowd: Spans) -> list[tuple[int, str]]:
    if type_of(terms) is BINARY:
        return [(0, "Crowd")]
    if terms.options:
        return [(column, terms.options[column]) for column in np.argsort(-crowd.values[-1])[:MOST_LINES].tolist()]
    columns = sorted({0, len(terms.quantiles) // 2, len(terms.quantiles) - 1}, reverse=True)
    return [(column, f"{percent(terms.quantiles[column])} quantile") for column in columns]


def _steps_of(forecasts: Log, column: int, start: int, end: int) -> Steps:
    """Return one forecaster's standing value in a column."""
    own = forecasts.take(np.argsort(forecasts.time, kind="stable"))
    times = _moments(own.time[own.time <= end], start, end)
    latest = np.searchsorted(own.time, times, side="right") - 1
    said = [own.values_of(row)[column] if column < own.length[row] else math.nan for row in latest.tolist()]
    return _changes(times, np.array(said))


def history_figure(terms: Terms, history: Json, names: Mapping[int, str], prices: Log | None) -> Figure:
    """Draw a question's forecasts over time, with the price and the outcome.

    `prices` are all the forecasts of the market or reference. `names` has theirs, and those of the dots.
    """
    start, end, outcome = history["start"], history["end"], history["outcome"]
    is_binary, is_numeric = type_of(terms) is BINARY, type_of(terms).takes_quantiles
    market = int(prices.forecaster[0]) if prices else None
    # Each has a label, a tone, its steps, and whether it is a price.
    lines: list[tuple[str, str, Steps, bool]] = []
    for (label, column, steps), tone in zip(history["lines"], ["ink"] if is_binary else SERIES, strict=False):
        lines.append((label, tone, steps, False))
        if prices and market is not None and (priced := _steps_of(prices, column, start, end)):
            lines.append(
                (names[market] + ("" if is_binary else f": {label}"), "won" if is_binary else tone, priced, True)
            )
    dots = [dot for dot in history["dots"] if dot[0] != market]
    forecasters = sorted({forecaster for forecaster, *_ in dots}, key=lambda each: names[each].casefold())
    is_resolved = status_of(outcome) == "resolved"
    has_level = is_resolved and (is_binary or is_numeric)
    level = type_of(terms).outcome_number(terms, outcome) if has_level else math.nan
    baseline = (terms.baseline or [0.5])[0] if is_binary else math.nan

    def draw(canvas: Canvas) -> None:
        first, last = (from_microseconds(time).astimezone(terms.zone) for time in (start, end))
        across = time_axis(first, last, f"{days_text(first, last)} ({last:%Z})", margin=0.01)
        values = [level, *(value for _, _, steps, _ in lines for _, value in steps)]
        chance = percent_axis("Chance of yes" if is_binary else "Chance")
        plot = Plot(canvas, across, number_axis(values, terms.unit) if is_numeric else chance, 260)

        def at(time: int, value: float) -> Point:
            return plot.at(time / 1e6, value)

        plot.rule(baseline)
        plot.rule(level, "worse")
        key = []
        if len(forecasters) > MOST_NAMED:
            canvas.dots([at(time, value) for _, time, value in dots], "edge", 5, 0.45)
        for label, tone, steps, is_price in lines:
            ends = [*(time for time, _ in steps[1:]), end]
            corners = [
                at(time, value) for (begin, value), stop in zip(steps, ends, strict=True) for time in (begin, stop)
            ]
            is_dashed = is_price and not is_binary
            canvas.line(corners, tone, 1.5 if is_dashed else 2.5, dashed=is_dashed)
            # A value from the last moment, such as a deadline price, has no length to show as a line.
            canvas.dots([corner for corner in corners[-1:] if math.isfinite(corner[1])], tone, 8)
            key.append(Key(label, tone, "dashes" if is_dashed else "line"))
        for forecaster, tone in zip(forecasters if len(forecasters) <= MOST_NAMED else (), SERIES, strict=False):
            for _, time, value in (dot for dot in dots if dot[0] == forecaster):
                canvas.marker(at(time, value), tone, 3.5)
            key.append(Key(names[forecaster], tone, "marker"))
        key += [Key("A forecast", "edge", "marker")] if len(forecasters) > MOST_NAMED else []
        key += [Key("Baseline", "edge", "dashes")] if is_binary else []
        if outcome:
            key.append(Key(f"Outcome: {outcome_phrase(terms, outcome)}", "worse", "dashes" if has_level else "none"))
        canvas.key(key)

    rows = [
        {"kind": "price" if is_price else "crowd", "series": label, **_reading(time, value)}
        for label, _, steps, is_price in lines
        for time, value in steps
    ]
    rows += [{"kind": "forecast", "series": names[who], **_reading(time, value)} for who, time, value in dots]
    if is_resolved:
        rows.append({"kind": "outcome", "series": outcome_phrase(terms, outcome), **_reading(NO_TIME, level)})
    caption = "The crowd is the median of the standing forecasts."
    if not history["has_every_dot"]:
        caption += f" The dots are a sample of up to {MOST_DOTS} forecasts."
    if len(terms.options) > MOST_LINES:
        caption += f" It shows the {MOST_LINES} options that the crowd last thought likeliest."
    title = f"Forecasts over time: {terms.title or terms.key}"
    return Figure("history", title, caption, ("kind", "series", "time", "value"), rows, draw)


def _reading(time: int, value: float) -> Json:
    return {
        "time": None if time == NO_TIME else iso(from_microseconds(time)),
        "value": None if math.isnan(value) else value,
    }


def season_chart(progress: Progress | None, names: Mapping[int, str], rules: Json | None = None) -> Figure | None:
    """Draw the leaders' scores over the season. The board's `rules` name its score and its reference."""
    if progress is None:
        return None
    first = int(np.searchsorted(progress["counts"], SETTLING_SHARE * progress["counts"][-1]))
    counts, times = progress["counts"][first:], progress["times"][first:]
    opponent = rules["reference"] or "Baseline" if rules else "Baseline or reference"
    labels = [opponent, *(names[entrant] for entrant in progress["entrants"])]
    series = [scores[first:] for scores in (progress["baseline"], *progress["scores"])]
    finite = [number(score) for scores in series for score in scores if math.isfinite(number(score))]
    if not finite:
        return None

    def draw(canvas: Canvas) -> None:
        up = number_axis(finite, Rules.from_json(rules).scoring_rule.title if rules else "Score")
        plot = Plot(canvas, _season_axis(counts, times), up, 260)
        drawn = list(zip(labels, series, ["edge", *SERIES], strict=False))
        # The leader is drawn last, to lie on top.
        for _, scores, tone in reversed(drawn):
            points = [plot.at(count, number(score)) for count, score in zip(counts, scores, strict=True)]
            canvas.line(points, tone, 2, dashed=tone == "edge")
        baseline, *leaders = [Key(f"{label} {score_text(scores[-1])}", tone) for label, scores, tone in drawn]
        canvas.key([*leaders, baseline._replace(sample="dashes")])

    rows = [
        {"forecaster": label, "questions": count, "time": time, "score": score}
        for label, scores in zip(labels, series, strict=True)
        for count, time, score in zip(counts, times, scores, strict=True)
    ]
    caption = f"The score so far of today's top {len(labels) - 1}, in the order of the outcomes. Lower is better."
    if rules and rules["missing"] == "adjusted":
        caption += " Each is the mean over their own questions, before it is adjusted."
    columns = ("forecaster", "questions", "time", "score")
    return Figure("season", "The leaders over the season", caption, columns, rows, draw)


def _season_axis(counts: Sequence[int], times: Sequence[str | None]) -> Axis:
    title = "Questions scored"
    if times[0] and times[-1]:
        title += f", {days_text(datetime.fromisoformat(times[0]), datetime.fromisoformat(times[-1]))}"
    ticks = [(tick, f"{tick:,.0f}") for tick in round_numbers(counts[0], counts[-1]) if round(tick, 9) % 1 == 0]
    return Axis(counts[0], counts[-1], ticks, title)
