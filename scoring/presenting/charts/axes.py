"""Axes with round ticks, and the plot that two of them frame."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from scoring.presenting.charts.canvas import LINE_HEIGHT, Canvas, Point, shorten, text_width

MOST_TICKS = 7
MINUTE, HOUR, DAY = 60, 3600, 86_400
SECONDS_BETWEEN_TICKS = (
    1,
    10,
    MINUTE,
    5 * MINUTE,
    15 * MINUTE,
    HOUR,
    3 * HOUR,
    6 * HOUR,
    DAY,
    2 * DAY,
    7 * DAY,
    14 * DAY,
)
MONTHS_BETWEEN_TICKS = (1, 2, 3, 6, 12, 24, 60, 120, 600, 1200, 24_000)


class Axis(NamedTuple):
    """A range of values, with labelled ticks. A tick's label may have several lines."""

    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    title: str = ""

    def share(self, value: float) -> float:
        """Return how far along a value lies. One beyond an end stops there, and one that is not finite is NaN."""
        if not math.isfinite(value):
            return math.nan
        return min(max((value - self.low) / (self.high - self.low), 0), 1)


def percent_axis(title: str, low: float = 0, high: float = 1) -> Axis:
    return Axis(low, high, [(tick, f"{tick * 100:g}%") for tick in round_numbers(low, high)], title)


def number_axis(values: Iterable[float], title: str) -> Axis:
    """Return an axis with room around the finite values."""
    finite = [value for value in values if math.isfinite(value)] or [0]
    least, most = min(finite), max(finite)
    size = max(abs(least), abs(most))
    margin = 0.06 * (most - least) if most - least > 1e-9 * size else 0.05 * size or 1
    low, high = max(least - margin, 0) if least >= 0 else least - margin, most + margin
    ticks = round_numbers(low, high)
    decimals = max(0, -math.floor(math.log10(ticks[1] - ticks[0]) + 1e-6))
    style = f",.{decimals}f" if decimals <= 8 and size < 1e12 else ".6g"
    return Axis(low, high, [(tick, format(tick, style).replace("-", "−")) for tick in ticks], title)


def log_axis(values: Sequence[float], title: str) -> Axis:
    """Return an axis for the logarithms of these positive values, to base 10."""
    low, high = math.log10(min(values)) - 0.15, math.log10(max(values)) + 0.15
    digits = (1, 3) if high - low < 4 else (1,)
    ticks = [digit * 10.0**power for power in range(math.floor(low), math.ceil(high)) for digit in digits]
    labelled = [(math.log10(tick), f"{tick:,g}") for tick in ticks if low <= math.log10(tick) <= high]
    return Axis(low, high, labelled, title)


