"""Reads probabilities that are about a side: "no, 90% sure", or "the home team, 60%"."""

from dataclasses import replace

import numpy as np
import polars as pl

from markets.files.cells.outcomes import NO_OUTCOME_WORDS, comparable_outcome
from markets.files.columns.outcome_column import DRAWS
from markets.files.columns.profile import Column
from markets.files.errors import Choice, InputError, column_settings
from markets.files.headers import header_words, told_columns, unused_columns
from markets.files.options import ReadOptions
from markets.files.table import COMPLEMENT, ROW, SIDE, Table, is_blank

ABOUT_THE_PICK = {"correct", "right", "hit", "wrong", "incorrect"}
NEARLY_ALL = 0.9


def assign_forecast_side(table: Table, forecast_headers: list[str]) -> Table:
    """Work out which side is forecast, where the outcome names one of two, such as the teams."""
    if {"pick", "option", "options"} & set(table.columns) or "outcome" not in table:
        return table
    outcome = Column.of(table, "outcome")
    if len(table.headers_of("outcome")) > 1:
        return _read_named_outcome_as_yes(table, forecast_headers)
    if outcome.is_yes_or_no or outcome.is_numeric or not len(outcome.filled):
        return table
    decided = table.frame.filter(~is_blank("outcome"))
    wins = {name: (decided[name] == decided["outcome"]).mean() for name in unused_columns(table)}
    sides = [name for name, share in wins.items() if share]
    if len(sides) > 2:
        # One more column, such as predicted_winner, repeats one of the two.
        sides = [name for name in sides if not Column.of(table, name).is_named_as_forecast]
    if not sides or len(sides) > 2:
        return _read_named_outcome_as_yes(table, forecast_headers)
    words = set().union(*map(header_words, forecast_headers))
    # The side that the forecast's header names may never have won.
    columns = {name: Column.of(table, name) for name in unused_columns(table) if name not in sides}
    sides += [name for name, column in columns.items() if column.words <= words and not column.is_numeric][
        : 2 - len(sides)
    ]
    own_words = {name: Column.of(table, name).words for name in sides}
    shared = set.intersection(*own_words.values()) if len(sides) == 2 else set()
    meant = [name for name in sides if (own_words[name] - shared) & words]
    if len(meant) != 1:
        headers = [table.header_of(name) for name in sides]
        raise InputError(
            f"{table.name}: '{outcome.header}' names a winner, and it is not clear whose chance is forecast.",
            choices=[
                Choice(f"If it is the chance of the one in '{each}'", column_settings("pick", each)) for each in headers
            ],
        )
    frame = table.frame.with_columns(pick=meant[0])
    return replace(table, frame=frame, headers=table.headers | {"pick": table.header_of(meant[0])})


def _read_named_outcome_as_yes(table: Table, forecast_headers: list[str]) -> Table:
    """Read the outcome that a forecast's header names as yes: under p_home, home is yes."""
    outcome = pl.col("outcome").str.to_lowercase()
    labels = set(table.frame.select(outcome.unique()).to_series()) - {*NO_OUTCOME_WORDS, "disputed"}
    named = {frozenset(header_words(header) & labels) for header in forecast_headers}
    if len(labels - set(DRAWS)) > 2 or len(named) != 1 or len(meant := named.pop()) != 1:
        return table
    meanings = {label: "yes" if label in meant else "no" for label in labels}
    note = f"Each forecast was read as the chance of '{min(meant)}'."
    return table.with_frame(table.frame.with_columns(outcome.replace(meanings))).with_notes(note)


def apply_picks(table: Table, options: ReadOptions) -> Table:
    """Make each question one of yes or no, and mark forecasts for the other side as complements."""
    if "pick" not in table:
        return table
    is_yes_or_no = Column.of(table, "pick").is_yes_or_no
    if is_yes_or_no and not _is_confidence(table, options):
        return table
    pick = comparable_outcome(pl.col("pick"))
    side = pl.lit("yes") if is_yes_or_no else pick.filter(~is_blank("pick")).first().over("question")
    is_against = (pick == "no") if is_yes_or_no else ((pick != side) & ~is_blank("pick")).fill_null(False)
    frame = table.frame.with_columns(is_against.alias(COMPLEMENT))
    if not is_yes_or_no:
        frame = frame.with_columns(pl.col("pick").alias(SIDE))
    if "outcome" in table:
        frame = frame.with_columns(outcome=_outcome(table, side, is_yes_or_no))
    note = f"Each forecast was read as the chance of the side in '{table.header_of('pick')}'."
    return table.with_frame(frame).with_notes(note)


def _is_confidence(table: Table, options: ReadOptions) -> bool:
    """Return whether forecasts are confidence in the pick, rather than the chance of yes.

    Beside "no", 90% is confidence in that pick, and 10% is the chance of yes.
    """
    if any(told.role == "pick" for told in told_columns(options)):
        return True
    stated = Column.of(table, "forecast").first_fractions
    against = stated[(Column.of(table, "pick").first_outcomes == 0) & np.isfinite(stated)]
    if not len(against) or (against >= 0.5).mean() >= NEARLY_ALL:
        return True
    header, forecast = table.header_of("pick"), table.header_of("forecast")
    if (against <= 0.5).mean() >= NEARLY_ALL and not _says_who_was_right(table):
        return False
    raise InputError(
        f"{table.name}: '{forecast}' could be the chance of yes, or of the side in '{header}'.",
        choices=[
            Choice(
                "If it is the chance of yes, and the outcome says whether that happened",
                column_settings("ignore", header),
            ),
            Choice("If it is the chance of that side", column_settings("pick", header)),
        ],
    )


def _says_who_was_right(table: Table) -> bool:
    if "outcome" not in table:
        return False
    outcome = Column.of(table, "outcome")
    return bool(outcome.words & ABOUT_THE_PICK) or outcome.filled.str.to_lowercase().is_in(list(ABOUT_THE_PICK)).any()


def _outcome(table: Table, side: pl.Expr, picks_are_yes_or_no: bool) -> pl.Expr:
    outcome = comparable_outcome(pl.col("outcome"))
    if not Column.of(table, "outcome").is_yes_or_no:
        if picks_are_yes_or_no:
            return pl.col("outcome")
        _check_two_sided(table)
        is_named = ~outcome.is_in([*NO_OUTCOME_WORDS, "disputed"])
        return pl.when(~is_named).then("outcome").when(outcome == side).then(pl.lit("yes")).otherwise(pl.lit("no"))
    if picks_are_yes_or_no and not _says_who_was_right(table):
        return pl.col("outcome")
    return pl.when(COMPLEMENT).then(outcome.replace({"yes": "no", "no": "yes"})).otherwise("outcome")


def _check_two_sided(table: Table) -> None:
    """Refuse a third side, such as a draw: the chance of one then says nothing of another's."""
    pick, outcome = (comparable_outcome(pl.col(name)) for name in ("pick", "outcome"))
    stated = table.frame.filter(~is_blank("pick"), ~is_blank("forecast"))
    picks = pick.n_unique().over("question")
    is_third = ~(pick == outcome).any().over("question") & ~outcome.is_in([*NO_OUTCOME_WORDS, "disputed"])
    for row in stated.filter((picks > 2) | ((picks == 2) & is_third))[ROW].head(1):
        raise InputError(
            f"{table.place(row)}: this question has more than two sides, so forecasts for different ones cannot be "
            "compared. Give each forecaster a probability for every option."
        )
