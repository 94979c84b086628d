"""Finds the columns that hold forecasts: one, a range's two, or one for each forecaster.

Columns that were worked out from the forecasts, such as scores and averages, are left out.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from markets.files.columns.profile import FORECAST_WORDS, PROBABILITY_WORDS, SMALL, Column
from markets.files.errors import Choice, InputError, column_settings, quoted
from markets.files.headers import PERSON, normalise_header, told_columns, unused_columns
from markets.files.options import ReadOptions
from markets.files.table import OTHER, Table

# Among other numbers, these are as often a parameter, a price or somebody's name.
LOOSE_HEADERS = ("p", "value", "chance")
MOST_CHOICES = 6

FEWEST_TO_CORRELATE, AGREEMENT = 8, 0.3
ROUNDED = 0.6
FEWEST_TO_ADD_UP, MOST_PAIRED = 3, 30

SCORE_WORDS = {"err", "error", "errors", "sqerr", "sq", "squared", "brier", "loss", "logloss", "residual", "mse", "mae"}
SCORE_WORDS |= {"rps", "crps", "wis", "diff", "difference", "delta", "edge", "points", "pts", "correct", "profit"}
SUMMARIES = ("average", "avg", "mean", "median", "total", "sum", "count", "n", "sd", "std", "spread", "score")
CALENDAR = ("day", "week", "month", "year", "season", "round", "horizon", "lead")
# Scores are often shown to two decimals.
ROUNDING = 0.0051
FEWEST_TO_MATCH = 3
NEAREST = 40


def has_forecast(table: Table) -> bool:
    return "forecast" in table or _has_range(table)


def assign_forecast(table: Table, options: ReadOptions) -> Table:
    """Return the table with a `forecast` column, or ask which column that is.

    Beside a range the column may be empty, until the range is written into it.
    """
    if _has_range(table):
        for end in {"lower", "upper"} - set(table.columns):
            raise InputError(f"{table.name}: a range needs its {end} end too. Name it with --column {end}=HEADER.")
        return table.padded("forecast")
    if "forecast" not in table:
        return _assign_only_candidate(table)
    if not any(told.role == "forecast" for told in told_columns(options)):
        _check_header_is_clear(table)
    return table


def no_forecast_error(table: Table) -> InputError:
    headers = [table.header_of(name) for name in table.columns]
    possible = [Column.of(table, name) for name in possible_forecasts(table)]
    likely = [column for column in possible if column.is_fractions or column.is_named_as_forecast]
    candidates = [column.header for column in (likely or possible)[:MOST_CHOICES]]
    return InputError(
        f"{table.name}: it is not clear which column holds the forecasts, among {quoted(headers, 30)}."
        + ("" if candidates else " Name it with --column forecast=HEADER."),
        choices=[Choice(f"If it is '{header}'", column_settings("forecast", header)) for header in candidates],
    )


def _has_range(table: Table) -> bool:
    return "lower" in table or "upper" in table


def _assign_only_candidate(table: Table) -> Table:
    columns = {name: Column.of(table, name) for name in possible_forecasts(table)}
    named = [name for name, column in columns.items() if column.is_plainly_probabilities]
    named = named or [name for name, column in columns.items() if column.is_named_as_forecast]
    if len(named) != 1:
        raise no_forecast_error(table)
    headers = table.headers | {"forecast": table.header_of(named[0])}
    return replace(table, frame=table.frame.rename({named[0]: "forecast"}), headers=headers)


def _check_header_is_clear(table: Table) -> None:
    header = table.header_of("forecast")
    is_in_parts = "quantile" in table or "option" in table
    if normalise_header(header) not in LOOSE_HEADERS or is_in_parts or Column.of(table, "forecast").has_percent_signs:
        return
    columns = {name: Column.of(table, name) for name in unused_columns(table)}
    numbers = [name for name, column in columns.items() if column.may_be_forecasts or column.is_measure]
    derived = _derived_columns(table)
    if rivals := [table.header_of(name) for name in numbers if name not in derived]:
        choices = [Choice(f"If '{header}' is the forecast", column_settings("forecast", header))]
        possible = [table.header_of(name) for name in possible_forecasts(table) if columns[name].is_fractions]
        choices += [Choice(f"If '{each}' is", column_settings("forecast", each)) for each in possible[:MOST_CHOICES]]
        if possible and "forecaster" not in table:
            choices.append(Choice("If each is a forecaster's", column_settings("forecast", header, *possible)))
        raise InputError(
            f"{table.name}: beside the other numbers here ({quoted(rivals)}), '{header}' need not be the forecast. "
            "A market's dump, for one, calls its market maker's weight p.",
            choices=choices,
        )


def possible_forecasts(table: Table) -> list[str]:
    """Return the unused columns whose values could be forecasts."""
    derived = _derived_columns(table)
    return [name for name in unused_columns(table) if name not in derived and Column.of(table, name).may_be_forecasts]


def told_forecaster_columns(table: Table, options: ReadOptions) -> list[str]:
    told = {each.header for each in told_columns(options) if each.role in (PERSON, "forecast")}
    return [name for name in unused_columns(table) if table.header_of(name).casefold() in told]


def forecaster_columns(table: Table, options: ReadOptions) -> list[str]:
    """Return the forecasters' columns, in a sheet with a column for each."""
    told = told_forecaster_columns(table, options)
    if any(each.role == "forecast" for each in told_columns(options)):
        return told
    columns = {name: Column.of(table, name) for name in unused_columns(table)}
    possible = [columns[name] for name in possible_forecasts(table) if name not in told]
    possible = _drop_other_predictions(possible)
    clear = _clear_forecasts([*(columns[name] for name in told), *possible])
    # Where headers say which columns are forecasts, other numbers are in doubt only if they look like chances.
    are_named = any(column.words & FORECAST_WORDS for column in clear)
    unclear = [each.header for each in possible if each not in clear and (_look_like_chances(each) or not are_named)]
    people = [name for name, column in columns.items() if name in told or column in clear]
    left_out = [columns[name] for name in _left_out_for_their_names(table) if name not in told]
    unclear += [each.header for each in left_out if not _is_computed(each, [columns[name] for name in people], table)]
    if unclear:
        raise InputError(
            f"{table.name}: {quoted(unclear)} could hold forecasts, or other numbers.",
            choices=[
                Choice("If those are other numbers", column_settings("ignore", *unclear)),
                Choice("If those are forecasters", column_settings(PERSON, *unclear)),
            ],
        )
    if not told:
        _check_no_complements(table, [columns[name] for name in people])
    return people


