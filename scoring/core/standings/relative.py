"""The forecast hubs' relative skill (Cramer and others, 2022), which compares each pair where both answered.

    ratio(i, j) = i's mean loss / j's mean loss, on the questions that both answered
    theta(i)    = the geometric mean of ratio(i, j), over every j that overlaps with i, and i itself
    relative(i) = theta(i) / theta(baseline)

It ranks nobody, since it lets an entrant choose their questions.
"""

import numpy as np

from scoring.core.inputs import Bools, Floats
from scoring.core.standings.grid import Grid

MOST_ENTRANTS = 500
QUESTIONS_PER_STEP = 4096


def relative_skills(grid: Grid, competing: Bools) -> Floats:
    """Return each row's relative skill, or NaN.

    Those who do not compete get a figure, but change nobody else's.
    """
    if competing.sum() > MOST_ENTRANTS or grid.baseline_score == 0:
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
