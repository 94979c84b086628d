"""Matches questions and forecasters across rows and files, whatever their letter case."""

import hashlib
from collections.abc import Iterable

import polars as pl

from markets.domain.terms import TEXT_LIMITS
from markets.files.cells.outcomes import comparable_outcome
from markets.files.cells.spelling import comparable, folded
from markets.files.problems import Problems
from markets.files.table import ROW, Table, is_blank


def _unify_spellings(table: Table, column: str, established: Iterable[str] = ()) -> Table:
    """Give one spelling to names that differ only in case, spacing or a final full stop.

    They take the established spelling, or else their first.
    """
    exact = set(established)
    spellings = {folded(name).removesuffix("."): name for name in sorted(exact)}
    changes = {
        name: spelling
        for name in table.frame[column].unique(maintain_order=True)
        if name not in exact and (spelling := spellings.setdefault(folded(name).removesuffix("."), name)) != name
    }
    return table.with_frame(table.frame.with_columns(pl.col(column).replace(changes))) if changes else table


def _blank_null_names(table: Table) -> Table:
    """Blank the forecasters that are a program's word for null. Na and Nan are people."""
    nulls = ("NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "undefined")
    return table.with_frame(table.frame.with_columns(pl.col("forecaster").replace(dict.fromkeys(nulls, ""))))


def _shorten_keys(table: Table) -> Table:
    """Move a wording that is too long for a key into the title, and end the key with a hash."""
    limit = TEXT_LIMITS["key"]
    is_long = pl.col("question").str.len_chars() > limit
    long = table.frame.filter(is_long)["question"].unique()
    if not len(long):
        return table
    keys = {text: f"{text[: limit - 10]}… {hashlib.sha256(text.encode()).hexdigest()[:8]}" for text in long}
    title = pl.when(is_long & (pl.col("title") == "")).then("question").otherwise("title")
    return table.with_frame(table.padded("title").frame.with_columns(pl.col("question").replace(keys), title=title))


def _extract_questions(table: Table, columns: list[str], problems: Problems) -> Table:
    """Return one row per question, from columns that its rows may repeat but not contradict."""
    frame = table.frame.filter(pl.col("question") != "")
    questions = frame.select(ROW, "question").unique("question", keep="first", maintain_order=True)
    for column in columns:
        stated = frame.select(ROW, "question", column).unique(["question", column], keep="first", maintain_order=True)
        # An option may be called "None", so a blank word is kept as a last resort.
        stated = stated.filter(pl.col(column) != "").sort(is_blank(column), maintain_order=True)
        first = stated.unique("question", keep="first", maintain_order=True)
        spelled = comparable_outcome if column == "outcome" else comparable
        is_different = spelled(pl.col(column)) != spelled(pl.col(f"{column}_right"))
        differing = stated.join(first, on="question").filter(~is_blank(column), is_different)
        for row, key, text, earlier_row, earlier in differing.iter_rows():
            place = table.place(earlier_row).removeprefix(f"{table.name}, ")
            problems.add(table, row, column, f"'{text}' contradicts '{earlier}' in {place}, about the same question.")
            problems.bad_questions.add(key)
        questions = questions.join(first.drop(ROW), on="question", how="left", maintain_order="left")
    return table.with_frame(questions.fill_null(""))