def _left_out_for_their_names(table: Table) -> list[str]:
    """Return the columns that look like forecasts, but are headed like a score or a summary."""
    derived = _derived_columns(table)
    columns = {name: Column.of(table, name) for name in unused_columns(table) if name in derived}
    return [
        name
        for name, column in columns.items()
        if column.may_be_forecasts and column.is_numeric and _look_like_chances(column) and not column.is_row_number
    ]


def _is_computed(column: Column, forecasts: Sequence[Column], table: Table) -> bool:
    """Return whether a column can be worked out from the forecasts: as a loss, a difference, or a summary of those."""
    if not forecasts:
        return False
    stated = np.ma.masked_invalid([each.first_fractions for each in forecasts])
    inputs = [stated]
    if "outcome" in table:
        error = np.ma.abs(stated - np.ma.masked_invalid(Column.of(table, "outcome").first_outcomes))
        inputs += [error, error**2, 1 - error**2, 2 * error**2, -np.ma.log(1 - error), -np.ma.log2(1 - error)]
    summaries: list[Callable[..., np.ndarray]] = [np.ma.mean, np.ma.median, np.ma.std, np.ma.ptp, np.ma.sum]
    summaries += [partial(np.ma.std, ddof=1)] if len(forecasts) > 1 else []
    candidates = [summary(each, axis=0) for each in inputs for summary in summaries]
    candidates += [row for losses in inputs[1:] for row in losses]
    candidates += [one - two for each in inputs for one, two in combinations(each[:MOST_PAIRED], 2)]
    values = np.ma.abs(np.ma.masked_invalid(column.first_numbers))
    gaps = (np.ma.abs(np.ma.abs(each) - values / scale).compressed() for each in candidates for scale in (1, 100))
    return any(len(gap) and (gap <= ROUNDING).all() for gap in gaps)


def _drop_other_predictions(columns: list[Column]) -> list[Column]:
    """Drop the columns that hold a model's other predictions, such as a class or a number of goals.

    This applies only beside a column that plainly holds probabilities.
    """
    if not any(each.is_plainly_probabilities for each in columns):
        return columns
    return [each for each in columns if _look_like_chances(each) or each.words & PROBABILITY_WORDS]


