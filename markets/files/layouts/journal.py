from dataclasses import replace

from markets.files.columns.forecast_column import has_forecast, with_forecast
from markets.files.columns.splitting import FILE, labels_in
from markets.files.layouts.base import Arranged, TableLayout
from markets.files.layouts.general import SOLE_FORECASTER, arranged, check_outcomes_given, keyed, signed, with_one_side
from markets.files.layouts.given import Given, Tables
from markets.files.table import OTHER, Table


class Journal(TableLayout):
    """A table that names no forecaster: one person's, or one for each file on the same questions."""

    def recognises(self, given: Given) -> bool:
        return has_forecast(given.forecasts_by_role)

    def arrange(self, given: Given) -> Arranged:
        check_outcomes_given(given)
        journal = with_one_side(with_forecast(given.forecasts_by_role, given.options))
        if OTHER + FILE in journal and _files_share_questions(journal):
            by_file = replace(journal, frame=journal.frame.rename({OTHER + FILE: "forecaster"}))
            return arranged(given, keyed(given, by_file), "one forecaster to a file")
        forecasts, questions = keyed(given, journal)
        description = f"a personal journal, as the forecaster '{SOLE_FORECASTER}'"
        return arranged(given, Tables(signed(forecasts), questions), description)


def _files_share_questions(journal: Table) -> bool:
    described_by = [*labels_in(journal), *(["submitted_at"] if "submitted_at" in journal else [])]
    key = ["question"] if "question" in journal else described_by
    return bool(key) and journal.frame.n_unique([*key, OTHER + FILE]) > journal.frame.n_unique(key)
