from markets.files.columns.forecast_column import with_forecast
from markets.files.layouts.base import Arranged, TableLayout
from markets.files.layouts.general import arranged, check_outcomes_given, keyed, with_one_side
from markets.files.layouts.given import Given, ZippedNames


class RowPerForecast(TableLayout):
    """A row for each forecast, naming its forecaster. The questions may be in a second file."""

    zipped_names = ZippedNames(forecasts="forecasts.csv", questions="questions.csv")

    def recognises(self, given: Given) -> bool:
        return "forecaster" in given.forecasts_by_role

    def arrange(self, given: Given) -> Arranged:
        check_outcomes_given(given)
        table = with_one_side(with_forecast(given.forecasts_by_role, given.options))
        return arranged(given, keyed(given, table), "one row per forecast")
