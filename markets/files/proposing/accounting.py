"""Finds the unused columns that could change the result: any that looks like an outcome, a probability or a side.

A name never accounts for a column whose values look like probabilities. Only being computed from the rest does.
"""

import numpy as np

from markets.domain.attributes import known_attribute
from markets.files.errors import Choice, Setting
from markets.files.headers import WORDS
from markets.files.mapping import FILE, IGNORE, SIDES
from markets.files.proposing.column import FEWEST_TO_CORRELATE, MOST_COMPARED, MOST_LABELS, SMALL, Column, correlation
from markets.files.proposing.derived import Derivations
from markets.files.proposing.draft import Draft, Guesses, assign, listed
from markets.files.proposing.outcomes import KNOWN, LIKELY, count_differences, header_strength, is_side_bought

AGREEMENT = 0.3


def other_outcomes(draft: Draft) -> list[Column]:
    """Return the columns that disagree with the outcome and could be it. Beside a known header, theirs must say so."""
    [chosen, *_] = draft.outcome_columns
    least = LIKELY if header_strength(chosen) == KNOWN else 0

    def is_rival(column: Column) -> bool:
        strength = header_strength(column)
        if strength < least or column.role not in (None, "outcome") or is_side_bought(draft, column):
            return False
        could_be = column.is_yes_or_no or (strength >= LIKELY and column.is_label and not chosen.is_yes_or_no)
        return could_be and (strength >= LIKELY or len(column.labels) > 1) and count_differences(column, chosen) > 0

    return list(filter(is_rival, draft.free))


def check_status(draft: Draft) -> Guesses | None:
    """Ask about a column that calls a question unresolved, where its outcome is filled in with a default such as 0."""
    for column in (each for each in draft.free if each.name in WORDS["status"] and draft.outcome):
        is_given = np.isfinite(draft.happened)
        is_unresolved = (column.happened == 0) | column.says_open
        # If it is no just where the outcome is, it says the outcome again.
        if not (is_unresolved & is_given).any() or (is_unresolved == (draft.happened == 0))[is_given].all():
            continue
        choices = [Choice(f"To go on without '{column.header}'", assign(IGNORE, [column]))]
        if resolved := sorted(set(column.texts[is_given & ~is_unresolved]) - {""}):
            kept = [Setting("where", f"{column.header}={column.labels[each]}") for each in resolved[:MOST_LABELS]]
            choices.insert(0, Choice("To score only the rows that it calls resolved", kept))
        return Guesses(choices, f"some rows have an outcome, though '{column.header}' says that they have none.")
    return None


def _describes_forecasters(draft: Draft, column: Column) -> bool:
    return known_attribute(column.header) is not None and any(each.role == "forecaster" for each in draft.columns)


def possible_forecasts(draft: Draft) -> list[Column]:
    """Return the unused columns whose values could be forecasts."""

    def could_be(column: Column) -> bool:
        if column.role not in (None, "forecast", "forecaster") or _describes_forecasters(draft, column):
            return False
        if not column.may_be_forecasts or (column.role == "forecaster" and not column.is_fractions):
            return False
        if column.is_yes_or_no and not column.is_fractions:
            return column.says("probability") or column.name == "forecast"
        return not (column.is_whole and column.says("calendar", "id") and not column.says("probability"))

    by_cells = oddly_named(draft)
    return [each for each in draft.free_beside_forecasts if each in by_cells or could_be(each)]


def oddly_named(draft: Draft) -> list[Column]:
    """Return the columns of a sheet that move like its percentages, though they are headed like Model, N or Day."""
    own = [each for each in draft.columns if not each.is_in_questions]
    if any(each.role == "forecast" or each.says("probability") for each in own):
        return []

    def is_percentages(column: Column) -> bool:
        is_in_range = column.is_whole and SMALL < column.top <= 100 and column.numbers.min() >= 0
        return is_in_range and (column.looks_like_chances or len(column.filled) >= FEWEST_TO_CORRELATE)

    odd = [each for each in own if each.role == "forecaster" or each.says("calendar", "id")]
    free = [each for each in odd if each in draft.free and is_percentages(each)]
    people = [each for each in own[:MOST_COMPARED] if free and each not in odd and is_percentages(each)]
    return [each for each in free if any(correlation(each.values, other.values) > AGREEMENT for other in people)]


