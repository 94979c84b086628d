from markets.files.columns.forecast_column import no_forecast_error
from markets.files.columns.roles import assign_evidence
from markets.files.errors import InputError
from markets.files.layouts.base import Arranged, TableLayout
from markets.files.layouts.general import assign_keys
from markets.files.layouts.given import Given


class QuestionsAlone(TableLayout):
    """A table with no forecasts: new questions, or outcomes, to import."""

    def recognises(self, given: Given) -> bool:
        """Accept any input, since no other layout found a forecast in it."""
        return True

    def arrange(self, given: Given) -> Arranged:
        if not (given.known or given.options.is_import):
            if not len(given.tables.forecasts.frame):
                raise InputError(f"{given.tables.forecasts.name}: there is no question or forecast under a header.")
            raise no_forecast_error(given.forecasts_by_role)
        table, questions = assign_keys(given, assign_evidence(given.forecasts_by_role))
        return Arranged(table.padded("forecaster", "forecast", "outcome"), questions, "questions alone")
