"""Building a board from per-question results.

Entrants are ids here, and are named when the board is read.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from scoring.core.claims.blend import judge_blends
from scoring.core.claims.head_to_head import rivals_ahead
from scoring.core.claims.observations import repeatable
from scoring.core.claims.rank_ranges import rank_ranges
from scoring.core.claims.season import UNSETTLED, Basis, Season
from scoring.core.claims.verdicts import Comparisons
from scoring.core.figures import figure
from scoring.core.inputs import CROWD, Bools, Floats, Ints, Question, Roles
from scoring.core.metrics.brier import brier_factor
from scoring.core.outputs import BoardClaims, Entry, Exclusion, RangeFigures, Standings, StoredCrowd
from scoring.core.per_question.periods import REASONS
from scoring.core.per_question.results import Results
from scoring.core.rules import Rules
from scoring.core.standings.adjusted import (
    ActivePeriods,
    adjusted_scores,
    answers_needed,
    scores_against_price,
    still_playing,
)
from scoring.core.standings.against_reference import covered_by_reference, distances, growth
from scoring.core.standings.calibration import Calibrator
from scoring.core.standings.cutoffs import answers_before_cutoff
from scoring.core.standings.entries import describe_entrants, describe_ranges, relative_skills
from scoring.core.standings.grid import Grid, group_numbers

TIE_DECIMALS = 12
COVERAGE_TOLERANCE = 1e-12
# The reasons for being unranked that scoring finds. The others come in `Roles.unranked`.
REASONS_FROM_SCORES = ("no_baseline", "not_linked", "low_coverage")
CROWD_FIGURES = ("score", "skill", "coverage", "difference", "interval", "verdict")


class Fit(NamedTuple):
    """The scores of a grid's rows and of the baseline, and what they were worked out from."""

    comparable: bool
    has_baseline: bool
    competing: Bools
    active: ActivePeriods | None
    reference: int | None
    scores: Floats
    baseline: float


def fit_scores(questions: Sequence[Question], grid: Grid, whole: Grid, rules: Rules, roles: Roles) -> Fit:
    """Score a grid, which is either the `whole` board or a slice of it."""
    comparable = shares_a_scale([questions[position] for position in np.flatnonzero(grid.scored).tolist()])
    has_baseline = comparable and bool(grid.scored.any()) and not math.isnan(grid.baseline_score)
    competing = ~np.isin(grid.ids, [CROWD, *roles.outsiders])
    active = ActivePeriods.on(grid, whole) if rules.missing == "adjusted" and has_baseline else None
    reference = grid.row_of(roles.reference)
    scores = _scores(grid, active, competing, reference if rules.needs_price else None)
    baseline = math.nan
    if has_baseline:
        baseline = grid.baseline_score if reference is None else float(scores[reference])
    return Fit(comparable, has_baseline, competing, active, reference, scores, baseline)


