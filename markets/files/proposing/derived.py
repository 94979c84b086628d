"""Finds the columns that can be computed from forecasts and their outcomes, such as losses and averages."""

import warnings
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from markets.files.proposing.column import Column

# Scores are often shown to two decimals.
ROUNDING = 0.0051
FEWEST_TO_MATCH, ROWS_TO_MATCH, MOST_PAIRED = 3, 100, 10


class Derivations:
    """What can be computed from some forecasts, on the first sampled rows. Each row of a matrix is one formula."""

    def __init__(self, forecasts: Sequence[Column], happened: np.ndarray) -> None:
        chances = np.array([each.chances[:ROWS_TO_MATCH] for each in forecasts])
        self._has_yes = bool((happened[:ROWS_TO_MATCH] == 1).any())
        # Rows that nobody answered, and certain forecasts that were wrong, give no finite number.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            error, edge = np.abs(chances - happened[:ROWS_TO_MATCH]), np.abs(chances - 0.5)
            losses = [error**2, 2 * error**2, 1 - error**2, np.log(1 - error), np.log2(1 - error)]
            each_kind = [chances, error, *losses]
            averages = [average(each, axis=0) for each in each_kind for average in (np.nanmean, np.nanmedian)]
            spreads = [spread(each, axis=0) for each in each_kind for spread in (np.nansum, np.nanstd)]
            spreads += [np.nanmax(chances, axis=0) - np.nanmin(chances, axis=0), np.nanstd(chances, axis=0, ddof=1)]
            gaps = [one - two for each in each_kind for one, two in combinations(each[:MOST_PAIRED], 2)]
        self._losses = np.vstack(losses)
        self._copies = np.vstack([happened[:ROWS_TO_MATCH], chances, 1 - chances, error, *averages])
        self._others = np.vstack([*spreads, *gaps, 1 - error, edge, 2 * edge, edge + 0.5])

    def explain(self, column: Column, is_beside_one_forecast: bool = False) -> bool:
        """Return whether a column can be left out unasked.

        A copy or an average may be an entrant, and a difference may match by chance, so for those the header must
        agree too, unless another column is plainly the one forecast.
        """
        if is_beside_one_forecast or column.says("score", "no", "outcome"):
            return any(_matches(column, each, 1) for each in (self._losses, self._copies, self._others))
        return self._has_yes and _matches(column, self._losses, FEWEST_TO_MATCH)

    def suggest(self, column: Column) -> bool:
        """Return whether a column is probably computed, though it may have to be asked about."""
        return self.explain(column) or _matches(
            column, self._copies, 1 if column.says("probability") else FEWEST_TO_MATCH
        )


def _matches(column: Column, formulas: np.ndarray, fewest: int) -> bool:
    """Return whether a column equals any formula on most of its rows, but for its sign, rounding and a percentage."""
    values = np.abs(column.values[:ROWS_TO_MATCH])
    fewest = max(fewest, np.isfinite(values).sum() // 2)
    for scale in (1, 100) if column.top > 1 or column.has_percent_signs else (1,):
        gaps = np.abs(np.abs(formulas) - values / scale)
        is_compared = np.isfinite(gaps)
        if (~(is_compared & (gaps > ROUNDING)).any(axis=1) & (is_compared.sum(axis=1) >= fewest)).any():
            return True
    return False
