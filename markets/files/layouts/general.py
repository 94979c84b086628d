"""The steps that all layouts with the user's own headers share."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from markets.files.columns.headers import PERCENT, unused_columns
from markets.files.columns.outcome_column import no_outcome_error
from markets.files.columns.picks import apply_picks, assign_forecast_side
from markets.files.columns.profile import Column
from markets.files.columns.question_column import assign_own_key, assign_shared_key
from markets.files.columns.splitting import check_nothing_merged
from markets.files.decoding.allowance import check_room
from markets.files.decoding.grids import count_characters
from markets.files.layouts.base import Arranged
from markets.files.layouts.given import Given, Tables
from markets.files.table import HEADER, ROW, Table

SOLE_FORECASTER = "me"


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


def _assign_side(table: Table, forecast_columns: Sequence[str] = ("forecast",)) -> Table:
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
