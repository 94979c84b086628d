"""Scores at several times before the deadline, all on one set of questions.

Separate boards at close-90d and close-1d score different questions, so they cannot be compared. The set here is the
questions that were open, and not yet known, at the longest lead time, and that any reference had then forecast.

A question that was known by a shorter lead time stays in, with a loss of 0 for everyone. Dropping it would choose
questions by their outcome.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from markets.domain.errors import Refused
from scoring.core.claims.verdicts import Comparisons
from scoring.core.figures import Figure, figure
from scoring.core.inputs import NEVER, Bools, Floats, Ints, Question, Roles
from scoring.core.outputs import Estimate
from scoring.core.per_question.batch import Batch
from scoring.core.per_question.periods import REASONS
from scoring.core.per_question.results import CELL, SUMMARY, Results, by_question, records
from scoring.core.rules import Horizon, Rules
from scoring.core.standings.adjusted import ActivePeriods
from scoring.core.standings.against_reference import covered_by_reference
from scoring.core.standings.board import fit_scores
from scoring.core.standings.grid import Grid, group_numbers

MOST_LEAD_TIMES = 12
LEAD_TIME = re.compile("[0-9]{1,5}[hd]")
# A board that leaves a question out for this reason does so by its outcome, so a curve takes it back.
KNOWN_EARLY = "known_before_horizon"
# The lead times to choose from where none are given, and how many to take.
LADDER, POINTS = ("365d", "180d", "90d", "60d", "30d", "14d", "7d", "3d", "1d", "6h", "1h"), 5


class Point(NamedTuple):
    """The figures at one lead time. `scores` and `estimates` are by entrant."""

    before: str
    known: int
    baseline: Figure
    scores: dict[int, Figure]
    estimates: dict[int, Estimate]


def horizon_at(lead_time: str) -> Horizon:
    return Horizon.parse(f"close-{lead_time}")


def read_lead_times(given: str | Sequence[str]) -> list[str]:
    """Read lead times such as "30d,7d,12h", and put the longest first."""
    parts = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
    texts = re.split(r"[,;\s]+", ",".join(map(str, parts)).lower().strip(", "))
    if wrong := [text for text in texts if not LEAD_TIME.fullmatch(text)]:
        raise Refused("lead_times", f"'{wrong[0]}' is not a lead time. Give days or hours, such as 30d,7d,12h.")
    by_length = {horizon_at(text).offset: text for text in texts}
    if len(by_length) > MOST_LEAD_TIMES:
        raise Refused("lead_times", f"Give at most {MOST_LEAD_TIMES} lead times.")
    return [by_length[length] for length in sorted(by_length, reverse=True)]


def suitable_lead_times(questions: Sequence[Question], first_forecasts: Ints) -> list[str]:
    """Choose lead times that keep at least half of the questions. Where none would, there are none.

    `first_forecasts` has the time of each question's first forecast: the reference's, if there is one.
    """
    timed = [(each, first) for each, first in zip(questions, first_forecasts.tolist(), strict=True) if each.closes_at]
    deadline = np.array([each.closes_at for each, _ in timed])
    start = np.array([max(first, each.opens_at or first) for each, first in timed])
    known = np.array([NEVER if each.known_at is None else each.known_at for each, _ in timed])

    def keeps_half(lead_time: str) -> bool:
        instant = deadline - horizon_at(lead_time).offset
        return bool(timed) and ((start <= instant) & (instant <= known)).mean() >= 0.5

    longest = next((place for place, each in enumerate(LADDER) if keeps_half(each)), None)
    if longest is None:
        return []
    # Hours say little beside weeks.
    steps = [*LADDER[longest : max(LADDER.index("1d") + 1, longest + POINTS - 1)], "0h"]
    return [steps[place] for place in sorted(set(np.linspace(0, len(steps) - 1, POINTS).round().astype(int)))]


def score_lead_times(
    batches: Iterable[Batch],
    rules: Rules,
    roles: Roles,
    entrants: Sequence[int],
    lead_times: Sequence[str],
    ranked: Sequence[int] = (),
) -> tuple[int, list[Point]]:
    """Return the number of questions in the set, and the entrants' figures at each lead time, the longest first.

    The `batches` hold the questions that a board scored, and those that it left out as KNOWN_EARLY. On a common
    board the latter count only if all of the `ranked` answered them, as the former had to be.
    """
    horizons = [f"close-{each}" for each in lead_times]
    horizons += {"adjusted": [rules.horizon], "common": ["window", rules.horizon]}.get(rules.missing, [])
    questions, results = _score_at(batches, rules, horizons)
    in_set = results[0].is_scored & np.array([each.closes_at is not None for each in questions], dtype=bool)
    if roles.reference is not None:
        in_set &= _forecast_by_all(results[0], [roles.reference])
    if rules.missing == "common":
        in_window, on_board = results[-2:]
        in_set &= on_board.is_scored | _forecast_by_all(in_window, ranked)
    # On an adjusted board, the board's own horizon says when each entrant was active.
    whole = Grid(results[-1], results[-1].is_scored)
    ids = np.union1d(entrants, [] if roles.reference is None else [roles.reference]).astype(np.int64)
    points = [
        _point(before, questions, _on_set(own, results[0], in_set, roles.reference), whole, ids, rules, roles)
        for before, own in zip(lead_times, results, strict=False)
    ]
    return int(in_set.sum()), points


def _score_at(batches: Iterable[Batch], rules: Rules, horizons: Sequence[str]) -> tuple[list[Question], list[Results]]:
    questions, parts = list[Question](), []
    for batch in batches:
        questions += batch.questions
        parts.append([batch.score(replace(rules, horizon=horizon)) for horizon in horizons])
    if len(parts) == 1:
        return questions, parts[0]
    packed = ([part[place].pack() for part in parts] for place in range(len(horizons)))
    positions = np.arange(len(questions))
    return questions, [Results.assemble(np.zeros(len(questions), dtype=SUMMARY), each, positions) for each in packed]


def _forecast_by_all(results: Results, entrants: Sequence[int]) -> Bools:
    own = results.cells["question"][np.isin(results.cells["entrant"], entrants)]
    is_complete: Bools = np.bincount(own, minlength=len(results.summaries)) == len(entrants)
    return is_complete


class _OnSet(NamedTuple):
    results: Results
    in_set: Bools
    is_known: Bools


def _on_set(results: Results, longest: Results, in_set: Bools, reference: int | None) -> _OnSet:
    """Give the known questions their full weight back, at a loss of 0.

    Entrants have no cells on them, so they are no observations. The reference has, so that they count in differences.
    """
    is_known = in_set & (results.summaries["reason"] == REASONS.index(KNOWN_EARLY))
    summaries = results.summaries.copy()
    summaries["weight"][is_known], summaries["baseline"][is_known] = longest.summaries["weight"][is_known], 0
    cells = results.cells
    if reference is not None and is_known.any():
        certain = records(CELL, question=np.flatnonzero(is_known), entrant=np.array(reference), coverage=np.array(1))
        cells = by_question(CELL, [cells, certain])
    return _OnSet(replace(results, summaries=summaries, cells=cells), in_set, is_known)


def _point(
    before: str, questions: Sequence[Question], on_set: _OnSet, whole: Grid, ids: Ints, rules: Rules, roles: Roles
) -> Point:
    results, in_set, is_known = on_set
    is_listed = np.isin(results.cells["entrant"], ids)
    results = results if is_listed.all() else replace(results, cells=results.cells.compress(is_listed))
    if rules.missing == "adjusted" and in_set.any():
        results, ids = _within_active_periods(results, in_set, whole, ids)
    grid = Grid(results, in_set, ids)
    fitted = fit_scores(questions, grid, whole, rules, roles)
    scores: Floats = fitted.scores if fitted.comparable and in_set.any() else np.full(len(ids), math.nan)
    estimates: list[Estimate] = []
    if fitted.has_baseline:
        covered = covered_by_reference(grid, results, roles.reference)
        comparisons = Comparisons(covered, group_numbers(questions), fitted.active, rules.numeric)
        estimates = comparisons.estimates(fitted.reference)
    return Point(
        before,
        int(is_known.sum()),
        figure(fitted.baseline),
        dict(zip(ids.tolist(), map(figure, scores.tolist()), strict=True)),
        dict(zip(ids.tolist(), estimates, strict=False)),
    )


def _within_active_periods(results: Results, in_set: Bools, whole: Grid, ids: Ints) -> tuple[Results, Ints]:
    """Drop the cells outside each entrant's active period, and the entrants with none of the set in theirs."""
    ids = np.intersect1d(ids, whole.ids)
    cells = results.cells.compress(np.isin(results.cells["entrant"], ids))
    grid = Grid(replace(results, cells=cells), in_set, ids)
    active = ActivePeriods.on(grid, whole)
    opening = active.opening[grid.question]
    is_inside = (active.first[grid.row] <= opening) & (opening < active.end[grid.row])
    return replace(results, cells=grid.cells.compress(is_inside)), ids[active.first < active.end]
