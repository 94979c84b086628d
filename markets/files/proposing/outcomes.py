"""Proposes what says what happened: one column, two sides' scores, or a flag for each side."""

from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from markets.files.applying import DRAW, what_differs
from markets.files.errors import Choice, Setting
from markets.files.headers import TRADE_HEADERS, WORDS
from markets.files.mapping import IGNORE, QUESTION_PREFIX, SIDES
from markets.files.proposing.column import (
    FEWEST_TO_CORRELATE,
    MOST_COMPARED,
    MOSTLY,
    SMALL,
    Column,
    association,
    correlation,
)
from markets.files.proposing.draft import Draft, Guesses, assign, listed

MOST_CHOICES = 6
# How strongly a header says that it is the outcome.
KNOWN, LIKELY, POSSIBLE = 3, 2, 1
# Forecasts that foretell a column better than this are more likely its source than its forecasts.
GOOD_FIT = 0.5
# A few rows may disagree by a slip, which is then reported.
MOST_SLIPS = 3


class Candidate(NamedTuple):
    """Columns that could give the outcome. `events` are what a probability could be of: 1, 0 or NaN by row."""

    columns: list[Column]
    strength: float
    events: list[np.ndarray]


def header_strength(column: Column) -> int:
    if column.role == "outcome":
        return KNOWN
    is_a_forecast = column.says("probability", "forecast") and not ("outcome" in column.words and column.is_yes_or_no)
    if column.says("correct"):
        return POSSIBLE
    if is_a_forecast or column.says("remark", "time") or column.is_dates:
        return -POSSIBLE
    if column.says("outcome") or (column.name in ("target", "event") and column.is_yes_or_no):
        return LIKELY
    return -POSSIBLE if column.says("pick") else 0


def is_side_bought(draft: Draft, column: Column) -> bool:
    is_a_trade = any(each.name in TRADE_HEADERS and not each.is_in_questions for each in draft.columns)
    return column.name == "outcome" and not column.is_in_questions and is_a_trade


def count_differences(one: Column, two: Column) -> int:
    return int(((one.texts != two.texts) & (one.texts != "") & (two.texts != "")).sum())


def guess_outcome(draft: Draft) -> Guesses | None:
    mapping = draft.mapping
    if draft.outcome_columns or (mapping.prefixed(QUESTION_PREFIX) and not mapping["question"]):
        return None
    candidates = _candidates(draft)
    if draft.may_be_partial:
        # An import may be of open questions, so only what plainly could be an outcome is asked about.
        candidates = [each for each in candidates if each.strength >= LIKELY or (_is_plain(each) and not draft.known)]
    if not candidates:
        if draft.may_be_partial or draft.tables.questions or not len(draft.tables.forecasts.frame):
            return None
        advice = "Name it with --column outcome=HEADER, or give a file of outcomes with --questions FILE."
        return Guesses([], f"no column says what happened. {advice}")
    scores = [each.strength + _fit(draft, each) for each in candidates] if len(candidates) > 1 else [0]
    ranked = sorted(zip(scores, candidates, strict=True), key=lambda each: -each[0])[:MOST_CHOICES]
    choices = [choice for score, each in ranked for choice in _choices(draft, each.columns, ranked[0][0] - score)]
    best = ranked[0][1]
    first = best.columns[0]
    if draft.may_be_partial and best.strength < LIKELY:
        ignored = assign(IGNORE, dict.fromkeys(column for each in candidates for column in each.columns))
        choices.insert(1, Choice("If there are no outcomes yet", ignored))
    if is_side_bought(draft, first):
        doubt = f"this looks like a list of trades, so '{first.header}' may be the side that was bought."
        return Guesses(choices, f"{doubt} If so, give what happened in a second file, as the questions.")
    # A column called "correct" says what became of a pick or an assertion, and never of a mere chance.
    has_picks = any((each.says("pick") and each.is_label) or each.name == "confidence" for each in draft.free)
    is_named = header_strength(first) >= LIKELY or (first.says("correct") and has_picks)
    is_sure = is_named and (len(best.columns) == 1 or first.is_yes_or_no)
    return Guesses(choices, "" if is_sure else "no column says what happened, by its header.", "say what happened")


