"""An entrant's probabilities against the reference's prices, with the disagreements that won and lost most."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from scoring.core.figures import Json, number
from scoring.core.outputs import Line
from scoring.presenting.formats import counted, points_text

LEFT, TOP, SIZE = 52, 14, 270
# Past this many questions, those in one square of a grid share a dot, so that the drawing has a largest size.
MOST_SEPARATE_DOTS, SQUARES = 400, 30
WON_MARKS, LOST_MARKS = "12345", "ABCDE"
MARK_WIDTH = 18
# Gaps between probabilities. Rounding a price to the nearest 5% moves it by 1.25 points on average.
ECHO, CLOSE = 0.02, 0.05
LEAST_DISAGREEMENT = 0.005


def price_chart(lines: Sequence[Line], distance: float | None, reference: str) -> Json | None:
    compared = [line for line in lines if "price" in line]
    if not compared or distance is None:
        return None
    disagreements = [line for line in compared if line["distance"] >= LEAST_DISAGREEMENT]
    won = sorted((line for line in disagreements if _gain(line) > 0), key=_gain, reverse=True)
    lost = sorted((line for line in disagreements if _gain(line) < 0), key=_gain)
    marked = {
        "won": [_marked(line, mark) for line, mark in zip(won, WON_MARKS, strict=False)],
        "lost": [_marked(line, mark) for line, mark in zip(lost, LOST_MARKS, strict=False)],
    }
    _place_labels(marked["won"] + marked["lost"])
    return {
        "sentences": f"{echo_sentence(distance, reference)} {_record_sentence(compared)}".strip(),
        "dots": _dots(compared),
        "is_merged": len(compared) > MOST_SEPARATE_DOTS,
        **marked,
        "frame": {"left": _x(0), "right": _x(1), "top": _y(1), "bottom": _y(0)},
        "ticks": [{"x": _x(tick / 4), "y": _y(tick / 4), "label": f"{tick * 25}%"} for tick in range(5)],
    }


def echo_sentence(distance: float, reference: str) -> str:
    manner = "echo" if distance < ECHO else "stay close to" if distance < CLOSE else "do not echo"
    return f"These forecasts {manner} {reference}: on average they lie {points_text(distance)} points from it."


def _record_sentence(compared: Sequence[Line]) -> str:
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


def _result(line: Line) -> str:
    gain = _gain(line) if line["distance"] >= LEAST_DISAGREEMENT else 0
    return "won" if gain > 0 else "lost" if gain < 0 else "level"


def _dots(compared: Sequence[Line]) -> list[Json]:
    """Draw the dots as one SVG path for each colour and size.

    A dot is a line of no length, with round ends.
    """
    is_merged = len(compared) > MOST_SEPARATE_DOTS
    steps = SQUARES if is_merged else SIZE
    counts = Counter((_result(line), round(line["price"] * steps), round(line["stated"] * steps)) for line in compared)
    most = max(counts.values())
    paths = defaultdict(list)
    for (result, across, up), count in counts.items():
        # Its area follows the count.
        width = max(2, round(SIZE / SQUARES * (count / most) ** 0.5)) if is_merged else 6
        paths[width, result].append(f"M{_x(across / steps)} {_y(up / steps)}h0")
    return [
        {"result": result, "width": width, "path": "".join(dots)}
        for (width, result), dots in sorted(paths.items(), reverse=True)
    ]


def _marked(line: Line, mark: str) -> Json:
    return {"line": line, "mark": mark, "x": _x(line["price"]), "y": _y(line["stated"])}


def _place_labels(marks: Sequence[Json]) -> None:
    """Put each label at the nearest place to its dot where it hides no marked dot or label."""
    taken = [(mark["x"], mark["y"]) for mark in marks]
    steps = range(-len(marks), len(marks) + 1)
    offsets = sorted(((across, down) for across in steps for down in steps), key=lambda each: math.hypot(*each))
    for mark in marks:
        places = ((mark["x"] + across * MARK_WIDTH, mark["y"] + down * MARK_WIDTH) for across, down in offsets)
        inside = ((x, y) for x, y in places if _x(0) <= x <= _x(1) and _y(1) <= y <= _y(0))
        place = next(each for each in inside if all(math.dist(each, other) >= MARK_WIDTH for other in taken))
        mark["label_x"], mark["label_y"] = place
        taken.append(place)


def _x(price: float) -> int:
    return round(LEFT + SIZE * price)


def _y(stated: float) -> int:
    return round(TOP + SIZE * (1 - stated))
