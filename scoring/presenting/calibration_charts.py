"""The charts of calibration: reliability diagrams for probabilities, and coverage for quantiles."""

from collections.abc import Mapping, Sequence
from typing import cast

from markets.domain.types.base import CalibrationTable
from scoring.core.figures import Json, number
from scoring.core.outputs import Bin, Calibration, CurveStep, LevelCoverage
from scoring.core.per_question.statements import DECOMPOSED_TABLE
from scoring.core.standings.calibration import TABLES

LEFT, WIDTH, TOP, HEIGHT = 52, 296, 12, 250
BARS_BASE, BARS_HEIGHT = 362, 36


def diagram(bins: Sequence[Bin], curve: Sequence[CurveStep] = ()) -> Json:
    """Lay out a reliability diagram: what was said against what happened, over each bin's count.

    The isotonic curve runs over all probabilities, so it is not drawn on the folded confidence
    bins.

    The isotonic curve runs over all probabilities, so it is not drawn on the folded confidence
    bins.
    """
    start, most = bins[0]["low"], max(each["count"] for each in bins)

    def x(stated: float) -> float:
        return round(LEFT + WIDTH * (stated - start) / (1 - start), 1)

    def y(rate: float) -> float:
        return round(TOP + HEIGHT * (1 - rate), 1)

    def bar(each: Bin) -> Json:
        height = round(BARS_HEIGHT * each["count"] / most, 1)
        shape = {"x": x(each["low"]) + 2, "width": round(WIDTH / len(bins) - 4, 1), "y": BARS_BASE - height}
        return shape | {"height": height, "middle": x(each["low"] + 0.05), "count": each["count"]}

    def point(each: Bin) -> Json:
        low, high = map(y, each["interval"] or ())
        middle = {"x": x(number(each["mean_stated"])), "y": y(number(each["hit_rate"]))}
        return middle | {"thin": each["thin"], "low": low, "high": high}

    steps = [f"{x(end)},{y(step['hit_rate'])}" for step in curve for end in (step["low"], step["high"])]
    return {
        "bins": bins,
        "folded": start > 0,
        "left": LEFT,
        "right": LEFT + WIDTH,
        "diagonal": {"y1": y(start), "y2": y(1)},
        "x_ticks": [(x(tick / 10), f"{tick * 10}%") for tick in (range(5, 11) if start else range(0, 11, 2))],
        "y_ticks": [(y(tick / 4), f"{tick * 25}%") for tick in range(5)],
        "curve": "" if start else " ".join(steps),
        "points": [point(each) for each in bins if each["count"]],
        "bars": [bar(each) for each in bins],
    }


def diagrams(calibration: Calibration | None) -> Json:
    if not calibration:
        return {}
    tables = []
    for table, bins in filled_tables(calibration):
        parts = calibration["decomposition"] if table == DECOMPOSED_TABLE else None
        drawn = diagram(bins, parts["curve"] if parts else ())
        tables.append({"table": table, "diagram": drawn, "decomposition": parts})
    return {"scheme": calibration["scheme"], "tables": tables}


def filled_tables(calibration: Calibration) -> list[tuple[CalibrationTable, list[Bin]]]:
    """Return the calibration tables that have bins.

    A stored version has no table for a type that was added after it was published.
    """
    by_key = cast(Mapping[str, list[Bin]], calibration)
    return [(table, by_key[table.key]) for table in TABLES if by_key.get(table.key)]


def coverage_chart(levels: Sequence[LevelCoverage]) -> Json:
    """Lay out each quantile's level against the share of outcomes that fell at or below it."""
    if not levels:
        return {}

    def x(level: float) -> float:
        return round(LEFT + WIDTH * level, 1)

    def y(share: float) -> float:
        return round(TOP + HEIGHT * (1 - share), 1)

    def point(each: LevelCoverage) -> Json:
        low, high = map(y, each["interval"])
        return {"x": x(each["level"]), "y": y(each["observed"]), "low": low, "high": high, "thin": each["thin"]}

    quarters = [tick / 4 for tick in range(5)]
    return {
        "levels": [{**each, "name": level_text(each["level"])} for each in levels],
        "left": x(0),
        "right": x(1),
        "bottom": y(0),
        "top": y(1),
        "x_ticks": [(x(share), level_text(share)) for share in quarters],
        "y_ticks": [(y(share), level_text(share)) for share in quarters],
        "points": list(map(point, levels)),
    }


def level_text(level: float) -> str:
    return f"{level * 100:g}%"
