"""The layouts of tables with the user's own headers, and the steps that they share."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from markets.files.cells.outcomes import apply_outcome_meanings
from markets.files.cells.spelling import folded
from markets.files.columns.forecast_column import (
    assign_forecast,
    forecaster_columns,
    has_forecast,
    no_forecast_error,
    possible_forecasts,
    told_forecaster_columns,
)
from markets.files.columns.outcome_column import no_outcome_error
from markets.files.columns.picks import apply_picks, assign_forecast_side
from markets.files.columns.profile import SMALL, Column
from markets.files.columns.question_column import assign_own_key, assign_shared_key
from markets.files.columns.roles import assign_evidence
from markets.files.columns.splitting import FILE, check_nothing_merged, label_columns
from markets.files.columns.unaccounted import check_side_is_clear
from markets.files.decoding.allowance import check_room
from markets.files.decoding.grids import count_characters
from markets.files.errors import InputError, quoted
from markets.files.headers import PERCENT, unused_columns
from markets.files.layouts.base import Arranged, TableLayout
from markets.files.layouts.given import Given, Tables, ZippedNames
from markets.files.table import HEADER, OTHER, ROW, Table

MOST_NAMED = 50

# What the row of outcomes has in place of a name.
OUTCOME_ROWS = ("outcome", "outcomes", "result", "results", "resolution", "actual", "answer", "answers", "answer key")
NUMBERED = re.compile(r"\W*+(?:q|question)?\W*+([0-9]+)\b[\W_]*(.*)", re.IGNORECASE | re.DOTALL)

SOLE_FORECASTER = "me"


class RowPerForecast(TableLayout):
    """A row for each forecast, naming its forecaster. The questions may be in a second file."""

    zipped_names = ZippedNames(forecasts="forecasts.csv", questions="questions.csv")

    def recognises(self, given: Given) -> bool:
        return "forecaster" in given.forecasts_by_role

    def arrange(self, given: Given) -> Arranged:
        check_outcomes_given(given)
        table = _assign_side(given, assign_forecast(given.forecasts_by_role, given.options))
        return finish_arranging(given, assign_keys(given, table), "one row per forecast")


class Journal(TableLayout):
    """A table that names no forecaster: one person's, or one for each file on the same questions."""

    def recognises(self, given: Given) -> bool:
        return has_forecast(given.forecasts_by_role)

    def arrange(self, given: Given) -> Arranged:
        check_outcomes_given(given)
        journal = _assign_side(given, assign_forecast(given.forecasts_by_role, given.options))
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


class ColumnPerForecaster(TableLayout):
    """A row for each question, and a column headed with each forecaster's name."""

    def recognises(self, given: Given) -> bool:
        table = given.forecasts_by_role
        return bool(told_forecaster_columns(table, given.options) or possible_forecasts(table))

    def arrange(self, given: Given) -> Arranged:
        check_outcomes_given(given)
        table = given.forecasts_by_role
        people = forecaster_columns(table, given.options)
        table, questions = assign_keys(given, _assign_side(given, table, people), people)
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


def check_outcomes_given(given: Given) -> None:
    """Refuse input that has no outcomes.

    An import may be of open questions, unless a column looks as if it might be their outcomes.
    """
    table = given.forecasts_by_role
    if "outcome" not in table and not given.questions_by_role and not given.known:
        refusal = no_outcome_error(table, [Column.of(table, name) for name in unused_columns(table)])
        if refusal.choices or not given.options.is_import:
            raise refusal


def assign_keys(given: Given, table: Table, forecast_columns: Collection[str] = ()) -> Tables:
    """Give the forecasts, and any table of questions, a `question` column.

    `forecast_columns` are the columns that hold forecasts, other than the one with that role.
    """
    if questions := given.questions_by_role:
        if "option" in table and "options" in questions and not _has_lists(questions.frame["options"]):
            # The column describes the options in prose, so they are taken from the forecasts' rows.
            questions = questions.without_role("options")
        return Tables(*assign_shared_key(table, questions, forecast_columns))
    return Tables(assign_own_key(table, forecast_columns))


def _has_lists(cells: pl.Series) -> bool:
    return bool(cells.str.contains(r"\||^\[").any() or (cells == "").all())


def _assign_side(given: Given, table: Table, forecast_columns: Sequence[str] = ("forecast",)) -> Table:
    check_side_is_clear(table, forecast_columns, given.options)
    return assign_forecast_side(table, [table.header_of(name) for name in forecast_columns])


def unpivot(table: Table, labels: dict[str, dict[str, str]]) -> Table:
    """Return a row for each cell of the columns in `labels`.

    `labels` gives each column the forecaster, question or option that its cells belong to.
    """
    shared = [name for name in table.columns if name not in labels]
    repeated = count_characters(table.frame.select(shared)) * len(labels)
    check_room(table.name, forecasts=len(table.frame) * len(labels), characters=repeated)
    # A header's percent sign goes onto each of its numbers, since they are about to share one column.
    frame = _add_percent_signs(table.frame, [name for name in labels if PERCENT.search(table.header_of(name))])
    frame = frame.unpivot(list(labels), index=[ROW, *shared], variable_name=HEADER, value_name="forecast")
    roles = next(iter(labels.values()))
    frame = frame.with_columns(
        *(
            pl.col(HEADER).replace_strict({name: each[role] for name, each in labels.items()}).alias(role)
            for role in roles
        ),
        pl.col(HEADER).replace_strict({name: table.header_of(name) for name in labels}),
    )
    return replace(table, frame=frame.sort(ROW, maintain_order=True))


def _add_percent_signs(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    return frame.with_columns(pl.col(name).str.replace_all(r"([0-9]) *(\||$)", "$1%$2") for name in columns)


def _assign_sole_forecaster(table: Table) -> Table:
    return table.with_frame(table.frame.with_columns(forecaster=pl.lit(SOLE_FORECASTER)))


def finish_arranging(given: Given, tables: Tables, description: str) -> Arranged:
    """Apply any picks, check that no forecasts would be merged, and return the tables."""
    forecasts = apply_picks(tables.forecasts, given.options)
    check_nothing_merged(forecasts, given.options, has_own_questions=tables.questions is None)
    return Arranged(forecasts, tables.questions, description)