def _is_plain(candidate: Candidate) -> bool:
    return candidate.columns[0].is_yes_or_no or (len(candidate.columns) > 1 and candidate.strength >= POSSIBLE)


def _candidates(draft: Draft) -> list[Candidate]:
    """Return each column with a known header or with values that could be outcomes, and each such set."""
    columns = draft.in_order([*draft.free, *draft.of(SIDES)])
    free = [each for each in columns if each.is_in_questions or not draft.mapping.prefixed(QUESTION_PREFIX)]
    free = [each for each in free if each.role in (None, "outcome") or (each.firmness == 1 and _may_be_truth(each))]
    if [each.role for each in free] == ["outcome"]:
        return [Candidate(free, KNOWN, [])]
    takes_numbers = any(each.role in ("quantile", "lower") or each.quantile_level for each in draft.columns)
    takes_lists = any(each.is_lists or each.role in ("option", "options") for each in draft.columns)
    candidates = []
    for column in free:
        strength: float = header_strength(column)
        events = column.events(draft.distinct) if strength > 0 or not column.is_margin else []
        is_number = takes_numbers and column.is_numeric and not column.is_dates and not column.quantile_level
        is_name = column.is_label and not column.is_numeric and (strength >= LIKELY or takes_lists)
        if strength == KNOWN or is_number or is_name or (events and (column.filled.n_unique() > 1 or strength > 0)):
            strength += column.is_yes_or_no / 4 + (column.name == "outcome") / 4 + column.is_in_questions / 4
            is_one_sided = len(column.labels) == 1 and len(column.filled) > SMALL
            candidates.append(
                Candidate([column], strength - 2 * (is_side_bought(draft, column) or is_one_sided), events)
            )
    flags = [each for each in free if each.is_yes_or_no and header_strength(each) in (0, LIKELY)]
    for group in filter(_are_one_hot, ([each for each in flags if header_strength(each)], flags)):
        candidates.append(Candidate(group, min(map(header_strength, group)) + 1, [each.happened for each in group]))
    return candidates + _tallies([each for each in free if each.is_whole and not each.is_row_number])


def _may_be_truth(column: Column) -> bool:
    """Return whether a loosely known header is used for an outcome here, as "event" and "value" can be."""
    return (column.name == "event" and column.is_yes_or_no) or (column.name == "value" and column.is_in_questions)


def _are_one_hot(columns: list[Column]) -> bool:
    """Return whether nearly every row says yes in just one of these columns."""
    if len(columns) < 2:
        return False
    said = np.array([each.happened for each in columns])
    decided = said[:, np.isfinite(said).all(axis=0)].sum(axis=0)
    return bool((decided == 1).sum() >= MOSTLY * len(decided) > 0 and not (decided > 1).any())


def _tallies(columns: list[Column]) -> list[Candidate]:
    """Return the pairs that could be two sides' scores: neighbours, and those whose headers differ in one word."""
    columns = [each for each in columns if each.numbers.min() >= 0 and 1 < each.top < 500]
    columns = [each for each in columns if not each.says("probability", "forecast", "calendar")][:MOST_COMPARED]
    candidates = []
    for one, two in combinations(columns, 2):
        sides = {each.casefold() for each in what_differs([one.header, two.header])}
        are_sides = sides <= {*WORDS["side"], *"12abh"}
        # Their headers share a start or an end of some length.
        are_twins = are_sides or len(one.header + two.header) - len("".join(sides)) > 3
        if (are_twins or (one, two) in pairwise(columns)) and one.is_in_questions == two.is_in_questions:
            is_named = any(one.says(kind) and two.says(kind) for kind in ("tally", "outcome"))
            may_be_percent = not is_named and SMALL < max(one.top, two.top) <= 100
            strength = 1.5 * is_named + 1.25 * are_twins + are_sides / 2 - 2 * may_be_percent - 1
            candidates.append(
                Candidate([one, two], min(strength, POSSIBLE), [np.sign(one.values - two.values) / 2 + 0.5])
            )
    return candidates


