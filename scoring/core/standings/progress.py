"""The leaders' scores over the season: their mean loss so far, as the outcomes came in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from markets.domain.times import from_microseconds, iso
from scoring.core.figures import Figure, figure
from scoring.core.inputs import NO_OPENING, Bools, Floats, Question
from scoring.core.outputs import Progress, Standings
from scoring.core.per_question.results import Results
from scoring.core.standings.adjusted import ActivePeriods
from scoring.core.standings.grid import Grid

LEADERS, POINTS = 5, 80


def season_progress(standings: Standings, questions: Sequence[Question], results: Results) -> Progress | None:
    """Return the leaders' running mean losses, or None if there is too little to draw.

    Each line ends at the leader's score or, on an adjusted board, at their mean before it is
    adjusted.
    """
    leaders = [entry["entrant"] for entry in standings["entries"] if entry["rank"]][:LEADERS]
    if not leaders or standings["questions"]["scored"] < 2:
        return None
    left_out = {item["question"] for item in standings["questions"]["excluded"]}
    scored = np.array([question.key not in left_out for question in questions])
    reference = standings["rules"]["reference"]
    shown = leaders if reference is None else [*leaders, reference]
    drawn = results.cells.compress(np.isin(results.cells["entrant"], shown))
    grid = Grid(replace(results, cells=drawn), scored)
    active = ActivePeriods.on(grid) if standings["rules"]["missing"] == "adjusted" else None

    times = np.array([NO_OPENING if each.outcome_at is None else each.outcome_at for each in questions])
    in_order = np.flatnonzero(scored)[np.argsort(times[scored], kind="stable")]
    counts = np.unique(np.linspace(1, len(in_order), POINTS).round().astype(int))

    def running_means(row: int | None, counted: Bools) -> list[Figure]:
        loss: Floats = grid.baseline.copy()
        loss[grid.question[grid.row == row]] = grid.loss[grid.row == row]
        weight = (grid.weight * counted)[in_order]
        with np.errstate(invalid="ignore"):
            means = np.where(weight > 0, weight * loss[in_order], 0).cumsum() / weight.cumsum()
        return list(map(figure, means[counts - 1].tolist()))

    rows = np.searchsorted(grid.ids, leaders).tolist()
    return {
        "counts": counts.tolist(),
        "times": [
            None if time == NO_OPENING else iso(from_microseconds(time))
            for time in times[in_order][counts - 1].tolist()
        ],
        "baseline": running_means(grid.row_of(reference), scored),
        "entrants": leaders,
        "scores": [running_means(row, active.questions_of(row) if active else scored) for row in rows],
    }
