"""A simulated tournament's claims after every resolution.

Building each of those boards would take days. So this scores the questions once, and gives the product's own tests the
sums at every look in one array. tests/scoring/core/test_error_rates.py checks that it agrees with the boards.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scoring.core.claims.evidence import Evidence, sides_in_field, sides_in_pairs
from scoring.core.claims.moments import FEWEST_GROUPS, Groups, Moments
from scoring.core.claims.season import Basis, Season
from scoring.core.standings.grid import Grid, group_numbers


@dataclass(frozen=True)
class Replay:
    """A simulated tournament, looked at after each resolution.

    Results are arrays of looks by entrants. `looks` are the numbers of questions resolved at each.
    """

    questions: list
    numeric: bool
    weight: np.ndarray
    # Questions by entrants.
    actual: np.ndarray
    counterfactual: np.ndarray
    answered: np.ndarray
    looks: np.ndarray
    method: str = "running"

    @classmethod
    def of(cls, draw, rules):
        """Replay a draw as a running tournament that is read after every resolution."""
        results = draw.results(rules)
        return cls.of_grid(draw.questions, Grid(results, results.is_scored), len(draw.stated), rules.numeric)

    @classmethod
    def of_grid(cls, questions, grid, entrants, numeric=False):
        actual, counterfactual, answered = np.zeros((3, len(questions), entrants))
        cell = grid.question, grid.ids[grid.row]
        actual[cell] = grid.excess * grid.weight[grid.question]
        counterfactual[cell] = grid.cells["counterfactual"] * grid.weight[grid.question]
        answered[cell] = 1
        return cls(questions, numeric, grid.weight, actual, counterfactual, answered, np.arange(len(questions)) + 1)

    def read_at(self, looks, method):
        return replace(self, looks=np.array(looks), method=method)

    @cached_property
    def resolved(self):
        """Which questions are resolved at each look, as an array of looks by questions."""
        turn = np.argsort(np.argsort([question.known_at or 0 for question in self.questions], kind="stable"))
        return turn < self.looks[:, None]

    def verdicts(self):
        """Return each entrant's verdict at each look: -1 for `better`, +1 for `worse`."""
        evidence = self._evidence(self.actual, self.counterfactual, self._answered_groups)
        return sides_in_field(evidence, self.method)

    def head_to_head(self):
        """Compare the first two entrants at each look. It counts every question, so suits full coverage."""
        return self._against(0, [1])[:, 0]

    def real_leaders(self):
        """Return the leader at each look if the lead is real, or else -1.

        A board also wants their rank range to be 1.
        """
        order = np.argpartition(self.resolved @ self.actual, 1, axis=1)
        leaders, found = order[:, 0], np.full(len(order), -1)
        for leader in np.unique(leaders[self.looks >= FEWEST_GROUPS]):
            is_real = (leaders == leader) & (self._answered_groups[:, leader] >= FEWEST_GROUPS)
            # Most leaders fail against a runner-up, which saves testing them against everyone.
            for rivals in (np.unique(order[leaders == leader, 1]), np.delete(np.arange(order.shape[1]), leader)):
                if is_real.any():
                    is_real &= (self._against(leader, rivals) == +1).all(axis=1)
            found[is_real] = leader
        return found

    def _against(self, opponent, rows):
        actual, counterfactual = (each[:, rows] - each[:, [opponent]] for each in (self.actual, self.counterfactual))
        answered = np.maximum(self._answered_groups[:, rows], self._answered_groups[:, [opponent]])
        return sides_in_pairs(self._evidence(actual, counterfactual, answered), self.method)

    def _evidence(self, actual, counterfactual, answered):
        groups = Groups(*map(self._group_so_far, (actual, counterfactual, self.weight[:, None])))
        return Evidence.of(Moments(lambda term: self._latest_of_group @ term(groups), answered, self.numeric))

    @cached_property
    def _answered_groups(self):
        return self._latest_of_group @ (self._group_so_far(self.answered) > 0)

    @cached_property
    def _group(self):
        return group_numbers(self.questions)

    def _group_so_far(self, per_question):
        """Add to each question's row those of the earlier ones in its group, which resolve in order."""
        sums = per_question.copy()
        for position in np.flatnonzero(np.diff(self._group) == 0):
            sums[position + 1] += sums[position]
        return sums

    @cached_property
    def _latest_of_group(self):
        """Mark the last question of each group that the claims rest on, as looks by questions."""
        counted = self.resolved
        if any(question.due_at for question in self.questions):
            counted = np.array([self._basis(resolved).counted for resolved in self.resolved])
        is_superseded = np.zeros_like(counted)
        is_superseded[:, :-1] = counted[:, 1:] & (np.diff(self._group) == 0)
        return (counted & ~is_superseded).astype(float)

    def _basis(self, resolved):
        now = max(self.questions[position].known_at for position in np.flatnonzero(resolved))
        return Basis.of(self.questions, resolved, ~resolved, Season(now, self.method == "finished", self.method))
