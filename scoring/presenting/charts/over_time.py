"""The charts over time: the forecasts on one question, and the leaders over a season."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import numpy as np

from markets.domain.log import Log
from markets.domain.numbers import percent
from markets.domain.phrases import outcome_phrase
from markets.domain.terms import Terms
from markets.domain.times import from_microseconds, iso
from markets.domain.types import BINARY, type_of
from markets.domain.validity import status_of
from scoring.core.figures import Json, figure, number
from scoring.core.inputs import Floats, Ints
from scoring.core.outputs import Progress
from scoring.core.per_question.spans import Spans
from scoring.core.rules import Rules
from scoring.presenting.charts.axes import Axis, Plot, days_text, number_axis, percent_axis, round_numbers, time_axis
from scoring.presenting.charts.canvas import SERIES, Canvas, Key
from scoring.presenting.charts.figure import Figure
from scoring.presenting.formats import score_text

MOST_STEPS, MOST_DOTS, MOST_LINES = 250, 400, 5
# A mean of the first few questions swings so widely that it would flatten the rest of the chart.
SETTLING_SHARE = 0.1

# Times, each with the value that stands from then on. It is NaN while there is none.
Steps = list[tuple[int, float]]


def history_chart(terms: Terms, outcome: str, crowd: Spans, forecasts: Log, start: int, end: int) -> Json:
    """Cut a question's crowd and forecasts down to what `history_figure` draws. A worker can store the result."""
    offsets = np.unique(np.minimum(np.concatenate([crowd.begin, crowd.end]), end - start))
    if len(offsets) > MOST_STEPS:
        offsets = np.linspace(offsets[0], end - start, MOST_STEPS, dtype=np.int64)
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


def _changes(times: Ints, values: Floats) -> Steps:
    steps = list(zip(times.tolist(), values.tolist(), strict=True))
    return [step for place, step in enumerate(steps) if not place or step[1] != steps[place - 1][1]]


