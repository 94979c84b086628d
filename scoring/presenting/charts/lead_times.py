"""The curve of scores by lead time."""

import math
from collections.abc import Sequence

from scoring.core.figures import Json, number
from scoring.presenting.charts.axes import Axis, Plot
from scoring.presenting.charts.canvas import SERIES, Canvas, Key
from scoring.presenting.charts.figure import NARROW, Figure, interval_columns
from scoring.presenting.charts.scores import baseline_name, display_names, estimates_axis, score_title, selection_note
from scoring.presenting.claims import opponent_of
from scoring.presenting.formats import counted
from scoring.presenting.shapes import LeadTimes, NamedEntry, NamedStandings

COLUMNS = (
    *("before", "days", "questions", "known", "forecaster", "score"),
    *("baseline_score", "difference", "interval_low", "interval_high"),
)


def lead_time_figure(
    lead_times: LeadTimes | None, board: NamedStandings, entries: Sequence[NamedEntry] | None = None
) -> Figure | None:
    """Draw the opponent's curve, and those of the first of these entries, which by default are the board's."""
    if not lead_times or not lead_times["questions"] or not lead_times["points"]:
        return None
    points = lead_times["points"]
    scored = {entry["entrant"] for point in points for entry in point["entries"]}
    available = [entry for entry in (board["entries"] if entries is None else entries) if entry["entrant"] in scored]
    everyone = display_names(board)
    names = {entry["entrant"]: everyone[entry["entrant"]] for entry in available[: len(SERIES)]}
    baselines = [number(point["baseline"]) for point in points]
    rows: list[Json] = []
    for place, point in enumerate(points):
        shared = {**point, "place": place, "questions": lead_times["questions"], "baseline_score": point["baseline"]}
        for entry in point["entries"]:
            if entry["entrant"] in names:
                ends = interval_columns(entry["interval"])
                # An interval is of the difference, so it is drawn from the opponent's score. It would miss the dot
                # where the difference rests on fewer questions than the score.
                from_opponent = baselines[place] + number(entry["difference"])
                adds_up = math.isclose(number(entry["score"]), from_opponent, abs_tol=1e-9)
                bar = [baselines[place] + end for end in ends.values() if adds_up and math.isfinite(from_opponent)]
                rows.append({**shared, **entry, **ends, "bar": bar})

    def draw(canvas: Canvas) -> None:
        # On a phone the word would crowd out every other label.
        word = " known" if canvas.width > NARROW else ""
        ticks = [(place, f"{point['before']}\n{point['known']:,}{word}") for place, point in enumerate(points)]
        across = Axis(-0.5, len(points) - 0.5, ticks, "Time before the deadline, and outcomes known")
        scores = [*baselines, *(number(row["score"]) for row in rows)]
        up = estimates_axis(scores, [row["bar"] for row in rows if row["bar"]], score_title(board))
        plot = Plot(canvas, across, up, 320)
        # Entrants stand side by side at each lead time, so that their bars do not hide each other.
        gap = min(7, (plot.x(1) - plot.x(0)) / (2 * len(names) + 4))
        for order, (entrant, tone) in reversed(list(enumerate(zip(names, SERIES, strict=False)))):
            own = [row for row in rows if row["entrant"] == entrant]
            shift = gap * (order - (len(names) - 1) / 2)
            dots = [(plot.x(row["place"]) + shift, plot.y(number(row["score"]))) for row in own]
            canvas.line(dots, tone, 1.75)
            for row, dot in zip(own, dots, strict=True):
                plot.whisker(dot[0], row["bar"], tone)
                canvas.marker(dot, tone, 3.5)
        canvas.line([plot.at(*each) for each in enumerate(baselines)], "ink", 2, dashed=True)
        for place, baseline in enumerate(baselines):
            # The dashes slope, so this level mark is what each bar is read against.
            (x, y), reach = plot.at(place, baseline), gap * len(names) / 2 + 3
            canvas.line([(x - reach, y), (x + reach, y)], "ink", 2)
        key = [Key(name, tone, "marker") for name, tone in zip(names.values(), SERIES, strict=False)]
        canvas.key(
            [*key, *([Key(baseline_name(board), "ink", "dashes")] if any(map(math.isfinite, baselines)) else [])]
        )

    caption = (
        f"Lower is better. Every point is on the same {counted(lead_times['questions'], 'question')}, and a known "
        f"outcome counts as no loss. Each bar is the 95% interval of the difference from {opponent_of(board)}. "
        "Lead times are evenly spaced, not to scale."
    )
    if any(row["interval"] and not row["bar"] for row in rows):
        caption += " A point has no bar if its difference rests on fewer questions than its score."
    caption += selection_note(len(names), len(available))
    return Figure("lead-times", "Accuracy by lead time", caption, COLUMNS, rows, draw)
