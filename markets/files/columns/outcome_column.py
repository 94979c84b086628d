"""Finds the column that says what happened.

An outcome may also be spread over a column for each side: its goals, a 1 for the winner, or
"Winner" and "Loser".
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import polars as pl

from markets.files.cells.outcomes import comparable_outcome
from markets.files.columns.profile import MOSTLY, Column, as_numbers
from markets.files.errors import Choice, InputError, column_settings, quoted
from markets.files.headers import header_role, header_words, normalise_header, unused_columns
from markets.files.table import Table

OUTCOME_WORDS = {"outcome", "result", "resolution", "actual", "observed", "obs", "happened", "occurred", "truth"}
OUTCOME_WORDS |= {"label", "y", "true", "won", "win", "winner", "correct", "event", "ftr"}
# As in predicted_winner or result_known, these say something about the outcome, and not what it was.
ABOUT_IT = {"pred", "predicted", "prediction", "expected", "known", "verified", "source", "type"}
# In a list of trades, the "outcome" is the side that was bought.
TRADE_HEADERS = {"amount", "shares", "size", "quantity", "prob_before", "limit_prob", "order_amount", "outcome_index"}
MOST_CHOICES = 6

SIDES = ({"1", "2"}, {"home", "away"}, {"a", "b"})
TALLY_WORDS = {"score", "goals", "points", "pts", "runs"}
DRAWS = ("draw", "tie")


def settle_outcome(table: Table, free: Sequence[Column], is_needed: bool, has_others: bool) -> list[str]:
    """Return the outcome's header, or a header for each side, or none.

    `free` are the columns that have no other role.
    """
    named = [column for column in free if header_role(column.header) == "outcome"]
    if {normalise_header(column.header) for column in free} & TRADE_HEADERS:
        sides = [column for column in named if normalise_header(column.header) == "outcome"]
        named = [column for column in named if column not in sides]
        if sides and not named and not has_others:
            raise InputError(
                f"{table.name}: this looks like a list of trades, so '{sides[0].header}' may be the side that was "
                "bought. If so, give what happened in a second file, as the questions.",
                choices=[Choice("If it is what happened", column_settings("outcome", sides[0].header))],
            )
    if not named and is_needed:
        return [column.header for column in _likeliest_outcomes(free)]
    if len(named) > 1 and not _agree(named):
        # Beside a yes or a no, a "result" is often a match's score.
        decided = [column for column in named if column.is_yes_or_no]
        exact = [column for column in decided or named if normalise_header(column.header) == "outcome"]
        if len(decided) > 1 or not exact:
            headers = [column.header for column in named]
            raise InputError(
                f"{table.name}: the columns {quoted(headers)} could each be the outcome.", choices=_choices(named)
            )
        named = exact
    return [column.header for column in named[:1]]


def no_outcome_error(table: Table, free: Sequence[Column]) -> InputError:
    def is_few_words(column: Column) -> bool:
        return not column.is_numeric and not column.is_dates and 0 < column.filled.n_unique() <= MOST_CHOICES

    possible = [
        column for column in free if column.is_yes_or_no or (_is_named_like_one(column) and is_few_words(column))
    ]
    possible = [column for column in possible if column.filled.n_unique() > 1] or possible
    possible.sort(key=lambda column: not _is_named_like_one(column))
    by_tally = [
        Choice(f"If the side with the higher of {quoted(pair)} won", column_settings("outcome", *pair))
        for pair in _pairs_of_tallies(free)[:MOST_CHOICES]
    ]
    return InputError(
        f"{table.name}: no column says what happened. Name it with --column outcome=HEADER, or give a file of "
        "outcomes with --questions FILE.",
        choices=[*by_tally, *_choices(possible)],
    )


def _likeliest_outcomes(free: Sequence[Column]) -> list[Column]:
    """Guess the outcome's columns from their headers and values. Return none if it is unclear."""
    alike = [column for column in free if _is_named_like_one(column) and not column.is_dates]
    # A "target" of zeros and ones is what a model was to predict. Elsewhere, it names a question.
    alike += [column for column in free if normalise_header(column.header) == "target" and column.is_yes_or_no]
    if any(column.is_plainly_probabilities and column.words & {"home", "away"} for column in free):
        # That a pick was correct does not say that the home side won.
        alike = [column for column in alike if "correct" not in column.words]
    flags = [column for column in alike if column.is_yes_or_no]
    if len(flags) > 1:
        flags = [column for column in flags if (column.first_outcomes == 1).any()] or flags
    if _are_flags(flags) and not any("correct" in column.words for column in flags):
        return flags
    likely = flags or [column for column in alike if not column.is_numeric]
    return likely[:1] if len(likely) == 1 or (flags and _agree(flags)) else []


