"""In a sheet with a column for each forecaster, which columns those are."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from markets.files.columns.headers import PERSON, told_columns, unused_columns
from markets.files.columns.profile import FORECAST_WORDS, PROBABILITY_WORDS, SMALL, Column
from markets.files.columns.scores import _derived_columns
from markets.files.errors import Choice, InputError, column_settings, quoted
from markets.files.options import ReadOptions
from markets.files.table import Table

FEWEST_TO_CORRELATE, AGREEMENT = 8, 0.3
ROUNDED = 0.6
FEWEST_TO_ADD_UP, MOST_PAIRED = 3, 30


def possible_forecasts(table: Table) -> list[str]:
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
    if unclear:
        raise InputError(
            f"{table.name}: {quoted(unclear)} could hold forecasts, or other numbers.",
            choices=[
                Choice("If those are other numbers", column_settings("ignore", *unclear)),
                Choice("If those are forecasters", column_settings(PERSON, *unclear)),
            ],
        )
    people = [name for name, column in columns.items() if name in told or column in clear]
    if not told:
        _check_no_complements(table, [columns[name] for name in people])
    return people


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