def always_sure(draft: Draft) -> list[Column]:
    """Return the columns of zeros and ones that could be a forecaster's, in a sheet."""
    flags = [each for each in draft.free_beside_forecasts if each.is_yes_or_no and each.is_whole and not each.role]
    return [each for each in flags if not header_strength(each) and not each.is_row_number]


def other_probabilities(draft: Draft) -> list[Column]:
    forecasts = draft.forecasts
    if not forecasts or draft.mapping["quantile"] or draft.mapping["lower"]:
        return []
    first = forecasts[0]
    is_firm = (
        len(forecasts) == 1
        and first.role == "forecast"
        and (first.name not in ("p", "value", "chance") or bool(draft.mapping["option"]))
    )
    # Unless headers say which numbers are probabilities, any may be.
    are_named = is_firm or all(each.says("probability") and each.role != "forecast" for each in forecasts)

    def is_rival(column: Column) -> bool:
        is_comparable = len(column.filled) >= FEWEST_TO_CORRELATE and column.top > SMALL
        moves_alike = is_comparable and correlation(column.values, first.chances) > AGREEMENT
        return not are_named or column.looks_like_chances or column.says("probability") or moves_alike

    rivals = list(filter(is_rival, possible_forecasts(draft)))
    rivals += always_sure(draft) if not are_named and not first.role else []
    derivations = Derivations(forecasts, draft.happened) if rivals else None
    return [each for each in rivals if derivations and not derivations.explain(each, is_firm)]


def could_be_pick(draft: Draft, column: Column) -> bool:
    """Return whether a column may hold the side that each forecast is for, beside outcomes of yes or no."""
    if (
        not (column.role in (None, "pick", "forecast") or is_side_bought(draft, column))
        or not column.is_label
        or column.is_dates
        or _describes_forecasters(draft, column)
    ):
        return False
    chances = np.array([each.chances for each in draft.forecasts])
    are_confident = not (chances < 0.5).any(axis=1).all()
    is_named_so = column.says("pick") or is_side_bought(draft, column)
    if column.is_yes_or_no:
        # One that only says whether a forecast is over 50% is computed from that.
        disagrees = ((column.happened == 0) & (chances > 0.5)) | ((column.happened == 1) & (chances < 0.5))
        could_be = (is_named_so or are_confident) and not column.says("correct") and not column.is_row_number
        return could_be and "no" in column.labels and bool(disagrees.any(axis=1).all())
    if column.is_numeric or len(column.labels) < 2 or column.address == FILE or is_wording(draft, column):
        return False
    names_sides = column.labels.keys() <= WORDS["side"] | WORDS["draw"]
    return (
        is_named_so
        or names_sides
        or (are_confident and (len(column.labels) == 2 < len(column.filled) or bool(column.echoes(draft.distinct))))
    )


def is_wording(draft: Draft, column: Column) -> bool:
    """Return whether a column with a header such as "prediction" says what is predicted, rather than a side."""
    is_text = column.role == "forecast" and not column.is_numeric and not column.is_yes_or_no
    is_varied = len(column.labels) > len(column.filled) / 2 and not column.labels.keys() <= WORDS["side"]
    return is_text and is_varied and not column.echoes(draft.distinct)


def other_sides(draft: Draft) -> list[Column]:
    mapping, outcome = draft.mapping, draft.outcome
    if mapping["pick"] or mapping[SIDES] or mapping.options.outcomes or (outcome and not outcome.is_yes_or_no):
        # A header has said whose chance is forecast.
        return [each for each in draft.free if each.role == "pick"]
    return [each for each in draft.free_beside_forecasts if could_be_pick(draft, each)]


def unaccounted_columns(draft: Draft) -> list[Column]:
    return [*other_probabilities(draft), *other_sides(draft)] if draft.forecasts and draft.free else []


def check_new_columns(draft: Draft) -> Guesses | None:
    """Ask about any column that could change the result, and that a saved mapping does not mention."""
    new = unaccounted_columns(draft) if draft.told.options.saved_columns else []
    if not new:
        return None
    choices = [Choice("To go on without them", assign(IGNORE, new))]
    if all(each.may_be_forecasts for each in new):
        choices.append(Choice("If they are forecasters too", assign("forecast", [*draft.forecasts, *new])))
    return Guesses(choices, f"the mapping says nothing of {listed(new)}, which could change the result.")
