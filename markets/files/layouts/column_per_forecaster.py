from markets.files.columns.forecast_column import forecaster_columns, possible_forecasts, told_forecaster_columns
from markets.files.columns.headers import PERCENT
from markets.files.columns.profile import SMALL, Column
from markets.files.errors import quoted
from markets.files.layouts.base import Arranged, TableLayout
from markets.files.layouts.general import (
    _add_percent_signs,
    _assign_side,
    assign_keys,
    check_outcomes_given,
    finish_arranging,
    unpivot,
)
from markets.files.layouts.given import Given, Tables
from markets.files.table import Table

MOST_NAMED = 50


class ColumnPerForecaster(TableLayout):
    """A row for each question, and a column headed with each forecaster's name."""

    def recognises(self, given: Given) -> bool:
        table = given.forecasts_by_role
        return bool(told_forecaster_columns(table, given.options) or possible_forecasts(table))

    def arrange(self, given: Given) -> Arranged:
        check_outcomes_given(given)
        table = given.forecasts_by_role
        people = forecaster_columns(table, given.options)
        table, questions = assign_keys(given, _assign_side(table, people), people)
        # A note on a row is about its question, and is nobody's reasoning.
        table = table.without_role("rationale")
        if not given.options.probabilities:
            table = _put_on_one_scale(table, people)
        names = {name: PERCENT.sub("", table.header_of(name)).strip() or table.header_of(name) for name in people}
        forecasts = unpivot(table, {name: {"forecaster": names[name]} for name in people})
        description = f"one column per forecaster ({quoted(list(names.values()), MOST_NAMED)})"
        return finish_arranging(given, Tables(forecasts, questions), description)


def _put_on_one_scale(table: Table, people: list[str]) -> Table:
    """Add percent signs to the columns in percent, where one person types 80 and another 0.8."""
    columns = {name: Column.of(table, name) for name in people}
    bare = {name: column for name, column in columns.items() if not column.has_percent_signs}
    has_fractions = {name for name, column in bare.items() if column.numbers.is_between(0, 1, closed="none").any()}
    # Small numbers may be odds, and are left to be asked about.
    large = [name for name, column in bare.items() if (column.numbers > SMALL).any()]
    in_percent = [name for name in large if name not in has_fractions]
    if not has_fractions or not in_percent:
        return table
    note = f"Read {quoted([table.header_of(name) for name in in_percent])} as percentages."
    return table.with_frame(_add_percent_signs(table.frame, in_percent)).with_notes(note)
