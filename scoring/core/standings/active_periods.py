"""On an `adjusted` board, the questions that opened from an entrant's first answer to their last."""

from dataclasses import dataclass

import numpy as np

from scoring.core.inputs import NEVER, NO_OPENING, Bools, Floats, Ints
from scoring.core.standings.grid import Grid, sum_by


@dataclass(frozen=True)
class ActivePeriods:
    """Each entrant's active period: the questions that opened from their first answer to their last.

    `opening` numbers each scored question's opening time, and means nothing for the rest. An
    entrant is active from the opening `first` up to, not including, `end`.
    """

    opening: Ints
    first: Ints
    end: Ints

    @classmethod
    def on(cls, grid: Grid, whole: Grid | None = None) -> "ActivePeriods":
        """Find the active period of each row of the grid.

        Where the grid is a slice of a `whole` board, answers outside the slice set the periods too.
        """
        whole = whole or grid
        times, opening = np.unique(grid.opens_at[grid.scored]), np.zeros(len(grid.scored), dtype=np.int64)
        opening[grid.scored] = np.searchsorted(times, grid.opens_at[grid.scored])
        earliest, latest = np.full(len(whole.ids), NEVER), np.full(len(whole.ids), NO_OPENING)
        np.minimum.at(earliest, whole.row, whole.opens_at[whole.question])
        np.maximum.at(latest, whole.row, whole.opens_at[whole.question])
        rows = np.searchsorted(whole.ids, grid.ids)
        return cls(opening, np.searchsorted(times, earliest[rows]), np.searchsorted(times, latest[rows], side="right"))

    def questions_of(self, row: int) -> Bools:
        return (self.first[row] <= self.opening) & (self.opening < self.end[row])

    def cohorts(self, chosen: Bools) -> tuple[Ints, Ints, Ints]:
        """Group the entrants into cohorts that share a period, and list what each cohort sees.

        Returns each entrant's cohort, and then two arrays of (cohort, chosen question) pairs.
        """
        size = len(self.opening) + 1
        periods, cohort_of = np.unique(self.first * size + self.end, return_inverse=True)
        in_order = np.flatnonzero(chosen)[np.argsort(self.opening[chosen], kind="stable")]
        starts, ends = np.searchsorted(self.opening[in_order], np.divmod(periods, size))
        seen = [in_order[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        return cohort_of, np.repeat(np.arange(len(periods)), ends - starts), np.concatenate([in_order[:0], *seen])

    def total(self, per_question: np.ndarray) -> Floats:
        """Sum `per_question` over each entrant's period.

        It must be 0 on the questions that are not scored.
        """
        return self.sum_over_period(sum_by(self.opening, per_question, len(self.opening)))

    def coverage(self, grid: Grid) -> Floats:
        """Return sum(w * the share of time covered) / sum(w), over each entrant's period.

        Without gaps it is exactly 1.
        """
        covers_all = grid.total(grid.cells["coverage"] == 1) == self.total(grid.scored)
        return np.where(covers_all, 1, grid.coverage / self.total(grid.weight))

    def sum_over_period(self, per_opening: Floats) -> Floats:
        """Return each entrant's sum over the openings in their period."""
        running = np.concatenate([[0], per_opening.cumsum()])
        return running[self.end] - running[self.first]

    def sum_over_active(self, per_entrant: np.ndarray) -> Floats:
        """Return each opening's sum over the entrants who are active at it."""
        size = len(self.opening) + 1
        joining, leaving = sum_by(self.first, per_entrant, size), sum_by(self.end, per_entrant, size)
        return (joining - leaving).cumsum()[:-1]
