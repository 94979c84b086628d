"""A column headed "team" or "name" may hold the forecasters, or what they forecast."""

from markets.files.columns.headers import plain, told_columns
from markets.files.columns.splitting import count_contradictions, label_columns
from markets.files.options import ReadOptions
from markets.files.table import Table

# Headers that may hold forecasters or what they forecast. Those in PEOPLE_HEADERS are usually people.
PEOPLE_HEADERS, LOOSE_FORECASTERS = ("name", "person"), ("name", "person", "team", "player")


def settle_forecaster(table: Table, options: ReadOptions) -> Table:
    """Take the role of forecaster from a column, such as "team", that holds what was forecast."""
    header = table.header_of("forecaster")
    is_told = any(told.role == "forecaster" for told in told_columns(options))
    if "forecaster" not in table or is_told or plain(header) not in LOOSE_FORECASTERS or _names_forecasters(table):
        return table
    return table.without_role("forecaster")


def _names_forecasters(table: Table) -> bool:
    """Return whether the supposed column of forecasters really holds forecasters.

    Forecasters share questions and agree on their outcomes. Two teams in a match have opposite
    outcomes.
    """
    frame, is_people = table.frame, plain(table.header_of("forecaster")) in PEOPLE_HEADERS
    if "question" not in table and "outcome" not in table:
        # A row for each person, or forecasts whose questions are in another file.
        return "forecast" not in table or not frame["forecaster"].is_unique().all()
    if "question" in table and (frame["forecaster"].n_unique() == 1 or (is_people and "forecast" in table)):
        return True
    dated = ["submitted_at"] if "submitted_at" in table else []
    labels = [name for name in label_columns(table) if not frame[name].is_unique().all()]
    key = ["question"] if "question" in table else labels or dated
    if key and "question" not in table and count_contradictions(frame, key):
        key = [*dict.fromkeys([*key, *dated])]
    if not key:
        return False
    meetings = frame.n_unique([*key, "forecaster"]) - frame.n_unique(key)
    return meetings > 0 and 10 * count_contradictions(frame, key) < meetings