def build_standings(
    questions: Sequence[Question],
    results: Results,
    rules: Rules,
    roles: Roles,
    season: Season,
    crowd_bins: Sequence[str] = (),
    within: Bools | None = None,
) -> Standings:
    """Build a board's standings: its scores, ranks, intervals and claims.

    `crowd_bins` names the schemes in which to give the crowd's calibration. `within` picks out a
    slice.
    """
    whole, low_coverage = select_questions(results, rules, roles)
    grid = whole if within is None else Grid(results, whole.scored & within)
    fitted = fit_scores(questions, grid, whole, rules, roles)
    comparable, has_baseline, competing, active, reference, scores, baseline = fitted
    group_of, covered = group_numbers(questions), covered_by_reference(grid, results, roles.reference)
    comparisons = Comparisons(grid, group_of, active, rules.numeric)

    ranges = describe_ranges(grid, results.ranges, comparable) if rules.numeric else None
    entries = describe_entrants(grid, scores, baseline, comparable, ranges)
    if rules.numeric:
        relative = relative_skills(grid, competing) if has_baseline else np.full(len(entries), np.nan)
        for entry, skill in zip(entries, relative.tolist(), strict=True):
            entry["relative"] = figure(skill)
    if active:
        playing = still_playing(active, grid.scored)
        needed = answers_needed(comparisons.everywhere.answered, competing, playing, rules.min_answered)
        for entry, count in zip(entries, needed.tolist(), strict=True):
            entry["answers_needed"] = count
        low_coverage |= set(grid.ids[needed > 0].tolist())
    if active and rules.min_active_coverage:
        for entry, share in zip(entries, active.coverage(grid).tolist(), strict=True):
            entry["active_coverage"] = share
        low_coverage |= _skipped_too_much(grid, active, rules)
        if within is not None:
            low_coverage |= _skipped_too_much(whole, ActivePeriods.on(whole), rules)
    for entry in entries:
        entry["unranked"] = roles.unranked.get(entry["entrant"]) or _why_unranked(entry, has_baseline, low_coverage)
    ranks = rank_scores(scores, competing & np.array([not entry["unranked"] for entry in entries], dtype=bool))
    for entry, rank in zip(entries, ranks.tolist(), strict=True):
        entry["rank"] = rank or None

    answered = np.bincount(grid.question, competing[grid.row], len(questions)) > 0
    season = season.for_board(int((grid.scored & ~answered).sum()), rules)
    basis = (
        None
        if season.is_exploration
        else Basis.of(questions, grid.scored, _awaited_questions(questions, rules), season)
    )
    claims: BoardClaims = {
        "finished": season.is_finished,
        "lead": "too_few" if basis else None,
        "repeatable": None,
        "claims": basis.described(covered.scored) if basis else None,
    }
    if roles.reference is not None:
        claims["reference_coverage"] = 0.0 if reference is None else float(grid.coverage[reference])
    if has_baseline:
        for row, rank_range in rank_ranges(comparisons, scores, ranks).items():
            entries[row] = {**entries[row], **rank_range}
        claims["repeatable"] = repeatable(comparisons.everywhere, (ranks > 0) & np.isfinite(scores), active)
        if covered is grid:
            with np.errstate(invalid="ignore"):
                _add_judgements(entries, comparisons, reference, basis, scores - baseline)
        else:
            _add_judgements(entries, Comparisons(covered, group_of, active, rules.numeric), reference, basis)
    if has_baseline and basis and ranks.any():
        leader = int(np.argmax(ranks == 1))
        claims["lead"] = comparisons.lead(basis, ranks, leader, entries[leader]["rank_range"])
        for row in np.flatnonzero(rivals_ahead(grid, basis, ranks, rules.numeric)).tolist():
            entries[row]["ahead_of_leader"], claims["lead"] = True, "unclear"

    if roles.reference is not None and not rules.numeric:
        _add_reference_figures(entries, distances(grid, results.gaps), rules, has_prices=reference is not None)
    if roles.reference is not None and rules.metric == "brier":
        for entry, blend in zip(entries, judge_blends(results, grid, covered, group_of, active, basis), strict=True):
            entry["blend"] = blend
    if roles.cutoffs:
        before, undated = answers_before_cutoff(grid, questions, roles.cutoffs)
        for row, entry in enumerate(entries):
            if entry["entrant"] in roles.cutoffs:
                entry["before_cutoff"], entry["before_cutoff_undated"] = int(before[row]), int(undated[row])

    crowd = _crowd_figures(entries, rules.numeric)
    if crowd_bins and not rules.numeric:
        calibrator = Calibrator(questions, grid.weight, brier_factor(rules))
        crowd["calibrations"] = {
            scheme: calibrator.for_storage(results.crowd_statements, scheme) for scheme in crowd_bins
        }
    ranked_first_by_score = np.lexsort((np.round(scores, TIE_DECIMALS), ranks == 0))
    listed = [entries[row] for row in ranked_first_by_score]
    return {
        "rules": rules.to_json() | {"reference": roles.reference},
        "provisional": any(each.status in UNSETTLED and rules.selects(each.tags) for each in questions),
        **claims,
        "questions": {"scored": int(grid.scored.sum()), "excluded": _list_exclusions(questions, results, whole)},
        "baseline": {"score": figure(baseline)},
        "crowd": crowd,
        "entries": [entry for entry in listed if entry["entrant"] not in (CROWD, roles.reference)],
    }


def _scores(grid: Grid, active: ActivePeriods | None, competing: Bools, price: int | None) -> Floats:
    """Return each row's score under the board's policy for missing answers.

    `price` is the reference's row, if it has a forecast on every scored question.
    """
    if active is None:
        return grid.score
    if price is None:
        return adjusted_scores(grid, active, competing)
    return scores_against_price(grid, active, price)


