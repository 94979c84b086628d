"""Columns that were worked out from the forecasts, and so are nobody's."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from markets.files.columns.headers import plain, unused_columns
from markets.files.columns.profile import Column
from markets.files.table import OTHER, Table

SCORE_WORDS = {"err", "error", "errors", "sqerr", "sq", "squared", "brier", "loss", "logloss", "residual", "mse", "mae"}
SCORE_WORDS |= {"rps", "crps", "wis", "diff", "difference", "delta", "edge", "points", "pts", "correct", "profit"}
SUMMARIES = ("average", "avg", "mean", "median", "total", "sum", "count", "n", "sd", "std", "spread", "score")
CALENDAR = ("day", "week", "month", "year", "season", "round", "horizon", "lead")
# Scores are often shown to two decimals.
ROUNDING = 0.0051
FEWEST_TO_MATCH = 3
NEAREST = 40


def _derived_columns(table: Table) -> set[str]:
    """Return the unused columns that hold scores, summaries or the like, and so no forecasts."""
    columns = {name: Column.of(table, name) for name in table.columns if name.startswith(("forecast", OTHER))}
    beside = list(columns.values())
    derived = {name for name in unused_columns(table) if _is_derived(columns[name], beside)}
    if "outcome" in table:
        derived |= set(_losses_among(columns, Column.of(table, "outcome"))) - {"forecast", "forecaster"}
    return derived


def _is_derived(column: Column, beside: Sequence[Column]) -> bool:
    """Return whether a column is a row number, a date, a score, or a summary of other columns."""
    if column.is_row_number or column.is_dates or plain(column.header) in (*SUMMARIES, *CALENDAR):
        return True
    # P(loss) is a forecast.
    if column.words & SCORE_WORDS and not column.words & {"prob", "probability", "p", "chance"}:
        return True
    if "rank" in column.words and not column.is_fractions:
        return True
    return "score" in column.words and any(each.words < column.words and each.may_be_forecasts for each in beside)


def _losses_among(columns: dict[str, Column], outcome: Column) -> Iterator[str]:
    """Yield the columns whose values are a loss of a column to their left.

    Each of two columns can be the other's absolute error, so the one on the right is taken as
    derived.
    """
    happened = outcome.first_outcomes
    on_its_left: deque[np.ndarray] = deque(maxlen=NEAREST)
    for name, column in columns.items():
        if not column.may_be_forecasts:
            continue
        values = column.first_numbers
        if any(_matches_a_loss(values, losses, happened) for losses in on_its_left):
            yield name
        on_its_left.append(_possible_losses(values, happened))


def _possible_losses(stated: np.ndarray, happened: np.ndarray) -> np.ndarray:
    """Return a row for each of the absolute error, two squared errors and two log losses.

    They are NaN where a forecast was certain.
    """
    error = np.abs(stated / (100 if (stated > 1).any() else 1) - happened)
    error = np.where((error > 0) & (error < 1), error, np.nan)
    return np.array([error, error**2, 2 * error**2, -np.log1p(-error), -np.log2(1 - error)])


def _matches_a_loss(values: np.ndarray, losses: np.ndarray, happened: np.ndarray) -> bool:
    gaps = np.abs(losses - values)
    if (gaps > ROUNDING).any(axis=1).all():
        return False
    compared = np.isfinite(gaps[0])
    return bool(compared.sum() >= FEWEST_TO_MATCH and (happened[compared] == 1).any())
