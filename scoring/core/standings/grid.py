"""The table of a board's entrants by its scored questions.

It is sparse, so its cost follows the number of answers.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from scoring.core.arrays import magnitude_bands
from scoring.core.inputs import Bools, Floats, Ints, Question
from scoring.core.per_question.results import Results


def sum_by(index: Ints, values: np.ndarray, size: int = 0) -> Floats:
    return np.asarray(np.bincount(index, values, size), dtype=float)


def numbered(ids: Ints) -> tuple[Ints, Ints]:
    """Return the distinct ids in order, and each item's position among them.

    This is np.unique, but with no sort where the ids lie close together.
    """
    if not len(ids) or np.ptp(ids) > 4 * len(ids):
        return np.unique(ids, return_inverse=True)
    lowest = ids.min()
    offsets = ids - lowest
    present = np.bincount(offsets) > 0
    return np.flatnonzero(present) + lowest, (present.cumsum() - 1)[offsets]


def group_numbers(questions: Sequence[Question]) -> Ints:
    """Number each question's group. A question without a group is a group of its own."""
    numbers: dict[str | int, int] = {}
    return np.array(
        [numbers.setdefault(question.group or position, len(numbers)) for position, question in enumerate(questions)],
        dtype=np.int64,
    )


class Grid:
    """Entrants by questions, holding only the cells that were answered.

    `ids` has one item per entrant. `weight`, which sums to 1, and `baseline`, its loss, have one per question.
    `cells`, `question` and `row` have one per cell, and `ids[row]` is that cell's entrant. Given the `ids` of a
    grid that has all of these entrants, the two share their rows.
    """

    def __init__(self, results: Results, scored: Bools, ids: Ints | None = None) -> None:
        self.scored = scored
        self.opens_at = results.summaries["opens_at"]
        weight = np.where(scored, results.summaries["weight"], 0)
        self.weight: Floats = weight / weight.sum() if scored.any() else weight
        self.baseline: Floats = np.where(scored, results.summaries["baseline"], 0)
        wanted = scored[results.cells["question"]]
        self.cells = results.cells if wanted.all() else results.cells.compress(wanted)
        self.question: Ints = self.cells["question"].astype(np.int64)
        entrants = self.cells["entrant"]
        self.ids, self.row = numbered(entrants) if ids is None else (ids, np.searchsorted(ids, entrants))

    def row_of(self, entrant: int | None) -> int | None:
        rows = np.flatnonzero(self.ids == entrant)
        return int(rows[0]) if len(rows) else None

    def total(self, per_cell: np.ndarray | None = None) -> np.ndarray:
        """Return each entrant's sum over their cells or, given nothing to sum, their number of cells."""
        return np.bincount(self.row, per_cell, minlength=len(self.ids))

    def weighted_total(self, per_cell: np.ndarray) -> Floats:
        return sum_by(self.row, self.weight[self.question] * per_cell, len(self.ids))

    def is_infinite_on(self, chosen: Bools) -> Bools:
        """Mark the entrants with an infinite loss on the chosen questions.

        It may be their own, or the baseline's where that stands in.
        """
        baseline_is_infinite = chosen & np.isinf(self.baseline)
        stands_in = self.total(baseline_is_infinite[self.question]) < baseline_is_infinite.sum()
        return stands_in | (self.total(chosen[self.question] & np.isinf(self.loss)) > 0)

    @cached_property
    def loss(self) -> Floats:
        """Each cell's loss, with the baseline standing in for the time not covered."""
        gap = 1 - self.cells["coverage"]
        return self.cells["own"] + gap * np.where(gap > 0, self.baseline[self.question], 0)

    @cached_property
    def excess(self) -> Floats:
        """Each cell's loss less the baseline's. It is zero wherever there is no cell."""
        with np.errstate(invalid="ignore"):
            return self.cells["own"] - self.cells["coverage"] * self.baseline[self.question]

    @cached_property
    def coverage(self) -> Floats:
        """Each entrant's sum(w * the share of time covered).

        Full coverage is exactly 1, however the weights round.
        """
        covers_all = self.total(self.cells["coverage"] == 1) == self.scored.sum()
        return np.where(covers_all, 1, self.weighted_total(self.cells["coverage"]))

    @cached_property
    def baseline_score(self) -> float:
        return float((self.weight * self.baseline).sum())

    @cached_property
    def score(self) -> Floats:
        """Each entrant's sum(w * loss), with the baseline's loss on the questions that they skipped."""
        # An infinite or missing baseline cannot be subtracted, so those questions are counted instead.
        finite = np.isfinite(self.baseline)
        baseline = np.where(finite, self.baseline, 0)
        skipped = np.zeros(len(self.ids))
        for in_band in magnitude_bands(baseline):
            skipped += self._skipped_loss(baseline, in_band & self.scored)
        skipped[self.total(~finite[self.question]) < (~finite).sum()] = self.baseline_score
        return self.weighted_total(self.loss) + skipped

    def _skipped_loss(self, baseline: Floats, among: Bools) -> Floats:
        """Return the baseline's weighted loss on those of these questions that each entrant skipped."""
        weighted = self.weight * baseline * among
        skipped = weighted.sum() - self.total(weighted[self.question])
        answered_all = self.total(among[self.question]) == among.sum()
        return np.where(answered_all, 0, np.maximum(skipped, 0))
