"""A board's scores with their intervals: in order, and against the models' cost or release date."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import median_high

from scoring.core.figures import Json, number
from scoring.core.rules import Rules
from scoring.presenting.charts.axes import Axis, Plot, log_axis, number_axis, time_axis
from scoring.presenting.charts.canvas import Canvas, Key, Point, shorten, text_width
from scoring.presenting.charts.figure import NARROW, Figure, interval_columns
from scoring.presenting.claims import opponent_of
from scoring.presenting.formats import NONE, score_text
from scoring.presenting.naming import organisers_mark
from scoring.presenting.shapes import NamedEntry, NamedStandings

MOST_ENTRANTS = 40
COLUMNS = ("rank", "forecaster", "score", "baseline_score", "difference", "interval_low", "interval_high", "verdict")
# Costs that differ by more than this factor get a logarithmic axis.
WIDEST_LINEAR = 30
# In pixels: a name in a row, and beside a dot.
LONGEST_NAME, LONGEST_LABEL = 300, 220


def are_all_organisers(board: NamedStandings) -> bool:
    return all(entry.get("is_organiser") for entry in board["entries"])


def display_names(board: NamedStandings) -> dict[int, str]:
    """Name each entrant. An organiser's are marked, unless all are: then a figure's source says so once."""
    is_marked = not are_all_organisers(board)
    return {
        each["entrant"]: each["forecaster"] + (organisers_mark(each) if is_marked else "") for each in board["entries"]
    }


def score_title(board: NamedStandings) -> str:
    return Rules.from_json(board["rules"]).scoring_rule.title


def baseline_name(board: NamedStandings) -> str:
    return board["rules"]["reference"] or "Baseline"


def selection_note(drawn: int, available: int) -> str:
    return f" It shows the first {drawn} of {available:,} entrants." if drawn < available else ""


def estimates_axis(points: Sequence[float], intervals: Sequence[Sequence[float]], title: str, least: float = 0) -> Axis:
    """Return an axis for points and their intervals.

    An interval runs off the end if it goes below the `least` possible value, or is so wild that it
    would squeeze the rest.
    """
    finite = [point for point in points if math.isfinite(point)] or [0]
    reach = 1.5 * median_high(high - low for low, high in intervals) if intervals else 0
    ends = [
        min(max(end, min(finite) - reach, least), max(finite) + reach) for interval in intervals for end in interval
    ]
    return number_axis([*finite, *ends], title)


class Estimates:
    """Some entrants' points and intervals, on one axis.

    An interval is of the difference from the opponent, so it is drawn from the opponent's score. Where the
    difference rests on fewer questions than the score, the two do not add up, and the axis has the difference.
    """

    def __init__(self, board: NamedStandings, entries: Sequence[NamedEntry]) -> None:
        self.board, self.entries = board, entries
        names = display_names(board)
        self.names = [names[entry["entrant"]] for entry in entries]
        baseline = number(board["baseline"]["score"])
        self.are_scores = all(
            math.isclose(number(entry["score"]), baseline + number(entry["difference"]), abs_tol=1e-9)
            for entry in entries
            if entry["interval"]
        )
        self.origin = baseline if self.are_scores else 0
        self.points = [number(entry["score" if self.are_scores else "difference"]) for entry in entries]
        self.intervals = [[self.origin + end for end in entry["interval"] or ()] for entry in entries]
        self.tones = [each["verdict"] if each["verdict"] in ("better", "worse") else "edge" for each in entries]
        title = score_title(board) + ("" if self.are_scores else f" less that of {opponent_of(board)}")
        least = 0 if self.are_scores else -math.inf
        self.axis = estimates_axis([*self.points, self.origin], list(filter(None, self.intervals)), title, least)

    @property
    def rows(self) -> list[Json]:
        shared = {"baseline_score": self.board["baseline"]["score"]}
        return [{**entry, **shared, **interval_columns(entry["interval"])} for entry in self.entries]

    @property
    def caption(self) -> str:
        text = "Lower is better."
        if any(self.intervals):
            text += (
                f" Each bar is the 95% interval of one entrant's difference from {opponent_of(self.board)}, so two "
                "bars do not compare two entrants. Proof takes more, since it allows for the whole field."
            )
        return text + (" Scores are estimates." if self.board["rules"]["missing"] == "adjusted" else "")

    @property
    def key(self) -> list[Key]:
        entries = [Key(f"Proven {tone}", tone, "marker") for tone in ("better", "worse") if tone in self.tones]
        if entries and "edge" in self.tones:
            entries.append(Key("Not proven", "edge", "marker"))
        if not all(entry["rank"] for entry in self.entries):
            entries.append(Key("Not ranked", "edge", "hollow"))
        if math.isfinite(self.origin):
            score = score_text(self.board["baseline"]["score"])
            entries.append(Key(f"{baseline_name(self.board)} {score}", "ink", "dashes"))
        return entries


def scores_figure(board: NamedStandings, entries: Sequence[NamedEntry]) -> Figure | None:
    """Draw the board itself: a row for each entrant, with their score and interval."""
    if not entries:
        return None
    shown = Estimates(board, entries[:MOST_ENTRANTS])
    names = shown.names
    scores = [score_text(entry["score"]) for entry in shown.entries]

    def draw(canvas: Canvas) -> None:
        # On a phone, each name has a line of its own above its bar.
        is_stacked = canvas.width <= NARROW
        rank_width = max(text_width(str(entry["rank"] or NONE)) for entry in shown.entries)
        score_width = max(map(text_width, scores)) + 12
        names_left = rank_width + 8
        room = canvas.width - names_left - score_width if is_stacked else min(max(map(text_width, names)), LONGEST_NAME)
        row_height = 32 if is_stacked else 22 if len(names) > 10 else 30
        left = names_left if is_stacked else names_left + room + 12
        rows = Axis(len(names), 0, [])
        plot = Plot(canvas, shown.axis, rows, row_height * len(names), left, 16 if is_stacked else score_width)
        origin = plot.x(shown.origin)
        for row, (entry, tone) in enumerate(zip(shown.entries, shown.tones, strict=True)):
            y = plot.y(row + (0.72 if is_stacked else 0.5))
            text_y = y - 14 if is_stacked else y
            name = shorten(names[row], room)
            dashes = (y - 6, y + 6) if is_stacked else (y - row_height / 2 + 2, y + row_height / 2 - 2)
            canvas.line([(origin, end) for end in dashes], "ink", 1.5, dashed=True)
            canvas.text((rank_width, text_y), str(entry["rank"] or NONE), anchor="end")
            canvas.text((names_left, text_y), name, "ink")
            canvas.text((canvas.width, text_y), scores[row], "ink", "end")
            canvas.line([(plot.x(end), y) for end in shown.intervals[row]], tone, 5, 0.45)
            canvas.marker((plot.x(shown.points[row]), y), tone, 4.5, hollow=not entry["rank"])
        canvas.key(shown.key)

    title = f"Scores beside {opponent_of(board)}" if math.isfinite(shown.origin) else "Scores"
    caption = shown.caption + selection_note(len(names), len(entries))
    return Figure("scores", title, caption, COLUMNS, shown.rows, draw)


def attribute_figure(board: NamedStandings, entries: Sequence[NamedEntry], attribute: str) -> Figure | None:
    """Draw scores against `cost` or `release_date`, if at least two entrants have it."""
    described = [
        entry for entry in entries if attribute in entry.get("attributes", ()) and math.isfinite(number(entry["score"]))
    ]
    if len(described) < 2:
        return None
    shown = Estimates(board, described[:MOST_ENTRANTS])
    values = [entry["attributes"][attribute] for entry in shown.entries]
    across, places = _cost_axis(values) if attribute == "cost" else _release_axis(values)

    def draw(canvas: Canvas) -> None:
        plot = Plot(canvas, across, shown.axis, 340)
        plot.rule(shown.origin, "ink")
        drawn = [row for row, point in enumerate(shown.points) if math.isfinite(point)]
        dots = [plot.at(places[row], shown.points[row]) for row in drawn]
        for row, (x, _) in zip(drawn, dots, strict=True):
            plot.whisker(x, shown.intervals[row], shown.tones[row])
        for row, dot in zip(drawn, dots, strict=True):
            canvas.marker(dot, shown.tones[row], 4.5, hollow=not shown.entries[row]["rank"])
        canvas.key(shown.key)
        _label_dots(plot, dots, [shown.names[row] for row in drawn])

    words = attribute.replace("_", " ")
    caption = shown.caption + selection_note(len(values), len(described))
    if len(described) < len(entries):
        caption += f" Entrants with no {words} or no finite score are left out."
    rows = [row | {attribute: value} for row, value in zip(shown.rows, values, strict=True)]
    return Figure(attribute.replace("_", "-"), f"Score against {words}", caption, (*COLUMNS, attribute), rows, draw)


def _label_dots(plot: Plot, dots: Sequence[Point], names: Sequence[str]) -> None:
    """Name each dot. If the names do not all fit, number the dots, and list the names below."""
    canvas, labels = plot.canvas, [shorten(name, LONGEST_LABEL) for name in names]
    places = plot.place_labels(dots, list(map(text_width, labels)), reach=2)
    if not all(places):
        labels = [str(count) for count in range(1, len(names) + 1)]
        places = plot.place_labels(dots, [text_width(label) + 4 for label in labels], reach=8)
        canvas.list_in_columns([f"{label}: {name}" for label, name in zip(labels, names, strict=True)])
    for (x, y), place, label in zip(dots, places, labels, strict=True):
        if place:
            half = text_width(label) / 2
            nearest = min(max(x, place[0] - half), place[0] + half), min(max(y, place[1] - 7), place[1] + 7)
            canvas.line([(x, y), nearest], "edge", 0.75)
            canvas.box((place[0] - half, place[1] - 6), (place[0] + half, place[1] + 6), "paper", 0.75)
            canvas.text(place, label, "ink", "middle")


def _cost_axis(values: Sequence[str | float]) -> tuple[Axis, list[float]]:
    costs = list(map(float, values))
    if 0 < WIDEST_LINEAR * min(costs) < max(costs):
        return log_axis(costs, "Cost, on a log scale"), list(map(math.log10, costs))
    return number_axis(costs, "Cost"), costs


def _release_axis(values: Sequence[str | float]) -> tuple[Axis, list[float]]:
    # A year or a month is drawn at its middle.
    middles = {len("2025"): "-07-01", len("2025-03"): "-15"}
    days = [datetime.fromisoformat(text + middles.get(len(text), "")).replace(tzinfo=UTC) for text in map(str, values)]
    return time_axis(min(days), max(days), "Release date", margin=0.06), [day.timestamp() for day in days]
