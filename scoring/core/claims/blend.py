"""Whether an entrant adds to the reference: would a blend of the two have beaten the reference alone?

With p the entrant's forecast, m the reference's, d = p - m and y the outcome, the Brier score of the blend m + k d is

    (m + k d - y)^2 = (m - y)^2 - 2 k d (y - m) + k^2 d^2

so the best share of p is

    k = sum(w d (y - m)) / sum(w d^2)

over the questions and time that both covered. Beating the reference means k > 1/2, and adding to it means k > 0. This
is the test of forecast encompassing (Chong and Hendry, 1986).
"""

from dataclasses import replace

import numpy as np

from scoring.core.claims.evidence import Evidence, sides_in_field
from scoring.core.claims.moments import NEGLIGIBLE
from scoring.core.claims.observations import Observations
from scoring.core.claims.season import Basis
from scoring.core.inputs import Floats, Ints, Records
from scoring.core.outputs import Blend, BlendVerdict
from scoring.core.per_question.results import CELL, SUMMARY, Results, records
from scoring.core.standings.adjusted import ActivePeriods
from scoring.core.standings.grid import Grid


def judge_blends(
    results: Results, grid: Grid, covered: Grid, group_of: Ints, active: ActivePeriods | None, basis: Basis | None
) -> list[Blend]:
    """Return each row's share in its best blend with the reference, and whether it is proven to add.

    `covered` is the grid on the reference's time. An exploration has no `basis`, and so no verdicts.
    """
    gaps, remainders = _scored_gaps(results, covered), remainder_grid(results, grid, covered)
    weight = grid.weight[remainders.question]
    gain, squared = (remainders.total(weight * gaps[name]) for name in ("gain", "squared"))
    shares = np.divide(gain, squared, out=np.full(len(grid.ids), np.nan), where=squared > NEGLIGIBLE**2)
    verdicts = _verdicts(shares, remainders, group_of, active, basis) if basis else [None] * len(shares)
    return [
        {"weight": None if np.isnan(share) else share, "verdict": verdict}
        for share, verdict in zip(shares.tolist(), verdicts, strict=True)
    ]


def remainder_grid(results: Results, grid: Grid, covered: Grid) -> Grid:
    """Return a grid of the differences in loss from the reference, less the squared distance from it.

        (p - y)^2 - (m - y)^2 - d^2 = -2 d (y - m)

    If the reference is the true chance, that has mean 0 whatever the entrant says. So the tests for a difference in
    loss apply to it unchanged.
    """
    gaps = _scored_gaps(results, covered)
    # The gaps are integrals over a question's whole time, and the covered grid weighs only the reference's part of it.
    to_covered_time = grid.weight[gaps["question"]] / covered.weight[gaps["question"]]
    cells = records(
        CELL,
        question=gaps["question"],
        entrant=gaps["entrant"],
        own=-2 * gaps["gain"] * to_covered_time,
        counterfactual=-2 * gaps["counterfactual_gain"] * to_covered_time,
    )
    summaries = records(SUMMARY, weight=covered.weight)
    return Grid(replace(results, summaries=summaries, cells=cells), covered.scored, grid.ids)


def _scored_gaps(results: Results, covered: Grid) -> Records:
    is_scored = covered.scored[results.gaps["question"]]
    return results.gaps if is_scored.all() else results.gaps.compress(is_scored)


def _verdicts(
    shares: Floats, remainders: Grid, group_of: Ints, active: ActivePeriods | None, basis: Basis
) -> list[BlendVerdict | None]:
    observations = Observations(remainders, group_of, basis.counted & remainders.scored, active, numeric=False)
    evidence = Evidence.of(observations.against(None))
    # The share rests on all scored questions, and the claim on those that count so far. They must agree.
    adds = (sides_in_field(evidence, basis.season.method) == -1) & (shares > 0)
    is_too_few = ~evidence.has_enough & ~np.isnan(shares)
    return np.select([adds, is_too_few], ["adds", "too_few"], "unclear").tolist()