def round_numbers(low: float, high: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10((high - low) / MOST_TICKS))
    step = next(power * digit for digit in (1, 2, 5, 10) if (high - low) / (power * digit) <= MOST_TICKS)
    return [step * multiple for multiple in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def time_axis(start: datetime, end: datetime, title: str, margin: float = 0) -> Axis:
    """Return an axis for timestamps, with ticks in the zone of `start`. `margin` is a share of its length."""
    room = margin * (end - start).total_seconds() if start < end else DAY
    low, high = start.timestamp() - room, end.timestamp() + room
    midnight = (start - timedelta(seconds=room)).replace(hour=0, minute=0, second=0, microsecond=0)
    step = next((each for each in SECONDS_BETWEEN_TICKS if (high - low) / each <= MOST_TICKS), None)
    if step:
        first = int((low - midnight.timestamp()) // step)
        times = [midnight + timedelta(seconds=step * count) for count in range(first, first + MOST_TICKS + 2)]
        style = "{0.day} {0:%b}" if step >= DAY else "{0:%H:%M}" if step >= MINUTE else "{0:%H:%M:%S}"
    else:
        months = next(each for each in MONTHS_BETWEEN_TICKS if (high - low) / (30 * DAY * each) <= MOST_TICKS)
        since_year_0 = range(12 * midnight.year, 12 * min(end.year + 2, 9999))
        firsts = (divmod(month, 12) for month in since_year_0 if month % months == 0)
        times = [midnight.replace(year=year, month=month + 1, day=1) for year, month in firsts]
        style = "{0:%b %Y}" if months < 12 else "{0:%Y}"
    ticks = [(each.timestamp(), style.format(each)) for each in times if low <= each.timestamp() <= high]
    return Axis(low, high, ticks, title)


def days_text(start: datetime, end: datetime) -> str:
    return " to ".join(dict.fromkeys(f"{each.day} {each:%b %Y}" for each in (start, end)))


class Plot:
    """The grid and labels of two axes, drawn below what the canvas has. It turns values into places on the canvas.

    Without a `height` it is square. `left` and `right` are room beside it.
    """

    def __init__(
        self, canvas: Canvas, across: Axis, up: Axis, height: float | None = None, left: float = 0, right: float = 16
    ) -> None:
        self.canvas, self.across, self.up = canvas, across, up
        labels_width = max((text_width(label) for _, label in up.ticks), default=0)
        self.left = left or labels_width + 8 + (LINE_HEIGHT + 2 if up.title else 0)
        self.right = canvas.width - right
        self.top = canvas.height + 10
        self.bottom = self.top + (height or self.right - self.left)
        self._draw_upright_axis()
        self._draw_level_axis()

    def x(self, value: float) -> float:
        return self.left + (self.right - self.left) * self.across.share(value)

    def y(self, value: float) -> float:
        return self.bottom - (self.bottom - self.top) * self.up.share(value)

    def at(self, across: float, up: float) -> Point:
        return self.x(across), self.y(up)

    def rule(self, value: float, tone: str = "edge") -> None:
        """Draw a dashed level line."""
        self.canvas.line([(self.left, self.y(value)), (self.right, self.y(value))], tone, 1.5, dashed=True)

    def diagonal(self) -> None:
        """Draw the dashed line on which both values are the same."""
        self.canvas.line([self.at(end, end) for end in (self.across.low, self.across.high)], "edge", dashed=True)

    def whisker(self, x: float, interval: Sequence[float] | None, tone: str, opacity: float = 0.4) -> None:
        """Draw an upright interval at this place on the canvas."""
        self.canvas.line([(x, self.y(end)) for end in interval or ()], tone, 2, opacity)

    def place_labels(self, dots: Sequence[Point], widths: Sequence[float], reach: int) -> list[Point | None]:
        """Return the middle of each dot's label: the nearest place that hides no dot or earlier label.

        It is None if there is none within `reach` lines of the dot.
        """
        taken = [(x, y, 8.0, 8.0) for x, y in dots]
        steps = range(-reach, reach + 1)
        offsets = sorted(((across, down) for across in steps[::-1] for down in steps), key=lambda at: math.hypot(*at))

        def is_free(x: float, y: float, width: float) -> bool:
            is_inside = self.left <= x - width / 2 and x + width / 2 <= self.canvas.width
            return (is_inside and self.top - 2 <= y <= self.bottom - 6) and not any(
                2 * abs(x - other_x) < width + other_width and 2 * abs(y - other_y) < LINE_HEIGHT + other_height
                for other_x, other_y, other_width, other_height in taken
            )

        places: list[Point | None] = []
        for (x, y), width in zip(dots, widths, strict=True):
            beside = {step: step and math.copysign(width / 2 + LINE_HEIGHT * (abs(step) - 0.5), step) for step in steps}
            near = ((x + beside[across], y + down * LINE_HEIGHT) for across, down in offsets)
            place = next((each for each in near if is_free(*each, width)), None)
            places.append(place)
            if place:
                taken.append((*place, width, LINE_HEIGHT))
        return places

    def _draw_upright_axis(self) -> None:
        for value, label in self.up.ticks:
            self.canvas.line([(self.left, self.y(value)), (self.right, self.y(value))], "faint")
            self.canvas.text((self.left - 8, self.y(value)), label, anchor="end")
        if self.up.title:
            title = shorten(self.up.title, self.bottom - self.top + 20)
            self.canvas.text((7, (self.top + self.bottom) / 2), title, anchor="middle", upright=True)

    def _draw_level_axis(self) -> None:
        canvas, ticks = self.canvas, self.across.ticks
        widths = [max(map(text_width, label.split("\n"))) for _, label in ticks]
        # A label at an end moves inwards, to stay on the canvas.
        middles = [min(max(self.x(at), w / 2), canvas.width - w / 2) for (at, _), w in zip(ticks, widths, strict=True)]

        def is_clear(every: int) -> bool:
            neighbours = pairwise(range(0, len(ticks), every))
            return all(middles[b] - middles[a] > (widths[a] + widths[b]) / 2 + 4 for a, b in neighbours)

        every = next(every for every in range(1, len(ticks) + 2) if is_clear(every))
        canvas.height = self.bottom + 6
        for (value, label), middle in list(zip(ticks, middles, strict=True))[::every]:
            canvas.line([(self.x(value), self.top), (self.x(value), self.bottom + 4)], "faint")
            for row, line in enumerate(label.split("\n"), 1):
                canvas.text((middle, self.bottom + row * LINE_HEIGHT - 3), line, anchor="middle")
                canvas.height = max(canvas.height, self.bottom + row * LINE_HEIGHT + 6)
        canvas.paragraph(self.across.title, middle=(self.left + self.right) / 2)
