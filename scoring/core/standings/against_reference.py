"""Entrants beside the reference: the time on which they are compared, distance and growth.

The two figures describe, and rank nobody.
"""

import math

import numpy as np

from scoring.core.figures import Figure, figure, number
from scoring.core.inputs import Floats, Records
from scoring.core.per_question.reference import on_reference_time
from scoring.core.per_question.results import Results
from scoring.core.standings.grid import Grid, sum_by

BASES = {"e": math.e, "2": 2.0}


def covered_by_reference(grid: Grid, results: Results, reference: int | None) -> Grid:
    """Return the grid on only the questions and time that the reference covered.

    That is the same object if the reference has no gaps.
    """
    row = grid.row_of(reference)
    if reference is None or (row is not None and grid.coverage[row] == 1):
        return grid
    retimed = on_reference_time(results, reference)
    return Grid(retimed, grid.scored & (retimed.summaries["weight"] > 0), grid.ids)


def distances(grid: Grid, gaps: Records) -> Floats:
    """Return each row's mean gap to the reference over what both covered, or NaN if that is nothing.

    The distance is sum(w * the integral of the gap) / sum(w * the share of time that both covered)
    """
    gaps = gaps.compress(grid.scored[gaps["question"]])
    row, weight = np.searchsorted(grid.ids, gaps["entrant"]), grid.weight[gaps["question"]]
    gap, shared = (sum_by(row, weight * gaps[name], len(grid.ids)) for name in ("gap", "shared"))
    return np.divide(gap, shared, out=np.full(len(gap), np.nan), where=shared > 0)


def growth(difference: Figure, log_base: str) -> Figure:
    """Return a Kelly (1956) bettor's typical return per question at the reference's prices.

    It is before fees and spreads.

    Staking the share p_k of one's wealth on each outcome k, at the price r_k, multiplies it by p / r of the outcome
    that happens. The difference in log loss is the mean of -log(p / r), so the geometric mean return is

        growth = base^(-difference) - 1
    """
    with np.errstate(over="ignore"):
        return figure(np.expm1(-number(difference) * math.log(BASES[log_base])) + 0.0)