def _fit(draft: Draft, candidate: Candidate) -> float:
    """Return points for how well the probabilities foretell a candidate, and for how its values look.

    One that always says whether a forecast is over 50% is rather a predicted class.
    """
    chances = [each for each in draft.free_beside_forecasts if each.may_be_forecasts and each not in candidate.columns]
    chances = [each for each in chances if not each.is_yes_or_no and (each.top > SMALL or not each.is_whole)]
    chances = sorted(chances, key=lambda each: not each.says("probability", "forecast"))[:MOST_COMPARED]
    column, fits = candidate.columns[0], [0.0]
    for event, forecast in product(candidate.events, chances):
        both = np.isfinite(event + forecast.chances) & (forecast.chances != 0.5)
        is_implied = both.sum() >= 2 * FEWEST_TO_CORRELATE and (event[both] == (forecast.chances[both] > 0.5)).all()
        if is_implied and candidate.strength < LIKELY and not forecast.says("score"):
            return -1
        fits.append(association(event, forecast.chances))
    # Where the numbers are confidence, it is the picks that foretell the outcome.
    picks = [each for each in draft.free if each.is_yes_or_no and _is_someones(each, chances) and each is not column]
    fits += [correlation(column.happened, each.happened) for each in picks]
    is_filled = float((column.texts != "").mean())
    return 2 * min(max(fits), GOOD_FIT) + is_filled + _look(draft, candidate.columns, chances)


def _look(draft: Draft, columns: list[Column], chances: list[Column]) -> float:
    """Return points for outcomes that the forecasts' headers name, or that are one of two sides' names."""
    column, headers = columns[0], [each.header.casefold() for each in chances]

    def is_named(name: str) -> bool:
        return any(name in header if len(name) > 1 else header.endswith(name) for header in headers)

    if len(columns) > 1:
        return any(is_named(each.casefold()) for each in what_differs([each.header for each in columns]))
    if column.is_yes_or_no or column.is_margin:
        return -_is_someones(column, chances)
    echoes = column.echoes(draft.distinct)
    if any(column in each.contenders(draft.distinct) for each in echoes):
        return -2
    if column.contenders(echoes):
        # Beside numbers that are all over 50%, the only such column is rather the pick.
        is_alone = not any(each.contenders(draft.distinct) for each in echoes)
        are_confident = any(not (each.chances < 0.5).any() for each in chances)
        return -2 if _is_someones(column, chances) or (is_alone and are_confident) else 0.5
    if len(column.labels) > 1 and not column.is_numeric and all(map(is_named, list(column.labels)[:MOST_COMPARED])):
        return 1
    return -0.5 if echoes or len(column.labels) <= 2 else -1


def _is_someones(column: Column, chances: list[Column]) -> bool:
    """Return whether a column is one forecaster's, as "Ann says" is beside "Ann sure"."""
    return " " in column.header and not column.says("outcome") and any(column.words & each.words for each in chances)


def _choices(draft: Draft, columns: list[Column], penalty: float) -> list[Choice]:
    if len(columns) == 1:
        # If both files give the outcome, they are checked against each other.
        twins = [each for each in draft.free_beside_forecasts if columns[0].is_in_questions and each.role == "outcome"]
        twins = [each for each in twins if count_differences(each, columns[0]) <= MOST_SLIPS]
        twins = [each for each in twins if not is_side_bought(draft, each)]
        return [Choice(f"If the outcome is {listed(columns)}", assign("outcome", [*columns, *twins[:1]]), penalty)]
    choice = Choice(f"If the side with the highest of {listed(columns)} won", assign("outcome", columns), penalty)
    has_draws = not columns[0].is_yes_or_no and (columns[0].values == columns[1].values).any()
    if not has_draws or any(each.says("draw") for each in draft.free):
        return [choice]
    as_no = [*choice.settings, Setting("outcome", f"{DRAW}=no")]
    return [choice, Choice(f"{choice.condition}, and a draw counts as no", as_no, penalty - 0.5)]
