from dataclasses import replace

from markets.files.columns.forecast_column import assign_forecast, has_forecast
from markets.files.columns.splitting import FILE, label_columns
from markets.files.layouts.base import Arranged, TableLayout
from markets.files.layouts.general import (
    SOLE_FORECASTER,
    _assign_side,
    _assign_sole_forecaster,
    assign_keys,
    check_outcomes_given,
    finish_arranging,
)
from markets.files.layouts.given import Given, Tables
from markets.files.table import OTHER, Table


class Journal(TableLayout):
    """A table that names no forecaster: one person's, or one for each file on the same questions."""

    def recognises(self, given: Given) -> bool:
        return has_forecast(given.forecasts_by_role)

    def arrange(self, given: Given) -> Arranged:
        check_outcomes_given(given)
        journal = _assign_side(assign_forecast(given.forecasts_by_role, given.options))
        if OTHER + FILE in journal and _files_share_questions(journal):
            by_file = replace(journal, frame=journal.frame.rename({OTHER + FILE: "forecaster"}))
            return finish_arranging(given, assign_keys(given, by_file), "one forecaster to a file")
        forecasts, questions = assign_keys(given, journal)
        description = f"a personal journal, as the forecaster '{SOLE_FORECASTER}'"
        return finish_arranging(given, Tables(_assign_sole_forecaster(forecasts), questions), description)


def _files_share_questions(journal: Table) -> bool:
    described_by = [*label_columns(journal), *(["submitted_at"] if "submitted_at" in journal else [])]
    key = ["question"] if "question" in journal else described_by
    return bool(key) and journal.frame.n_unique([*key, OTHER + FILE]) > journal.frame.n_unique(key)