def _is_named_like_one(column: Column) -> bool:
    is_a_forecast = column.is_named_as_forecast and not ("outcome" in column.words and column.is_yes_or_no)
    return bool(column.words & OUTCOME_WORDS) and not column.words & ABOUT_IT and not is_a_forecast


def _agree(columns: Sequence[Column]) -> bool:
    spelled = pl.select(comparable_outcome(pl.lit(each.cells)).alias(each.header) for each in columns)
    return all(each.equals(spelled.to_series()) for each in spelled)


def _choices(columns: Sequence[Column]) -> list[Choice]:
    return [
        Choice(f"If it is '{each.header}'", column_settings("outcome", each.header)) for each in columns[:MOST_CHOICES]
    ]


def _are_flags(columns: Sequence[Column]) -> bool:
    """Return whether most rows say yes in just one of these columns."""
    if len(columns) < 2:
        return False
    said = np.array([each.first_outcomes for each in columns])
    decided = said[:, np.isfinite(said).all(axis=0)]
    return bool((decided.sum(axis=0) == 1).sum() >= MOSTLY * decided.shape[1] > 0)


def _pairs_of_tallies(columns: Sequence[Column]) -> list[list[str]]:
    """Return the headers of pairs such as score1 and score2, or home_goals and away_goals."""
    pairs = defaultdict(list)
    for column in columns:
        if column.words & TALLY_WORDS and not column.is_named_as_forecast and column.is_whole:
            for sides in SIDES:
                if len(column.words & sides) == 1:
                    pairs[frozenset(column.words - sides)].append(column.header)
    return [headers for headers in pairs.values() if len(headers) == 2]


def highest_side(columns: Sequence[Column], headers: Sequence[str]) -> pl.Series:
    """Return the name of the side with the highest number in each row.

    A side is named by what sets its header apart. Equal numbers are a draw if one of the `headers`
    forecasts it, and otherwise annulled.
    """
    sides = _what_differs([each.header for each in columns])
    tallies = np.array([_as_tally(each.cells) for each in columns])
    highest = tallies.max(axis=0)
    draw = next((word for word in DRAWS for header in headers if word in header_words(header)), "annulled")
    winner = np.array(sides, dtype=object)[tallies.argmax(axis=0)]
    winner[(tallies == highest).sum(axis=0) > 1] = draw
    winner[np.isnan(highest)] = ""
    if all(each.is_yes_or_no for each in columns) and _are_flags(columns):
        # Flags that are all down say that nothing has happened yet.
        winner[highest == 0] = ""
    return pl.Series(winner.tolist(), dtype=pl.String)


def read_winner_as_option(table: Table) -> Table:
    """Make the outcome always the winner's option, in a table with Winner and Loser columns.

    Forecasts there are headed like B365W and B365L.
    """
    headers = [normalise_header(table.header_of(name)) for name in unused_columns(table)]
    if "outcome" not in table or normalise_header(table.header_of("outcome")) != "winner" or "loser" not in headers:
        return table
    option = "winner" if any("winner" in header for header in headers) else "W"
    outcome = pl.when(table.frame["outcome"] != "").then(pl.lit(option)).otherwise(pl.lit(""))
    named = table.without_role("outcome")
    return replace(named, frame=named.frame.with_columns(outcome=outcome), headers=table.headers | named.headers)


def _as_tally(cells: pl.Series) -> np.ndarray:
    words = pl.select(comparable_outcome(pl.lit(cells)).replace({"yes": "1", "no": "0"})).to_series()
    return as_numbers(words).to_numpy()


def _what_differs(headers: list[str]) -> list[str]:
    start, end = _shared_length(headers), _shared_length([header[::-1] for header in headers])
    sides = [header[start : len(header) - end].strip(" _-.") for header in headers]
    return sides if all(sides) else headers


def _shared_length(texts: list[str]) -> int:
    """Return the length of the texts' common prefix."""
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))))
