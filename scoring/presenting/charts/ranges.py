"""An entrant's ranges against what happened, over time, for one place."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import pairwise

from markets.domain.errors import Refused
from markets.domain.numbers import number_text
from markets.domain.terms import Terms
from markets.domain.times import iso
from markets.files.dataset import QuestionRow
from scoring.core.figures import Json
from scoring.presenting.charts.axes import Plot, days_text, number_axis, time_axis
from scoring.presenting.charts.canvas import Canvas, Key
from scoring.presenting.charts.figure import Figure
from scoring.presenting.shapes import Report

MOST_RANGES = 150
# The lower levels of the ranges that are drawn. Of the outer ones, it is the first that was asked for.
OUTER_LEVELS, INNER_LEVEL = (0.05, 0.025, 0.1), 0.25


def find_places(report: Report, questions: Mapping[str, QuestionRow]) -> dict[str, list[Terms]]:
    """Group the answered questions into series over time, each named by what its questions share.

    A place's questions have the same unit and the same tags, other than tags that only tell the
    time, such as `week:12`. So in a hub, each location and horizon is one.
    """
    answered = [questions[line["question"]].terms for line in report["lines"] if line["forecasts"]]
    dated = [terms for terms in answered if terms.quantiles and terms.scheduled_end]
    clocks, places = _prefixes_that_tell_time(dated), defaultdict(list)
    for terms in sorted(dated, key=_time):
        tags = sorted(tag for tag in _with_codes_named(terms.tags) if _prefix(tag) not in clocks)
        has_unit = any(tag.endswith(f":{terms.unit}") for tag in tags)
        places[", ".join([*tags, *([terms.unit] if terms.unit and not has_unit else [])])].append(terms)
    # Two questions about one time are about different things, which no tag tells apart.
    return {
        name or "all questions": series
        for name, series in sorted(places.items())
        if len(series) > 1 and len(set(map(_time, series))) == len(series)
    }


def _with_codes_named(tags: Sequence[str]) -> list[str]:
    """Join location:01 and location_name:Alabama as location:Alabama (01). The code tells namesakes apart."""
    values = {_prefix(tag): tag.partition(":")[2] for tag in tags}
    names = {prefix: values[f"{prefix}_name"] for prefix in values if f"{prefix}_name" in values}

    def named(tag: str) -> str:
        prefix, _, code = tag.partition(":")
        return tag if names.get(prefix, code) == code else f"{prefix}:{names[prefix]} ({code})"

    joined = {f"{prefix}_name" for prefix in names}
    return [named(tag) for tag in tags if _prefix(tag) not in joined]


def _prefixes_that_tell_time(questions: Sequence[Terms]) -> set[str]:
    """Find the prefixes whose tags match the deadlines, or the scheduled ends, one to one."""
    tagged = defaultdict(set)
    for terms in questions:
        for tag in terms.tags:
            tagged[_prefix(tag)].add((tag, terms.closes_at, terms.scheduled_end))

    def is_one_to_one(pairs: set[tuple[str, datetime | None]]) -> bool:
        return 1 < len(pairs) == len({tag for tag, _ in pairs}) == len({time for _, time in pairs})

    return {
        prefix
        for prefix, uses in tagged.items()
        if is_one_to_one({(tag, deadline) for tag, deadline, _ in uses})
        or is_one_to_one({(tag, end) for tag, _, end in uses})
    }


def _prefix(tag: str) -> str:
    return tag.partition(":")[0]


def _time(terms: Terms) -> datetime:
    assert terms.scheduled_end
    return terms.scheduled_end.astimezone(terms.zone)


def choose_place(places: Mapping[str, Sequence[Terms]], asked: str) -> str:
    """Return the place that was asked for, or else the first of those with the most questions."""
    if asked and asked not in places:
        example = f" One is '{next(iter(places))}'." if places else ""
        raise Refused("place", f"They have no ranges over time for '{asked}'.{example}", "not_found")
    return asked or max(places, key=lambda name: len(places[name]), default="")


def ranges_figure(report: Report, questions: Mapping[str, QuestionRow], place: str, series: Sequence[Terms]) -> Figure:
    """Draw the last scored forecast on each of a place's questions, and the outcomes."""
    forecasts = {line["question"]: line["forecasts"] for line in report["lines"]}
    shown, rows = series[-MOST_RANGES:], list[Json]()
    for terms in shown:
        said = forecasts[terms.key][-1]["forecast"]
        stated = dict(zip(map(_level, terms.quantiles), said if isinstance(said, list) else [said], strict=True))
        row = {"question": terms.key, "time": iso(_time(terms)), "outcome": float(questions[terms.key].outcome)}
        rows.append(row | {_column(level): value for level, value in stated.items()})
    levels = sorted({_level(level) for terms in shown for level in terms.quantiles})
    paired = [level for level in levels if level < 0.5 and _level(1 - level) in levels]
    outer = next((level for level in (*OUTER_LEVELS, *paired) if level in paired), None)
    bands = [level for level in dict.fromkeys([outer, INNER_LEVEL]) if level is not None and level in paired]
    # Levels that make no central range, and the median, are each drawn as a level mark.
    marked = [level for level in levels if level == 0.5 or not bands]

    def draw(canvas: Canvas) -> None:
        start, end = _time(shown[0]), _time(shown[-1])
        drawn = ["outcome", *map(_column, [*marked, *bands, *(1 - level for level in bands)])]
        up = number_axis((row[column] for row in rows for column in drawn if column in row), shown[0].unit)
        plot = Plot(canvas, time_axis(start, end, days_text(start, end), margin=max(0.5 / len(rows), 0.02)), up, 280)
        xs = [plot.x(_time(terms).timestamp()) for terms in shown]
        half = min(max(0.4 * min(after - before for before, after in pairwise(xs)), 0.75), 14)
        for x, row in zip(xs, rows, strict=True):
            for level, opacity in zip(bands, (0.25, 0.4), strict=False):
                low, high = row.get(_column(level)), row.get(_column(1 - level))
                if low is not None and high is not None:
                    canvas.box((x - half, plot.y(high)), (x + half, plot.y(low)), "series-1", opacity)
            for value in (row[_column(level)] for level in marked if _column(level) in row):
                canvas.line([(x - half, plot.y(value)), (x + half, plot.y(value))], "series-1", 2)
        outcomes = [(x, plot.y(row["outcome"])) for x, row in zip(xs, rows, strict=True)]
        canvas.line(outcomes, "ink", 1.25)
        canvas.dots(outcomes, "ink", min(max(2 * half, 3), 7))
        key = [Key("What happened", "ink", "marker")]
        key += [Key("Median" if marked == [0.5] else "Quantiles", "series-1")] if marked else []
        key += [Key(f"{100 - 200 * low:g}% range", "series-1", "pale box" if low == outer else "box") for low in bands]
        canvas.key(key)

    caption = "Each range is their last scored forecast, drawn at the time when its answer was due."
    if len(shown) < len(series):
        caption += f" It shows the latest {len(shown)} of {len(series):,}."
    columns = ("question", "time", "outcome", *map(_column, levels))
    return Figure("ranges", f"Ranges of {report['forecaster']} for {place}", caption, columns, rows, draw)


def _level(level: float) -> float:
    return round(level, 9)


def _column(level: float) -> str:
    return f"q{number_text(_level(level))}"
