from markets.files.columns.headers import OPTION_PREFIX
from markets.files.columns.option_columns import OptionSet, option_sets
from markets.files.columns.profile import Column
from markets.files.errors import Choice, InputError, Setting, quoted
from markets.files.layouts.base import Arranged, TableLayout
from markets.files.layouts.general import SOLE_FORECASTER, assign_keys, check_outcomes_given, finish_arranging, unpivot
from markets.files.layouts.given import Given, Tables
from markets.files.table import Table


class ColumnPerOption(TableLayout):
    """A row for each forecast, with a column for each of its question's options."""

    def recognises(self, given: Given) -> bool:
        return bool(_option_sets(given))

    def arrange(self, given: Given) -> Arranged:
        check_outcomes_given(given)
        table, sets = given.forecasts_by_role, _option_sets(given)
        labels: dict[str, dict[str, str]] = {}
        for stem, columns in sets.items():
            forecaster = {} if "forecaster" in table else {"forecaster": stem if len(sets) > 1 else SOLE_FORECASTER}
            labels |= {name: {"option": option, **forecaster} for option, name in columns.items()}
        first, *others = sets.values()
        # One set may be probabilities, and another odds.
        scales = {Column.of(table, next(iter(columns.values()))).is_fractions for columns in sets.values()}
        if others and ("forecaster" in table or len(scales) > 1):
            raise InputError(
                f"{table.name}: each row has several sets of options ({quoted(list(sets))}).",
                choices=[
                    Choice(f"To score '{stem}'", _option_settings(table, columns)) for stem, columns in sets.items()
                ],
            )
        table, questions = assign_keys(given, table, labels)
        description = f"one column per option ({quoted(list(first))})"
        return finish_arranging(given, Tables(unpivot(table, labels), questions), description)


def _option_settings(table: Table, columns: OptionSet) -> list[Setting]:
    return [Setting("column", f"{OPTION_PREFIX}{option}={table.header_of(name)}") for option, name in columns.items()]


def _option_sets(given: Given) -> dict[str, OptionSet]:
    tables = [each for each in (given.forecasts_by_role, given.questions_by_role) if each and "outcome" in each]
    return option_sets(given.forecasts_by_role, Column.of(tables[0], "outcome") if tables else None, given.options)