def _look_like_chances(column: Column) -> bool:
    is_percentages = column.has_percent_signs or ((column.numbers > SMALL).any() and _looks_typed(column))
    return column.is_fractions or is_percentages or not column.is_numeric


def _clear_forecasts(columns: Sequence[Column]) -> list[Column]:
    """Return the columns of probabilities or percentages, and those that correlate with them.

    If none is clearly either, return all.
    """
    fractions = [each for each in columns if each.is_fractions]
    marked = [each for each in columns if each.has_percent_signs or not each.is_numeric or each.words & FORECAST_WORDS]
    large = [each for each in columns if (each.numbers > SMALL).any()]
    if named := [each for each in fractions if each.words & FORECAST_WORDS]:
        # Other fractions may be a model's features or settings, which seldom move with its forecast.
        rivals = [each for each in fractions if len(each.numbers) < FEWEST_TO_CORRELATE or _correlates(each, named)]
        return [*rivals, *marked]
    # Among fractions, whole numbers are percentages only if they are rounded, or correlate with the rest.
    percentages = [each for each in large if not fractions or _looks_typed(each)]
    clear = [*fractions, *marked, *percentages]
    return [each for each in columns if not clear or each in clear or _correlates(each, clear)]


def _looks_typed(column: Column) -> bool:
    """Return whether most numbers are multiples of 5, as the percentages that people type are.

    Zeros show nothing, since counts are full of them.
    """
    stated = column.numbers.filter(column.numbers != 0)
    return len(stated) > 0 and (stated % 5 == 0).sum() >= ROUNDED * len(stated)


def _correlates(column: Column, clear: Sequence[Column]) -> bool:
    for other in clear[:MOST_PAIRED]:
        both = np.isfinite(column.first_numbers + other.first_numbers)
        one, two = column.first_numbers[both], other.first_numbers[both]
        if both.sum() >= FEWEST_TO_CORRELATE and one.std() and two.std() and np.corrcoef(one, two)[0, 1] > AGREEMENT:
            return True
    return False


def _check_no_complements(table: Table, people: Sequence[Column]) -> None:
    """Ask about columns that always add up to 1: they may be one forecast's sides or options."""
    if len(people) > MOST_PAIRED:
        return
    headers = [each.header for each in people]
    pairs = [(one.header, two.header) for one, two in combinations(people, 2) if _add_up([one, two])]
    if pairs:
        sides = [
            [header for header in headers if header not in dropped]
            for dropped in reversed(list(zip(*pairs, strict=True)))
        ]
    elif len(people) > 2 and _add_up(people):
        sides = [[header] for header in headers]
    else:
        return
    raise InputError(
        f"{table.name}: {quoted(pairs[0] if pairs else headers)} always add up to 100%, "
        "so they may be sides of one forecast.",
        choices=[
            *(Choice(f"If the outcome is about {quoted(kept)}", column_settings("forecast", *kept)) for kept in sides),
            Choice("If each is a forecaster's", column_settings("forecast", *headers)),
        ],
    )


def _add_up(columns: Sequence[Column]) -> bool:
    totals = np.sum([each.first_numbers for each in columns], axis=0)
    totals = totals[np.isfinite(totals)]
    are_named = all(each.words & FORECAST_WORDS for each in columns)
    if len(totals) < (1 if are_named else FEWEST_TO_ADD_UP) or all(
        len(set(each.numbers)) == 1 < len(totals) for each in columns
    ):
        return False
    return any(np.allclose(totals, whole, rtol=0.011, atol=0) for whole in (1, 100))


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
    if column.is_row_number or column.is_dates or normalise_header(column.header) in (*SUMMARIES, *CALENDAR):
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
        on_its_left.append(_possible_losses(column.first_fractions, happened))


def _possible_losses(stated: np.ndarray, happened: np.ndarray) -> np.ndarray:
    """Return a row for each of the absolute error, two squared errors and two log losses.

    They are NaN where a forecast was certain.
    """
    error = np.abs(stated - happened)
    error = np.where((error > 0) & (error < 1), error, np.nan)
    return np.array([error, error**2, 2 * error**2, -np.log1p(-error), -np.log2(1 - error)])


def _matches_a_loss(values: np.ndarray, losses: np.ndarray, happened: np.ndarray) -> bool:
    gaps = np.abs(losses - values)
    if (gaps > ROUNDING).any(axis=1).all():
        return False
    compared = np.isfinite(gaps[0])
    return bool(compared.sum() >= FEWEST_TO_MATCH and (happened[compared] == 1).any())
