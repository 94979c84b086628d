"""Asks about what could change a board without any cell being wrong: a forecast's side, and a pick beside it."""

import re
from collections.abc import Sequence

import numpy as np

from markets.files.columns.headers import LONGEST_READ, header_role, header_words, unused_columns
from markets.files.columns.profile import FORECAST_WORDS, Column
from markets.files.errors import Choice, InputError, Setting, column_settings, quoted
from markets.files.options import ReadOptions
from markets.files.table import Table

NEGATIONS = {"no", "not", "non", "false", "negative", "neg", "against", "fail", "failure", "lose", "loss", "0"}
# With one of these too, a header gives its scale, as in "Probability (0-1)".
AFFIRMATIONS = {"yes", "true", "1", "100"}
PICK_WORDS = FORECAST_WORDS | {"pick", "side", "guess", "answer", "bet", "call", "selection"}
FEWEST_TO_JUDGE_A_SIDE = 8


def check_side_is_clear(table: Table, forecast_columns: Sequence[str], options: ReadOptions) -> None:
    """Ask which side yes-or-no forecasts are for, unless everything about them says that it is yes."""
    outcome = Column.of(table, "outcome") if "outcome" in table else None
    has_other_sides = {"pick", "option", "options", "quantile", "lower"} & set(table.columns)
    if options.side or has_other_sides or (outcome and len(outcome.filled) and not outcome.is_yes_or_no):
        return
    forecasts = [Column.of(table, name) for name in forecast_columns]
    doubtful = [each.header for each in forecasts if _is_headed_as_no(each, outcome)]
    if len(forecasts) == 1:
        _check_no_pick_is_unused(table, forecasts[0])
        if outcome and not header_role(forecasts[0].header) and _runs_against(forecasts[0], outcome):
            doubtful = [forecasts[0].header]
    if doubtful:
        as_no = Choice("If that is the chance that it does not happen", [Setting("side", "no")])
        left_out = Choice("To leave those out", column_settings("ignore", *doubtful))
        raise InputError(
            f"{table.name}: {quoted(doubtful)} could be the chance of no.",
            choices=[
                as_no if len(doubtful) == len(forecasts) else left_out,
                Choice("If that is the chance that it happens", [Setting("side", "yes")]),
            ],
        )


def _is_headed_as_no(forecast: Column, outcome: Column | None) -> bool:
    # A header's words usually leave out what is in brackets, but P(no) says it there.
    words = header_words(re.sub(r"[()\[\]]", " ", forecast.header[:LONGEST_READ]))
    # Beside an outcome called no_show, prob_no_show is the chance of yes.
    negations = words & (NEGATIONS - (outcome.words if outcome else set()))
    return bool(negations) and forecast.is_named_as_forecast and not words & AFFIRMATIONS


def _runs_against(forecast: Column, outcome: Column) -> bool:
    """Return whether the forecasts are lower, on average, where the thing happened."""
    stated, happened = forecast.first_numbers, outcome.first_outcomes
    yes, no = (stated[np.isfinite(stated) & (happened == side)] for side in (1, 0))
    return bool(len(yes) and len(no) and len(yes) + len(no) >= FEWEST_TO_JUDGE_A_SIDE and yes.mean() < no.mean())


def _check_no_pick_is_unused(table: Table, forecast: Column) -> None:
    """Ask about a column of yes and no, if the forecasts could be confidence in it.

    One that only says whether the forecast is over 50% is accounted for.
    """
    stated = forecast.first_numbers / (100 if (forecast.first_numbers > 1).any() else 1)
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
        if (column.words & PICK_WORDS or are_all_confident) and (stated[column.first_outcomes == 0] > 0.5).any():
            raise InputError(
                f"{table.name}: '{forecast.header}' could be the chance of yes, or of the side in '{column.header}'.",
                choices=[
                    Choice("If it is the chance of that side", column_settings("pick", column.header)),
                    Choice("If it is the chance of yes", column_settings("ignore", column.header)),
                ],
            )
