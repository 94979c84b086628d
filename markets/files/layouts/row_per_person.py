import re

import polars as pl

from markets.files.cells.outcomes import apply_outcome_meanings
from markets.files.cells.spelling import folded
from markets.files.columns.forecast_column import has_forecast, possible_forecasts
from markets.files.columns.headers import PERCENT, unused_columns
from markets.files.columns.question_column import assign_own_key
from markets.files.layouts.base import Arranged, TableLayout
from markets.files.layouts.general import check_outcomes_given, unpivot
from markets.files.layouts.given import Given
from markets.files.table import ROW, Table

# What the row of outcomes has in place of a name.
OUTCOME_ROWS = ("outcome", "outcomes", "result", "results", "resolution", "actual", "answer", "answers", "answer key")
NUMBERED = re.compile(r"\W*+(?:q|question)?\W*+([0-9]+)\b[\W_]*(.*)", re.IGNORECASE | re.DOTALL)


class RowPerPerson(TableLayout):
    """A form's export: a row for each person, and a column for each question."""

    def recognises(self, given: Given) -> bool:
        table = given.forecasts_by_role
        if "forecaster" not in table or has_forecast(table) or {"question", "outcome"} & set(table.columns):
            return False
        return bool(_question_keys_by_column(given))

    def arrange(self, given: Given) -> Arranged:
        table, keys = given.forecasts_by_role, _question_keys_by_column(given)
        questions = _listed_questions(given)
        outcomes = table.frame.filter(_is_outcome_row())
        people = table.with_frame(table.frame.filter(~_is_outcome_row())).without_role("rationale")
        forecasts = unpivot(people, {name: {"question": key} for name, key in keys.items()})
        if len(outcomes):
            by_key = {key: outcomes[name][-1] for name, key in keys.items()}
            forecasts = forecasts.with_frame(
                forecasts.frame.with_columns(outcome=pl.col("question").replace_strict(by_key))
            )
            forecasts = apply_outcome_meanings(forecasts, given.options).with_notes(
                f"{table.place(outcomes[ROW][-1])} gave the outcomes."
            )
        elif not questions and not given.known:
            check_outcomes_given(given)
            forecasts = forecasts.padded("outcome")
        return Arranged(forecasts, questions, f"one row per person, on {len(keys):,} question(s)")


def _is_outcome_row() -> pl.Expr:
    return pl.col("forecaster").str.to_lowercase().str.strip_chars(" :*").is_in(OUTCOME_ROWS)


def _listed_questions(given: Given) -> Table | None:
    return given.questions_by_role and assign_own_key(given.questions_by_role)


def _question_keys_by_column(given: Given) -> dict[str, str]:
    """Map each column to the key of its question.

    A header names a question by its key, its title or its number. With no list of questions, it is
    a new one.
    """
    table, questions = given.forecasts_by_role, _listed_questions(given)
    listed = [(key, row.terms.title) for key, row in given.known.items()]
    listed += questions.padded("title").frame.select("question", "title").rows() if questions else []
    by_name = {folded(name): key for key, title in listed for name in (title, key) if name}
    by_number = {found[1]: key for key, _ in listed if (found := NUMBERED.fullmatch(key)) and not found[2]}
    keys = {}
    for name in unused_columns(table):
        header = table.header_of(name)
        wording, numbered = PERCENT.sub("", header).strip(), NUMBERED.fullmatch(header)
        key = by_name.get(folded(header)) or by_name.get(folded(wording))
        if numbered and not key:
            key = by_name.get(folded(numbered[2])) or by_number.get(numbered[1])
        if key:
            keys[name] = key
    if questions:
        return keys
    people = table.with_frame(table.frame.filter(~_is_outcome_row()))
    new = [name for name in possible_forecasts(people) if name not in keys]
    return keys | {name: table.header_of(name) for name in new} if keys or len(new) > 1 else {}