def _columns(terms: Terms, crowd: Spans) -> list[tuple[int, str]]:
    if type_of(terms) is BINARY:
        return [(0, "Crowd")]
    if terms.options:
        return [(column, terms.options[column]) for column in np.argsort(-crowd.values[-1])[:MOST_LINES].tolist()]
    columns = sorted({0, len(terms.quantiles) // 2, len(terms.quantiles) - 1}, reverse=True)
    return [(column, f"{percent(terms.quantiles[column])} quantile") for column in columns]


class Prices(NamedTuple):
    """A market's forecasts on one question, oldest first, each with its time. A withdrawal has no values."""

    participant: int
    forecasts: Sequence[tuple[int, Sequence[float]]]


class Curve(NamedTuple):
    kind: Literal["crowd", "price"]
    label: str
    tone: str
    steps: Steps


def history_figure(terms: Terms, history: Json, names: Mapping[int, str], prices: Prices | None) -> Figure:
    """Draw a question's forecasts over time, with the price and the outcome.

    `names` has the market's, and those of the dots.
    """
    shown = _History(terms, history, names, prices)
    caption = "The crowd is the median of the standing forecasts."
    if not history["has_every_dot"]:
        caption += f" The dots are a sample of up to {MOST_DOTS} forecasts."
    if len(terms.options) > MOST_LINES:
        caption += f" It shows the {MOST_LINES} options that the crowd last thought likeliest."
    title = f"Forecasts over time: {terms.title or terms.key}"
    return Figure("history", title, caption, ("kind", "series", "time", "value"), shown.rows(), shown.draw)


class _History:
    def __init__(self, terms: Terms, history: Json, names: Mapping[int, str], prices: Prices | None) -> None:
        self.terms, self.names, self.type = terms, names, type_of(terms)
        self.start, self.end, self.outcome = history["start"], history["end"], history["outcome"]
        self.is_binary = self.type is BINARY
        self.dots = [dot for dot in history["dots"] if not prices or dot[0] != prices.participant]
        self.curves: list[Curve] = []
        for (label, column, steps), tone in zip(history["lines"], ["ink"] if self.is_binary else SERIES, strict=False):
            self.curves.append(Curve("crowd", label, tone, steps))
            if prices:
                self.curves.append(self._price_curve(prices, column, self.curves[-1]))
        # An option is no height on the chart, so it is only named in the key.
        has_height = status_of(self.outcome) == "resolved" and not terms.options
        self.height_of_outcome = self.type.outcome_number(terms, self.outcome) if has_height else math.nan

    def rows(self) -> list[Json]:
        readings: list[tuple[str, str, int, float]] = [
            (curve.kind, curve.label, *step) for curve in self.curves for step in curve.steps
        ]
        readings += [("forecast", self.names[forecaster], time, value) for forecaster, time, value in self.dots]
        rows = [
            {"kind": kind, "series": label, "time": iso(from_microseconds(time)), "value": figure(value)}
            for kind, label, time, value in readings
        ]
        said = outcome_phrase(self.terms, self.outcome)
        return rows + (
            [{"kind": "outcome", "series": said, "value": figure(self.height_of_outcome)}] if self.outcome else []
        )

    def draw(self, canvas: Canvas) -> None:
        first, last = (from_microseconds(time).astimezone(self.terms.zone) for time in (self.start, self.end))
        across = time_axis(first, last, f"{days_text(first, last)} ({last:%Z})", margin=0.02)
        values = [self.height_of_outcome, *(value for curve in self.curves for _, value in curve.steps)]
        chance = percent_axis("Chance of yes" if self.is_binary else "Chance")
        plot = Plot(canvas, across, number_axis(values, self.terms.unit) if self.type.takes_quantiles else chance, 260)
        plot.rule((self.terms.baseline or [0.5])[0] if self.is_binary else math.nan)
        plot.rule(self.height_of_outcome, "worse")
        key = [self._draw_curve(plot, curve) for curve in self.curves] + self._draw_dots(plot)
        if self.is_binary:
            key.append(Key("Baseline", "edge", "dashes"))
        if self.outcome:
            label = f"Outcome: {outcome_phrase(self.terms, self.outcome)}"
            key.append(Key(label, "worse", "none" if math.isnan(self.height_of_outcome) else "dashes"))
        canvas.key(key)

    def _price_curve(self, prices: Prices, column: int, crowd: Curve) -> Curve:
        steps = [(max(time, self.start), said[column] if said else math.nan) for time, said in prices.forecasts]
        name = self.names[prices.participant]
        if self.is_binary:
            return Curve("price", name, "won", steps)
        return Curve("price", f"{name}: {crowd.label}", crowd.tone, steps)

    def _draw_curve(self, plot: Plot, curve: Curve) -> Key:
        stops = [*(time for time, _ in curve.steps[1:]), self.end]
        spans = zip(curve.steps, stops, strict=True)
        corners = [plot.at(time / 1e6, value) for (begin, value), stop in spans for time in (begin, stop)]
        is_dashed = curve.kind == "price" and not self.is_binary
        plot.canvas.line(corners, curve.tone, 1.5 if is_dashed else 2.5, dashed=is_dashed)
        # A value from the last moment, such as a deadline price, has no length to show as a line.
        plot.canvas.marker(corners[-1], curve.tone, 7 if curve.kind == "price" else 4, hollow=curve.kind == "price")
        return Key(self._with_last(curve.label, curve.steps[-1][1]), curve.tone, "dashes" if is_dashed else "line")

    def _draw_dots(self, plot: Plot) -> list[Key]:
        """Draw single forecasts, in a colour for each forecaster if there are few."""
        forecasters = sorted({dot[0] for dot in self.dots}, key=lambda each: self.names[each].casefold())
        if len(forecasters) > len(SERIES):
            plot.canvas.dots([plot.at(time / 1e6, value) for _, time, value in self.dots], "edge", 5, 0.45)
            return [Key("A forecast", "edge", "marker")]
        key = []
        for forecaster, tone in zip(forecasters, SERIES, strict=False):
            own = [(time, value) for author, time, value in self.dots if author == forecaster]
            for time, value in own:
                plot.canvas.marker(plot.at(time / 1e6, value), tone, 3.5)
            name = self.names[forecaster]
            key.append(Key(self._with_last(name, own[0][1]) if len(own) == 1 else name, tone, "marker"))
        return key

    def _with_last(self, label: str, value: float) -> str:
        """Add a value to a label, since forecasts that are made at one moment can hide each other."""
        return f"{label} {percent(value)}" if self.is_binary and not math.isnan(value) else label


def season_chart(progress: Progress | None, names: Mapping[int, str], rules: Json) -> Figure | None:
    """Draw the leaders' scores over the season. The board's `rules` name its score and its reference."""
    if progress is None:
        return None
    first = int(np.searchsorted(progress["counts"], SETTLING_SHARE * progress["counts"][-1]))
    counts, times = progress["counts"][first:], progress["times"][first:]
    opponent = rules["reference"] or "Baseline"
    labels = [opponent, *(names[entrant] for entrant in progress["entrants"])]
    series = [scores[first:] for scores in (progress["baseline"], *progress["scores"])]
    finite = [number(score) for scores in series for score in scores if math.isfinite(number(score))]
    if not finite:
        return None

    def draw(canvas: Canvas) -> None:
        up = number_axis(finite, Rules.from_json(rules).scoring_rule.title)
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
