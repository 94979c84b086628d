"""The figures that describe each entrant, apart from rank and uncertainty."""

import numpy as np

from scoring.core.figures import figure, skill
from scoring.core.inputs import Floats, Records
from scoring.core.outputs import Entry, RangeFigures
from scoring.core.standings.grid import Grid


def describe_entrants(
    grid: Grid, scores: Floats, baseline: float, comparable: bool, ranges: list[RangeFigures] | None
) -> list[Entry]:
    """Return one entry per row of the grid.

    Unless losses are `comparable`, their means are null.
    """
    own_scores = grid.weighted_total(grid.cells["own"]) / grid.coverage
    if not comparable:
        scores = own_scores = np.full(len(grid.ids), np.nan)
    answered, clipped = grid.total(), grid.total(grid.cells["clipped"])
    was_compared = grid.total(grid.cells["compared"]) > 0
    peer = np.where(was_compared, grid.weighted_total(grid.cells["peer"]), np.nan)
    return [
        {
            "entrant": entrant,
            "rank": None,
            "score": figure(scores[row]),
            "skill": skill(float(scores[row]), baseline),
            "own_score": figure(own_scores[row]),
            "coverage": float(grid.coverage[row]),
            "answered": int(answered[row]),
            "clipped": int(clipped[row]),
            "peer": figure(peer[row]),
            "difference": None,
            "interval": None,
            "verdict": None,
            "rank_range": None,
            "contender": False,
            **(ranges[row] if ranges else RangeFigures()),
            "unranked": None,
        }
        for row, entrant in enumerate(grid.ids.tolist())
    ]


def describe_ranges(grid: Grid, ranges: Records, comparable: bool) -> list[RangeFigures]:
    """Return each row's hit rate, mean width and parts of the loss, on a numeric board.

    Each question that asks for the board's interval counts once, so that the hit rate reads as k of
    n.
    """
    ranges = ranges.compress(grid.scored[ranges["question"]])
    row_of_range = np.searchsorted(grid.ids, ranges["entrant"])

    def totals(per_range: Floats | None = None) -> list:
        return np.bincount(row_of_range, per_range, len(grid.ids)).tolist()

    def own_means(part: str) -> list:
        means = np.array(totals(grid.weight[ranges["question"]] * ranges[part])) / grid.coverage
        return means.tolist() if comparable else [None] * len(means)

    spread, over, under = map(own_means, ("spread", "overprediction", "underprediction"))
    counts, hits = map(int, totals(ranges["has_interval"])), totals(ranges["hit"])
    widths, interval_scores = totals(ranges["width"]), totals(ranges["interval_score"])
    return [
        {
            "hits": hits[row],
            "ranges": count,
            "hit_rate": hits[row] / count if count else None,
            "mean_width": widths[row] / count if count and comparable else None,
            "interval_score": interval_scores[row] / count if count and comparable else None,
            "spread": spread[row],
            "overprediction": over[row],
            "underprediction": under[row],
        }
        for row, count in enumerate(counts)
    ]
