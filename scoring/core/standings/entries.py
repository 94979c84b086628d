"""The figures that describe each entrant, apart from rank and uncertainty."""

import numpy as np

from scoring.core.figures import figure, skill
from scoring.core.inputs import Bools, Floats, Records
from scoring.core.outputs import Entry, RangeFigures
from scoring.core.per_question.results import HUB_LEVELS
from scoring.core.standings.grid import Grid

MOST_ENTRANTS_FOR_RELATIVE_SKILL = 500
QUESTIONS_PER_STEP = 4096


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

    def share_inside(name: str) -> list:
        is_asked = ~np.isnan(ranges[name])
        inside = zip(totals(np.where(is_asked, ranges[name], 0)), totals(is_asked.astype(float)), strict=True)
        return [hit / asked if asked else None for hit, asked in inside]

    in_50, in_90 = map(share_inside, HUB_LEVELS)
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
            "in_50_range": in_50[row],
            "in_90_range": in_90[row],
            "spread": spread[row],
            "overprediction": over[row],
            "underprediction": under[row],
        }
        for row, count in enumerate(counts)
    ]


def relative_skills(grid: Grid, competing: Bools) -> Floats:
    """Return each row's relative skill, as the forecast hubs define it (Cramer and others, 2022), or NaN.

        ratio(i, j) = i's mean loss / j's mean loss, on the questions that both answered
        theta(i)    = the geometric mean of ratio(i, j), over every j that overlaps with i, and i itself
        relative(i) = theta(i) / theta(baseline)

    It ranks nobody, since it lets an entrant choose their questions.

    Those who do not compete get a figure, but change nobody else's.
    """
    if competing.sum() > MOST_ENTRANTS_FOR_RELATIVE_SKILL or grid.baseline_score == 0:
        return np.full(len(grid.ids), np.nan)
    # Both means of a pair have the same total weight, so the ratio of their sums will do.
    sums = _shared_sums(grid)
    is_rival = np.append(competing, True) | np.eye(len(sums), dtype=bool)
    # A pair in which either lost nothing has no ratio that a geometric mean can use.
    is_paired = is_rival & (sums > 0) & (sums.T > 0)
    log_sums = np.log(np.where(is_paired | is_paired.T, sums, 1))
    log_ratios = np.where(is_paired, log_sums - log_sums.T, 0)
    with np.errstate(invalid="ignore"):
        log_theta = log_ratios.sum(axis=1) / is_paired.sum(axis=1)
    relative = np.exp(log_theta[:-1] - log_theta[-1])
    is_perfect = (sums[:-1, -1] == 0) & (sums[-1, :-1] > 0)
    return np.where(is_perfect, 0, relative)


def _shared_sums(grid: Grid) -> Floats:
    """Return a matrix whose [i, j] is i's weighted loss on the questions that j answered too.

    The baseline comes last.
    """
    size = len(grid.ids) + 1
    sums = np.zeros((size, size))
    for start in range(0, len(grid.weight), QUESTIONS_PER_STEP):
        step = slice(start, start + QUESTIONS_PER_STEP)
        cells = slice(*np.searchsorted(grid.question, [step.start, step.stop]))
        weight = grid.weight[step]
        loss, answered = np.zeros((2, size, len(weight)))
        places = grid.row[cells], grid.question[cells] - start
        loss[places], answered[places] = grid.loss[cells], 1
        loss[-1], answered[-1] = grid.baseline[step], 1
        sums += (loss * weight) @ answered.T
    return sums
