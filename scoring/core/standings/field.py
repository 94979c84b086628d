"""Everyone's results at once, for the figures that one entrant's forecasts do not settle."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from markets.domain.log import Log
from scoring.core.figures import Figure, figure, skill
from scoring.core.inputs import Bools, Question, Roles
from scoring.core.outputs import SliceScore
from scoring.core.per_question.results import Results
from scoring.core.rules import Rules
from scoring.core.standings.board import fit_scores
from scoring.core.standings.grid import Grid
from scoring.core.standings.ledger import Ledger


class FieldResults(NamedTuple):
    """The results of every entrant, and of the crowd, on questions that a board scored."""

    questions: Sequence[Question]
    results: Results
    rules: Rules
    roles: Roles

    def ledger(self, tags: Sequence[str] = ()) -> Ledger:
        """Return a ledger that has everyone's account, but no forecasts."""
        no_forecasts = Log.end_to_end(*np.zeros((5, 0)))
        return Ledger(self.questions, no_forecasts, self.rules, self.roles.reference, False, tags, self.results)


class FittedSlice(NamedTuple):
    baseline_score: Figure
    by_entrant: dict[int, SliceScore]


def fit_slices(field: FieldResults, tags: Sequence[str]) -> list[FittedSlice]:
    """Return, for each tag, the scores on the board's slice for that tag."""
    whole = Grid(field.results, field.results.is_scored)
    folded = [{tag.casefold() for tag in question.tags} for question in field.questions]
    return [_fit_slice(field, whole, tag, np.array([tag.casefold() in own for own in folded])) for tag in tags]


def _fit_slice(field: FieldResults, whole: Grid, tag: str, within: Bools) -> FittedSlice:
    grid = Grid(field.results, whole.scored & within)
    fitted, count = fit_scores(field.questions, grid, whole, field.rules, field.roles), int(grid.scored.sum())
    scores = fitted.scores if fitted.comparable else np.full(len(grid.ids), np.nan)
    columns = (grid.ids, grid.total(), grid.coverage, scores)
    by_entrant: dict[int, SliceScore] = {
        entrant: {
            "name": tag,
            "count": count,
            "answered": answered,
            "coverage": coverage,
            "score": figure(score),
            "baseline_score": figure(fitted.baseline),
            "skill": skill(score, fitted.baseline),
        }
        for entrant, answered, coverage, score in zip(*(each.tolist() for each in columns), strict=True)
    }
    return FittedSlice(figure(fitted.baseline), by_entrant)