def _add_judgements(
    entries: list[Entry],
    comparisons: Comparisons,
    reference: int | None,
    basis: Basis | None,
    gaps: Floats | None = None,
) -> None:
    estimates = comparisons.estimates(reference)
    verdicts = comparisons.verdicts(basis, reference, estimates, gaps) if basis else [None] * len(entries)
    for row, (estimate, verdict) in enumerate(zip(estimates, verdicts, strict=True)):
        entries[row] = {**entries[row], **estimate, "verdict": verdict}


def _add_reference_figures(entries: list[Entry], distance: Floats, rules: Rules, has_prices: bool) -> None:
    for entry, own_distance in zip(entries, distance.tolist(), strict=True):
        entry["distance"] = None if math.isnan(own_distance) else own_distance
        if rules.metric == "log":
            entry["growth"] = growth(entry["difference"], rules.log_base) if has_prices else None


def _awaited_questions(questions: Sequence[Question], rules: Rules) -> Bools:
    """Mark the unsettled questions that this board will score once they resolve."""

    def is_awaited(question: Question) -> bool:
        is_wanted = question.weight > 0 and not question.lacks_baseline and rules.selects(question.tags)
        return is_wanted and not rules.scoring_rule.why_left_out(question, rules)

    return np.array([each.status in UNSETTLED and is_awaited(each) for each in questions], dtype=bool)


def _skipped_too_much(grid: Grid, active: ActivePeriods, rules: Rules) -> set[int]:
    """Return the entrants who covered too little of their own active period.

    Where the baseline is itself a market's price, whoever skips would inherit a good score.
    """
    return set(grid.ids[active.coverage(grid) < rules.min_active_coverage - COVERAGE_TOLERANCE].tolist())


def _crowd_figures(entries: list[Entry], numeric: bool) -> StoredCrowd:
    """Pick out the crowd's figures, which are null if nobody who competes has forecast."""
    found = next((dict(entry) for entry in entries if entry["entrant"] == CROWD), {})
    names = [*CROWD_FIGURES, *(RangeFigures.__annotations__ if numeric else ())]
    return cast(StoredCrowd, {name: found.get(name) for name in names})


def select_questions(results: Results, rules: Rules, roles: Roles) -> tuple[Grid, set[int]]:
    """Return the grid of scored questions, and the entrants under the minimum coverage."""
    grid = Grid(results, results.is_scored)
    is_low = grid.coverage < rules.min_coverage - COVERAGE_TOLERANCE
    low_coverage = set(grid.ids[is_low].tolist())
    if rules.missing != "common":
        return grid, low_coverage
    required = ~is_low & ~np.isin(grid.ids, [CROWD, *roles.outsiders])
    answers = np.bincount(grid.question, required[grid.row], minlength=len(grid.scored))
    return Grid(results, grid.scored & (answers == required.sum())), low_coverage


def shares_a_scale(questions: Sequence[Question]) -> bool:
    """Tell whether losses on these questions can be averaged.

    Questions without a scale have the scale 1, which can suit only one unit. Only a journal can mix
    units so. Its hit rate still means something, but no mean loss does.
    """
    return len({question.unit.casefold() for question in questions if question.scale is None}) < 2


def _why_unranked(entry: Entry, has_baseline: bool, low_coverage: set[int]) -> str | None:
    if not has_baseline:
        return "no_baseline"
    if entry["score"] is None:
        return "not_linked"
    return "low_coverage" if entry["entrant"] in low_coverage else None


def rank_scores(scores: Floats, ranked: Bools) -> Ints:
    """Rank the scores, lowest first, so that ties read 1, 1, 3. The unranked get 0."""
    rounded = np.round(scores, TIE_DECIMALS)
    return (np.searchsorted(np.sort(rounded[ranked]), rounded) + 1) * ranked


def _list_exclusions(questions: Sequence[Question], results: Results, grid: Grid) -> list[Exclusion]:
    reasons = [REASONS[code] for code in results.summaries["reason"].tolist()]
    left_out = sorted(np.flatnonzero(~grid.scored).tolist(), key=lambda position: not reasons[position])
    return [{"question": questions[position].key, "reason": reasons[position] or "not_common"} for position in left_out]
