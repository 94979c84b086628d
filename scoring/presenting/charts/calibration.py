"""The charts of calibration: reliability diagrams for probabilities, and coverage for quantiles."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from markets.domain.types.base import CalibrationTable
from scoring.core.figures import Json, number
from scoring.core.outputs import Bin, Calibration, CurveStep, LevelCoverage
from scoring.core.per_question.statements import DECOMPOSED_TABLE
from scoring.core.standings.calibration import TABLES, THIN_BELOW
from scoring.presenting.charts.axes import Plot, percent_axis
from scoring.presenting.charts.canvas import LINE_HEIGHT, SERIES, Canvas, Key
from scoring.presenting.charts.figure import Figure, interval_columns

MOST_OVERLAID, BARS_HEIGHT, OVERLAY_HEIGHT = 5, 36, 380
BIN_COLUMNS = ("forecaster", "low", "high", "count", "mean_stated", "hit_rate", "interval_low", "interval_high")
LEVEL_COLUMNS = ("forecaster", "level", "count", "observed", "interval_low", "interval_high")
HOW_TO_READ = (
    "Points on the dashed line are well calibrated. Upright lines are 95% intervals. "
    f"Hollow points are thin: under {THIN_BELOW} questions."
)
FOLDED = " Here 30% yes counts as 70% no."
COVERAGE_AXES = percent_axis("Quantile"), percent_axis("Outcomes at or below it")


class Dot(NamedTuple):
    """How often something was said to happen, and how often it did."""

    stated: float
    observed: float
    interval: Sequence[float] | None
    thin: bool


def filled_tables(calibration: Calibration) -> list[tuple[CalibrationTable, list[Bin]]]:
    """Return the calibration tables that have bins.

    A stored version has no table for a type that was added after it was published.
    """
    by_key = cast(Mapping[str, list[Bin]], calibration)
    return [(table, by_key[table.key]) for table in TABLES if by_key.get(table.key)]


def level_text(level: float) -> str:
    return f"{level * 100:g}%"


def diagrams(calibration: Calibration | None, name: str) -> Json:
    """Return each of someone's calibration tables, with its figure."""
    if not calibration:
        return {}
    tables = []
    for table, bins in filled_tables(calibration):
        parts = calibration["decomposition"] if table == DECOMPOSED_TABLE else None
        figure = reliability_figure(table, bins, parts["curve"] if parts else (), name)
        tables.append({"table": table, "bins": bins, "figure": figure, "decomposition": parts})
    return {"scheme": calibration["scheme"], "tables": tables}


def reliability_figure(table: CalibrationTable, bins: Sequence[Bin], curve: Sequence[CurveStep], name: str) -> Figure:
    """Draw what was said against what happened, over each bin's count."""
    start, most = bins[0]["low"], max(each["count"] for each in bins)
    # The isotonic curve runs over all probabilities, so it is not drawn on the folded confidence bins.
    steps = [] if start else [(end, step["hit_rate"]) for step in curve for end in (step["low"], step["high"])]

    def draw(canvas: Canvas) -> None:
        plot = Plot(canvas, percent_axis("Said", start), percent_axis("Happened"))
        plot.diagonal()
        canvas.line([plot.at(*step) for step in steps], "worse", 1.5, 0.75)
        _draw_dots(plot, _dots_of_bins(bins), SERIES[0])
        base = canvas.height + LINE_HEIGHT + BARS_HEIGHT
        for each in bins:
            left, right, top = plot.x(each["low"]), plot.x(each["high"]), base - BARS_HEIGHT * each["count"] / most
            canvas.box((left + 2, top), (right - 2, base), "edge", 0.55)
            canvas.text(((left + right) / 2, top - 8), str(each["count"]), anchor="middle", size=10)
        canvas.height = base + 3
        canvas.paragraph("Questions that touch each bin", middle=(plot.left + plot.right) / 2)

    caption = HOW_TO_READ + (FOLDED if start else " The stepped line is the best rising fit." if steps else "")
    title, rows = f"Reliability diagram of {name} on {table.subject}", _rows([(name, bins)])
    return Figure(_figure_name(table), title, caption, BIN_COLUMNS, rows, draw, is_square=True)


