from markets.files.columns.forecast_column import assign_forecast
from markets.files.layouts.base import Arranged, TableLayout
from markets.files.layouts.general import _assign_side, assign_keys, check_outcomes_given, finish_arranging
from markets.files.layouts.given import Given, ZippedNames


class RowPerForecast(TableLayout):
    """A row for each forecast, naming its forecaster. The questions may be in a second file."""

    zipped_names = ZippedNames(forecasts="forecasts.csv", questions="questions.csv")

    def recognises(self, given: Given) -> bool:
        return "forecaster" in given.forecasts_by_role

    def arrange(self, given: Given) -> Arranged:
        check_outcomes_given(given)
        table = _assign_side(assign_forecast(given.forecasts_by_role, given.options))
        return finish_arranging(given, assign_keys(given, table), "one row per forecast")
