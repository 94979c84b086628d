"""A board's teams. They have scores and ranks, and make no claims.

With M(q) the members who count on question q, and the board's own weights w, which sum to 1:

    team loss(q) = the mean over M(q) of each member's loss, the baseline standing in for their gaps
    score = sum(w(q) * team loss(q))

It averages losses and not forecasts, so each member still does best by honesty, and size buys nothing on average.
Where M(q) is empty the baseline stands in for the team, so that all teams are scored on the same questions.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from markets.domain.teams import Membership
from markets.domain.times import iso, to_microseconds
from scoring.core.figures import figure, skill
from scoring.core.inputs import NEVER, NO_OPENING, Floats, Ints, Question, Roles
from scoring.core.outputs import Team, TeamMate, TeamStandings
from scoring.core.per_question.results import Results
from scoring.core.rules import Rules
from scoring.core.standings.board import COVERAGE_TOLERANCE, rank_scores, select_questions, shares_a_scale
from scoring.core.standings.grid import Grid, sum_by


def team_standings(
    questions: Sequence[Question], results: Results, rules: Rules, roles: Roles, members: Mapping[int, Membership]
) -> TeamStandings | None:
    """Score and rank the teams, or return None if there are none. `members` is keyed by entrant."""
    if not members:
        return None
    grid, _ = select_questions(results, rules, roles)
    scored = [questions[position] for position in np.flatnonzero(grid.scored).tolist()]
    has_baseline = bool(scored) and shares_a_scale(scored) and not math.isnan(grid.baseline_score)
    reference = grid.row_of(roles.reference)
    baseline = grid.baseline_score if reference is None else float(grid.score[reference])
    by_team: dict[str, dict[int, Membership]] = defaultdict(dict)
    for entrant, membership in sorted(members.items()):
        by_team[membership.team][entrant] = membership

    scorer, teams, scores = TeamScorer(grid), list[Team](), []
    for name, own_members in by_team.items():
        score, coverage = scorer.score_and_coverage(own_members)
        scores.append(score if has_baseline else math.nan)
        teams.append(
            {
                "team": name,
                "rank": None,
                "unranked": _why_unranked(coverage, has_baseline, rules),
                "score": figure(scores[-1]),
                "skill": skill(scores[-1], baseline),
                "coverage": coverage,
                "members": [scorer.describe(*member) for member in own_members.items()],
            }
        )
    ranks = rank_scores(np.array(scores), np.array([not team["unranked"] for team in teams]))
    for team, rank in zip(teams, ranks.tolist(), strict=True):
        team["rank"] = rank or None
    teams.sort(key=lambda team: (team["rank"] or math.inf, team["team"].casefold(), team["team"]))
    return {"baseline": {"score": figure(baseline if has_baseline else math.nan)}, "teams": teams}


class TeamScorer:
    """A scorer of teams on one grid.

    Each team costs one pass over the questions, and one over its own members' cells.
    """

    def __init__(self, grid: Grid) -> None:
        self._grid, self._openings = grid, np.sort(grid.opens_at[grid.scored])
        in_order = np.argsort(grid.row, kind="stable")
        cells_by_row = np.split(in_order, grid.total().cumsum()[:-1])
        self._cells_of: dict[int, Ints] = dict(zip(grid.ids.tolist(), cells_by_row, strict=False))

    def score_and_coverage(self, members: Mapping[int, Membership]) -> tuple[float, float]:
        grid = self._grid
        starts, ends = np.sort(np.array([_membership_period(each) for each in members.values()]), axis=0).T
        # Those who had joined before a question opened, less those who had left by then.
        size = np.searchsorted(starts, grid.opens_at) - np.searchsorted(ends, grid.opens_at)
        # A team with nobody on a question counts as one member who skipped it.
        size = np.maximum(size, 1)
        cells = np.concatenate([self._counted_cells(*member) for member in members.items()])
        skipping = size - self._per_question(cells, np.ones(len(cells)))
        # The baseline's loss can be infinite, which must not reach a team that skipped nothing.
        stand_ins = skipping * np.where(skipping > 0, grid.baseline, 0)
        loss = (self._per_question(cells, grid.loss[cells]) + stand_ins) / size
        coverage = self._per_question(cells, grid.cells["coverage"][cells]) / size
        covers_all = len(cells) > 0 and (coverage[grid.scored] == 1).all()
        return float((grid.weight * loss).sum()), 1.0 if covers_all else float((grid.weight * coverage).sum())

    def describe(self, entrant: int, membership: Membership) -> TeamMate:
        first, end = np.searchsorted(self._openings, _membership_period(membership), side="right").tolist()
        return {
            "entrant": entrant,
            "counted": end - first,
            "counts_from": iso(membership.counts_from) if membership.counts_from else None,
            "counts_until": iso(membership.counts_until) if membership.counts_until else None,
        }

    def _counted_cells(self, entrant: int, membership: Membership) -> Ints:
        cells = self._cells_of.get(entrant, np.zeros(0, dtype=np.int64))
        start, end = _membership_period(membership)
        opens_at = self._grid.opens_at[self._grid.question[cells]]
        return cells[(start < opens_at) & (opens_at <= end)]

    def _per_question(self, cells: Ints, values: Floats) -> Floats:
        return sum_by(self._grid.question[cells], values, len(self._grid.scored))


def _membership_period(membership: Membership) -> tuple[int, int]:
    """Return a membership's start and end.

    A member counts on a question if start < its opening <= end.
    """
    start = to_microseconds(membership.counts_from) if membership.counts_from else NO_OPENING - 1
    end = to_microseconds(membership.counts_until) if membership.counts_until else NEVER
    return start, max(start, end)


def _why_unranked(coverage: float, has_baseline: bool, rules: Rules) -> str | None:
    """Return why a team has no rank, if it has none.

    A team with no forecast is unranked, so that it cannot win by staying away.
    """
    if coverage == 0:
        return "no_forecast"
    if not has_baseline:
        return "no_baseline"
    return "low_coverage" if coverage < rules.min_coverage - COVERAGE_TOLERANCE else None
