"""A forecast is in one column, or is a range in two."""

from dataclasses import replace

from markets.files.columns.headers import plain, told_columns, unused_columns
from markets.files.columns.people import possible_forecasts
from markets.files.columns.profile import Column
from markets.files.columns.scores import _derived_columns
from markets.files.errors import Choice, InputError, column_settings, quoted
from markets.files.options import ReadOptions
from markets.files.table import Table

# Among other numbers, these are as often a parameter, a price or somebody's name.
LOOSE_HEADERS = ("p", "value", "chance")
MOST_CHOICES = 6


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
    if plain(header) not in LOOSE_HEADERS or is_in_parts or Column.of(table, "forecast").has_percent_signs:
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