def coverage_figure(levels: Sequence[LevelCoverage], name: str) -> Figure | None:
    """Draw each quantile's level against the share of outcomes that fell at or below it."""
    if not levels:
        return None

    def draw(canvas: Canvas) -> None:
        plot = Plot(canvas, *COVERAGE_AXES)
        plot.diagonal()
        _draw_dots(plot, _dots_of_levels(levels), SERIES[0])

    rows = _rows([(name, levels)])
    return Figure("calibration", f"Coverage chart of {name}", HOW_TO_READ, LEVEL_COLUMNS, rows, draw, is_square=True)


def overlaid_calibration(calibrations: Sequence[tuple[str, Calibration | None]], note: str) -> list[Figure]:
    """Draw several named entrants on one reliability diagram, for each type of question that they answered."""
    tables = [(name, dict(filled_tables(calibration))) for name, calibration in calibrations if calibration]
    by_table = {table: [(name, own.get(table, [])) for name, own in tables] for table in TABLES}
    return [_overlaid_bins(table, binned, note) for table, binned in by_table.items() if any(dict(binned).values())]


def _overlaid_bins(table: CalibrationTable, binned: Sequence[tuple[str, Sequence[Bin]]], note: str) -> Figure:
    start = next(bins[0]["low"] for _, bins in binned if bins)

    def draw(canvas: Canvas) -> None:
        plot = Plot(canvas, percent_axis("Said", start), percent_axis("Happened"), min(OVERLAY_HEIGHT, canvas.width))
        _draw_overlaid(plot, [(name, _dots_of_bins(bins)) for name, bins in binned], gap=0)

    caption = HOW_TO_READ + (FOLDED if start else "") + note
    return Figure(_figure_name(table), f"Calibration on {table.subject}", caption, BIN_COLUMNS, _rows(binned), draw)


def overlaid_coverage(coverages: Sequence[tuple[str, Sequence[LevelCoverage]]], note: str) -> Figure | None:
    """Draw several named entrants on one chart of coverage."""
    if not any(levels for _, levels in coverages):
        return None

    def draw(canvas: Canvas) -> None:
        plot = Plot(canvas, *COVERAGE_AXES, min(OVERLAY_HEIGHT, canvas.width))
        # Everyone has the same levels, so their bars stand side by side.
        _draw_overlaid(plot, [(name, _dots_of_levels(levels)) for name, levels in coverages], gap=canvas.width / 250)

    return Figure("calibration", "Coverage of the quantiles", HOW_TO_READ + note, LEVEL_COLUMNS, _rows(coverages), draw)


def _draw_overlaid(plot: Plot, named: Sequence[tuple[str, Sequence[Dot]]], gap: float) -> None:
    plot.diagonal()
    series = [(name, dots, tone) for (name, dots), tone in zip(named, SERIES, strict=False) if dots]
    # The first is drawn last, to lie on top.
    for order, (_, dots, tone) in reversed(list(enumerate(series))):
        shift = gap * (order - (len(series) - 1) / 2)
        plot.canvas.line([(plot.x(dot.stated) + shift, plot.y(dot.observed)) for dot in dots], tone, 1.5)
        _draw_dots(plot, dots, tone, shift, bar_opacity=0.2)
    plot.canvas.key([Key(name, tone, "marker") for name, _, tone in series])


def _draw_dots(plot: Plot, dots: Sequence[Dot], tone: str, shift: float = 0, bar_opacity: float = 0.4) -> None:
    for dot in dots:
        x = plot.x(dot.stated) + shift
        plot.whisker(x, dot.interval, tone, bar_opacity)
        plot.canvas.marker((x, plot.y(dot.observed)), tone, 4.5 if len(dots) <= 10 else 3.5, hollow=dot.thin)


def _dots_of_bins(bins: Sequence[Bin]) -> list[Dot]:
    filled = (each for each in bins if each["count"])
    return [
        Dot(number(each["mean_stated"]), number(each["hit_rate"]), each["interval"], each["thin"]) for each in filled
    ]


def _dots_of_levels(levels: Sequence[LevelCoverage]) -> list[Dot]:
    return [Dot(each["level"], each["observed"], each["interval"], each["thin"]) for each in levels]


def _rows(named: Sequence[tuple[str, Sequence[Bin | LevelCoverage]]]) -> list[Json]:
    return [{"forecaster": name, **each, **interval_columns(each["interval"])} for name, own in named for each in own]


def _figure_name(table: CalibrationTable) -> str:
    return f"calibration-{table.key.removesuffix('bins')}".rstrip("-_")
