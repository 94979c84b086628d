"""A board from per-question results. Entrants are ids here; names are added when it is read."""

import math
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from scoring.core.figures import Json, figure, skill
from scoring.core.frames import REASONS
from scoring.core.grid import Grid
from scoring.core.inputs import CROWD, Bools, Floats, Question, Roster
from scoring.core.results import Results
from scoring.core.rules import Rules

TIE_DECIMALS = 12
COVERAGE_TOLERANCE = 1e-12


def build_standings(questions: Sequence[Question], results: Results, rules: Rules, roster: Roster) -> Json:
    grid, thin = select_questions(results, rules, roster)
    scores = grid.score
    reference = grid.row_of(roster.reference)
    baseline = grid.baseline_score if reference is None else float(scores[reference])
    if not grid.scored.any():
        baseline = math.nan
    reasons = [_why_unranked(entrant, roster, thin, grid) for entrant in grid.ids.tolist()]
    listed = ~np.isin(grid.ids, [CROWD, CROWD if roster.reference is None else roster.reference])
    ranked = listed & np.array([reason is None for reason in reasons], dtype=bool)
    rows = _rows(grid, scores, baseline)
    for row, reason, rank in zip(rows, reasons, _ranks(scores, ranked), strict=True):
        row.update(rank=rank, unranked=reason)
    order = np.lexsort((np.round(scores, TIE_DECIMALS), ~ranked))
    return {
        "rules": asdict(rules) | {"reference": roster.reference},
        "provisional": any(question.status in ("unresolved", "disputed") for question in questions),
        "questions": {"scored": int(grid.scored.sum()), "excluded": _excluded(questions, results, grid)},
        "baseline": {"score": figure(baseline)},
        "entries": [rows[row] for row in order if listed[row]],
    }


def select_questions(results: Results, rules: Rules, roster: Roster) -> tuple[Grid, set[int]]:
    """The grid of scored questions, and the entrants under the minimum coverage."""
    grid = Grid(results, results.heads["reason"] == 0)
    thin = grid.coverage < rules.min_coverage - COVERAGE_TOLERANCE
    thin_ids = set(grid.ids[thin].tolist())
    if rules.missing != "common":
        return grid, thin_ids
    required = ~thin & ~np.isin(grid.ids, [CROWD, *roster.outsiders])
    answers = np.bincount(grid.question, required[grid.row], minlength=len(grid.scored))
    return Grid(results, grid.scored & (answers == required.sum())), thin_ids


def _why_unranked(entrant: int, roster: Roster, thin: set[int], grid: Grid) -> str | None:
    if entrant in roster.unranked:
        return roster.unranked[entrant]
    if math.isnan(grid.baseline_score):
        return "no_baseline"
    return "low_coverage" if entrant in thin else None


def _ranks(scores: Floats, ranked: Bools) -> list[int | None]:
    rounded = np.round(scores, TIE_DECIMALS)
    ranks = np.searchsorted(np.sort(rounded[ranked]), rounded) + 1
    return [rank if is_ranked else None for rank, is_ranked in zip(ranks.tolist(), ranked, strict=True)]


def _rows(grid: Grid, scores: Floats, baseline: float) -> list[Json]:
    cells = grid.cells
    columns = (
        grid.ids,
        scores,
        grid.weighted_total(cells["own"]) / grid.coverage,
        grid.coverage,
        grid.total(),
        grid.total(cells["clipped"]).astype(int),
    )
    return [
        {
            "entrant": entrant,
            "score": figure(score),
            "skill": skill(score, baseline),
            "own_score": figure(own_score),
            "coverage": coverage,
            "answered": answered,
            "clipped": clipped,
        }
        for entrant, score, own_score, coverage, answered, clipped in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]


def _excluded(questions: Sequence[Question], results: Results, grid: Grid) -> list[Json]:
    reasons = [REASONS[code] for code in results.heads["reason"].tolist()]
    left_out = sorted(np.flatnonzero(~grid.scored).tolist(), key=lambda place: not reasons[place])
    return [{"question": questions[place].key, "reason": reasons[place] or "not_common"} for place in left_out]
