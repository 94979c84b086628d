"""An entrant's probabilities against the reference's prices, with the disagreements that won and lost most."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from scoring.core.figures import number
from scoring.core.outputs import Line
from scoring.presenting.blends import CLOSE
from scoring.presenting.charts.axes import Plot, percent_axis
from scoring.presenting.charts.canvas import Canvas, Key, shorten
from scoring.presenting.charts.figure import Figure
from scoring.presenting.formats import counted
from scoring.presenting.shapes import Report

# Past this many questions, those in one square of a grid share a dot, so that the drawing has a largest size.
MOST_SEPARATE_DOTS, SQUARES = 400, 30
COLUMNS = ("question", "stated", "price", "distance", "weight", "loss", "baseline_loss")
WON_MARKS, LOST_MARKS = "12345", "ABCDE"
MARK_WIDTH = 18
LEAST_DISAGREEMENT = 0.005


def price_figure(report: Report, reference: str) -> Figure | None:
    compared = _compared(report["lines"])
    if not compared or report.get("distance") is None:
        return None

    def draw(canvas: Canvas) -> None:
        plot = Plot(canvas, percent_axis(f"{shorten(reference, 220)} said"), percent_axis("They said"))
        plot.diagonal()
        _draw_dots(plot, compared)
        _draw_marks(plot, disagreements(compared))
        canvas.key([Key("They did better", "won", "marker"), Key("They did worse", "lost", "marker")])

    caption = "A larger dot is more questions." if len(compared) > MOST_SEPARATE_DOTS else "A dot is a question."
    caption += (
        " On the dashed line the two agreed. It shows the chance of yes or, with options, of what happened, as a mean "
        "over the scored time. Numbers mark the disagreements that won most, and letters those that lost most."
    )
    return Figure("prices", f"{report['forecaster']} beside {reference}", caption, COLUMNS, compared, draw, True)


def disagreements(lines: Sequence[Line]) -> dict[str, dict[str, Line]]:
    """Return the lines that `won` most and those that `lost` most, each by its mark on the chart."""
    differing = [line for line in _compared(lines) if line["distance"] >= LEAST_DISAGREEMENT]
    won = sorted((line for line in differing if _gain(line) > 0), key=_gain, reverse=True)
    lost = sorted((line for line in differing if _gain(line) < 0), key=_gain)
    return {"won": dict(zip(WON_MARKS, won, strict=False)), "lost": dict(zip(LOST_MARKS, lost, strict=False))}


def _compared(lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if "price" in line]


def record_sentence(lines: Sequence[Line]) -> str:
    compared = _compared(lines)
    clear = [line for line in compared if round(line["distance"], 12) >= CLOSE]
    if not clear:
        return ""
    return (
        f"They differed by {CLOSE * 100:g} points or more on {len(clear):,} of {counted(len(compared), 'question')}, "
        f"and did better on {sum(_gain(line) > 0 for line in clear):,} of those."
    )


def _gain(line: Line) -> float:
    """Return the weighted loss that the entrant saved.

    Where both losses are infinite it is NaN, and neither won.
    """
    return line["weight"] * (number(line["baseline_loss"]) - number(line["loss"]))


def _tone(line: Line) -> str:
    gain = _gain(line) if line["distance"] >= LEAST_DISAGREEMENT else 0
    return "won" if gain > 0 else "lost" if gain < 0 else "edge"


def _draw_dots(plot: Plot, compared: Sequence[Line]) -> None:
    is_merged, size = len(compared) > MOST_SEPARATE_DOTS, plot.right - plot.left
    steps = SQUARES if is_merged else size
    counts = Counter((_tone(line), round(line["price"] * steps), round(line["stated"] * steps)) for line in compared)
    most, alike = max(counts.values()), defaultdict(list)
    for (tone, across, up), count in counts.items():
        # Its area follows the count.
        width = max(2, round(size / SQUARES * (count / most) ** 0.5)) if is_merged else 6
        alike[width, tone].append(plot.at(across / steps, up / steps))
    for (width, tone), dots in sorted(alike.items(), reverse=True):
        plot.canvas.dots(dots, tone, width, 0.55)


def _draw_marks(plot: Plot, marked: dict[str, dict[str, Line]]) -> None:
    marks = [(mark, tone) for tone, lines in marked.items() for mark in lines]
    dots = [plot.at(line["price"], line["stated"]) for lines in marked.values() for line in lines.values()]
    places = plot.place_labels(dots, [MARK_WIDTH] * len(dots), reach=5)
    for (_, tone), dot, place in zip(marks, dots, places, strict=True):
        plot.canvas.line([dot, place or dot], tone)
        plot.canvas.marker(dot, tone, 3.5)
    for (mark, tone), dot, place in zip(marks, dots, places, strict=True):
        plot.canvas.marker(place or dot, tone, 8)
        plot.canvas.text(place or dot, mark, "paper", "middle", size=11, bold=True)
