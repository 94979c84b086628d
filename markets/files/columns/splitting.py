"""Which columns tell a table's questions apart."""

from collections.abc import Collection, Sequence

import polars as pl

from markets.files.cells.outcomes import comparable_outcome
from markets.files.columns.headers import unused_columns
from markets.files.columns.profile import Column
from markets.files.columns.scores import SCORE_WORDS
from markets.files.table import OTHER, Table, is_blank

# With several files, this column holds the name of each row's.
FILE = "(file)"
# A key under which forecasters seldom meet is somebody's own note, and names no question.
FEWEST_PER_QUESTION = 1.5


def label_columns(table: Table, excluding: Collection[str] = ()) -> list[str]:
    """Return the unused columns that could describe a question: dates, text, then whole numbers."""
    columns = {name: Column.of(table, name) for name in unused_columns(table) if name not in (*excluding, OTHER + FILE)}
    labels = [
        name
        for name, column in columns.items()
        if len(column.filled)
        and not column.is_measure
        and not column.has_percent_signs
        and not (column.is_numeric and column.words & {*SCORE_WORDS, "rank"})
    ]
    return sorted(labels, key=lambda name: (not columns[name].is_dates, columns[name].is_numeric))


def count_merged_rows(frame: pl.DataFrame, key: Sequence[str]) -> int:
    """Count the rows that would be a second forecast by one forecaster on one question."""
    slot = [*key, *(name for name in ("forecaster", "option", "quantile") if name in frame.columns)]
    return len(frame) - (frame.n_unique(slot) if slot else min(len(frame), 1))


def count_contradictions(frame: pl.DataFrame, key: Sequence[str]) -> int:
    """Count how many more outcomes than questions there would be under this key.

    A row per option may say yes or no of that option.
    """
    if "outcome" not in frame.columns:
        return 0
    per_question = [*key, "option"] if "option" in frame.columns else list(key)
    stated = frame.select(*per_question, "outcome").unique().filter(~is_blank("outcome"))
    stated = stated.with_columns(comparable_outcome(pl.col("outcome")))
    return stated.n_unique() - (stated.n_unique(per_question) if per_question else min(len(stated), 1))


def splitting_columns(frame: pl.DataFrame, key: Sequence[str], candidates: Sequence[str], timed: bool) -> list[str]:
    """Choose a few candidates that, added to the key, leave fewest merged rows and contradictions.

    If the forecasts are `timed`, a second one at another time is an update, and merges nothing.
    """

    def faults(columns: Sequence[str]) -> int:
        whole = [*key, *columns]
        slot = [*whole, "submitted_at"] if timed and "submitted_at" not in whole else whole
        return count_merged_rows(frame, slot) + count_contradictions(frame, whole)

    chosen: list[str] = []
    fewest = faults(chosen)
    # A column may only start to help once a later one has been chosen.
    for candidate in [*candidates, *candidates]:
        if candidate in chosen:
            continue
        if fewest and (left := faults([*chosen, candidate])) < fewest and _is_shared(frame, [*key, *chosen, candidate]):
            chosen, fewest = [*chosen, candidate], left
    for column in reversed(chosen):
        if faults(without := [each for each in chosen if each != column]) == fewest:
            chosen = without
    return chosen


def _is_shared(frame: pl.DataFrame, key: list[str]) -> bool:
    if "forecaster" not in frame.columns or frame["forecaster"].n_unique() < 2:
        return True
    return frame.n_unique([*key, "forecaster"]) >= FEWEST_PER_QUESTION * frame.n_unique(key)
