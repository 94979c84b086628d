"""Asks about what could change a board without any cell being wrong: a forecast's side, and a pick beside it."""

import re
from collections.abc import Sequence

import numpy as np

from markets.files.columns.profile import FORECAST_WORDS, Column
from markets.files.errors import Choice, InputError, Setting, column_settings, quoted
from markets.files.headers import LONGEST_READ, header_role, header_words, unused_columns
from markets.files.options import ReadOptions
from markets.files.table import Table

NEGATIONS = {"no", "not", "non", "false", "negative", "neg", "against", "fail", "failure", "lose", "loss"}
# With one of these too, a header explains its scale, as in "Probability (0 = no, 1 = yes)".
AFFIRMATIONS = {"yes", "true"}
PICK_WORDS = FORECAST_WORDS | {"pick", "side", "guess", "answer", "bet", "call", "selection"}
FEWEST_TO_JUDGE_A_SIDE = 8


def check_side_is_clear(table: Table, forecast_columns: Sequence[str], options: ReadOptions) -> None:
    """Ask which side yes-or-no forecasts are for, if their headers or their outcomes suggest that it is no."""
    outcome = Column.of(table, "outcome") if "outcome" in table else None
    other_sides = [role for role in ("pick", "option", "options", "quantile", "lower") if role in table]
    if options.side or any(len(Column.of(table, role).filled) for role in other_sides):
        return
    if outcome and not outcome.is_half_yes_or_no:
        return
    forecasts = [Column.of(table, name) for name in forecast_columns]
    doubtful = [each for each in forecasts if _is_headed_as_no(each, outcome, is_alone=len(forecasts) == 1)]
    if len(forecasts) == 1:
        _check_no_pick_is_unused(table, forecasts[0])
        has_enough = len(forecasts[0].numbers) >= FEWEST_TO_JUDGE_A_SIDE
        if has_enough and not header_role(forecasts[0].header) and _lean(forecasts[0], outcome) < 0:
            doubtful = forecasts
    if not doubtful:
        return
    headers = [each.header for each in doubtful]
    as_no = Choice("If that is the chance that it does not happen", [Setting("side", "no")])
    as_yes = Choice("If that is the chance that it happens", [Setting("side", "yes")])
    left_out = Choice("To leave those out", column_settings("ignore", *headers))
    choices = [as_no if doubtful == forecasts else left_out, as_yes]
    agrees_with_yes = all(_lean(each, outcome) > 0 for each in doubtful)
    raise InputError(
        f"{table.name}: {quoted(headers)} could be the chance of no.",
        choices=choices[::-1] if agrees_with_yes else choices,
    )


def _is_headed_as_no(forecast: Column, outcome: Column | None, is_alone: bool) -> bool:
    # A header's words usually leave out what is in brackets, but P(no) says it there.
    words = header_words(re.sub(r"[()\[\]]", " ", forecast.header[:LONGEST_READ]))
    # Beside an outcome called no_show, prob_no_show is the chance of yes.
    negations = words & (NEGATIONS - (outcome.words if outcome else set()))
    # Alone, prob_0 is the chance of class 0. Beside prob_1 and prob_2, it is the first of several models.
    is_class_zero = is_alone and words - FORECAST_WORDS - {"class"} == {"0"}
    is_a_chance = forecast.is_named_as_forecast or "price" in words
    return bool(negations or is_class_zero) and is_a_chance and not words & AFFIRMATIONS


def _lean(forecast: Column, outcome: Column | None) -> float:
    """Return how much higher the forecasts are, on average, where the thing happened. It is 0 if nothing shows."""
    if outcome is None:
        return 0
    stated, happened = forecast.first_numbers, outcome.first_outcomes
    yes, no = (stated[np.isfinite(stated) & (happened == side)] for side in (1, 0))
    return float(yes.mean() - no.mean()) if len(yes) and len(no) else 0


def _check_no_pick_is_unused(table: Table, forecast: Column) -> None:
    """Ask about a column of yes and no, if the forecasts could be confidence in it.

    One that only says whether the forecast is over 50% is accounted for.
    """
    stated = forecast.first_fractions
    are_all_confident = np.isfinite(stated).any() and not (stated < 0.5).any()
    for name in unused_columns(table):
        column = Column.of(table, name)
        if (
            column.header == forecast.header
            or header_role(column.header) == "outcome"
            or not column.is_yes_or_no
            or column.is_row_number
        ):
            continue
        is_named_so = bool(column.words & PICK_WORDS)
        if (is_named_so or are_all_confident) and (stated[column.first_outcomes == 0] > 0.5).any():
            choices = [
                Choice("If it is the chance of that side", column_settings("pick", column.header)),
                Choice("If it is the chance of yes", column_settings("ignore", column.header)),
            ]
            raise InputError(
                f"{table.name}: '{forecast.header}' could be the chance of yes, or of the side in '{column.header}'.",
                choices=choices if is_named_so else choices[::-1],
            )
