"""An outcome that is spread over a column for each side: its goals, a 1 for the winner, or "Winner" and "Loser"."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import polars as pl

from markets.files.cells.outcomes import comparable_outcome
from markets.files.columns.headers import header_words, plain, unused_columns
from markets.files.columns.profile import MOSTLY, Column, as_numbers
from markets.files.table import Table

SIDES = ({"1", "2"}, {"home", "away"}, {"a", "b"})
TALLY_WORDS = {"score", "goals", "points", "pts", "runs"}
DRAWS = ("draw", "tie")


def are_flags(columns: Sequence[Column]) -> bool:
    """Return whether most rows say yes in just one of these columns."""
    if len(columns) < 2:
        return False
    said = np.array([each.first_outcomes for each in columns])
    decided = said[:, np.isfinite(said).all(axis=0)]
    return bool((decided.sum(axis=0) == 1).sum() >= MOSTLY * decided.shape[1] > 0)


def pairs_of_tallies(columns: Sequence[Column]) -> list[list[str]]:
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
    if all(each.is_yes_or_no for each in columns) and are_flags(columns):
        # Flags that are all down say that nothing has happened yet.
        winner[highest == 0] = ""
    return pl.Series(winner.tolist(), dtype=pl.String)


def read_winner_as_option(table: Table) -> Table:
    """Make the outcome always the winner's option, in a table with Winner and Loser columns.

    Forecasts there are headed like B365W and B365L.
    """
    headers = [plain(table.header_of(name)) for name in unused_columns(table)]
    if "outcome" not in table or plain(table.header_of("outcome")) != "winner" or "loser" not in headers:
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
