"""A board's rows, with their intervals drawn to one scale."""

from collections.abc import Mapping, Sequence
from statistics import median_high

from scoring.core.figures import Json, number
from scoring.core.outputs import Baseline, Crowd, Estimate, ReferenceFigures
from scoring.core.standings.board import TIE_DECIMALS
from scoring.presenting.shapes import NamedEntry, NamedStandings, Row

MARGIN = 3
# Each side of zero keeps this share of the bar, so that its label fits on that side.
LEAST_SIDE = 0.25


class Scale:
    """A mapping from differences in score to percentages of a bar's width.

    One wild interval runs off the end, so that it does not squeeze the rest.
    """

    def __init__(self, estimates: Sequence[Estimate | Crowd]) -> None:
        points, ends, widths = [0.0], [0.0], []
        for estimate in estimates:
            if interval := estimate.get("interval"):
                low, high = interval
                points.append(number(estimate["difference"]))
                ends += [low, high]
                widths.append(high - low)
        reach = median_high(widths) if widths else 0
        low, high = max(min(ends), min(points) - reach), min(max(ends), max(points) + reach)
        least_ratio = LEAST_SIDE / (1 - LEAST_SIDE)
        self.low, self.high = min(low, -high * least_ratio), max(high, -low * least_ratio)

    def at(self, difference: float) -> float:
        share = (difference - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(MARGIN + (100 - 2 * MARGIN) * min(max(share, -0.03), 1.03), 1)

    def bar(self, estimate: Estimate | Crowd) -> Json | None:
        interval = estimate.get("interval")
        if not interval:
            return None
        low, high = map(self.at, interval)
        return {"low": low, "high": high, "point": self.at(number(estimate["difference"])), "zero": self.at(0)}


def table(
    board: NamedStandings, entries: Sequence[NamedEntry], earlier_ranks: Mapping[str, int | None] | None = None
) -> Json:
    """Lay out some of the board's entries as the rows of its table."""
    scale = Scale([*entries, board["crowd"]])
    rows = [{**entry, "bar": scale.bar(entry), "moved": _movement(entry, earlier_ranks)} for entry in entries]
    figures = reference_figures(board)
    return {
        **place_baseline(rows, entries, board["entries"], board["baseline"]),
        "crowd": {**board["crowd"], "bar": scale.bar(board["crowd"])},
        "zero": scale.at(0),
        # Until someone is ruled out, a star for everyone would read as praise.
        "has_stars": any(entry["rank"] and not entry["contender"] for entry in board["entries"]),
        "has_distance": "distance" in figures,
        "has_growth": "growth" in figures,
        # Forecasts with both of a hub's intervals get the columns that hubs publish.
        "is_like_a_hub": any(
            entry.get("in_50_range") is not None and entry["in_90_range"] is not None for entry in board["entries"]
        ),
        "has_blend": "blend" in figures,
    }


def place_baseline(rows: list[Json], shown: Sequence[Row], everyone: Sequence[Row], baseline: Baseline) -> Json:
    """Split the shown rows at the baseline, which gets a row only if its place is among them."""
    place = sum(_is_ahead_of_baseline(each, baseline) for each in everyone)
    ahead = sum(_is_ahead_of_baseline(each, baseline) for each in shown)
    # It is drawn under the last one ahead of it or, where there is none, over the first.
    neighbours = everyone[max(place - 1, 0) :][:1]
    return {
        "above": rows[:ahead],
        "below": rows[ahead:],
        "has_baseline_row": 0 < ahead < len(shown) or any(each in shown for each in neighbours),
        "ahead_of_baseline": place,
    }


def reference_figures(board: NamedStandings) -> list[str]:
    """Name the figures against the reference that this board's entries have."""
    return [name for name in ReferenceFigures.__annotations__ if any(name in entry for entry in board["entries"][:1])]


def _is_ahead_of_baseline(row: Row, baseline: Baseline) -> bool:
    score, to_beat = (round(number(each), TIE_DECIMALS) for each in (row["score"], baseline["score"]))
    return bool(row["rank"]) and score <= to_beat


def _movement(entry: NamedEntry, earlier_ranks: Mapping[str, int | None] | None) -> int | str:
    if earlier_ranks is None or entry["rank"] is None:
        return 0
    earlier = earlier_ranks.get(str(entry["entrant"]))
    return earlier - entry["rank"] if earlier else "new"
