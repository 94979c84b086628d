"""Finds the columns that tell a table's questions apart, and asks before rows are merged."""

from collections.abc import Collection, Sequence

import polars as pl

from markets.files.cells.outcomes import comparable_outcome
from markets.files.columns.forecast_column import SCORE_WORDS
from markets.files.columns.profile import Column
from markets.files.errors import SKIP_BAD_ROWS, Choice, InputError, Setting, column_settings, quoted
from markets.files.headers import normalise_header, unused_columns
from markets.files.options import ReadOptions
from markets.files.table import HEADER, OTHER, ROW, Table, is_blank

# With several files, this column holds the name of each row's.
FILE = "(file)"
# A key under which forecasters seldom meet is somebody's own note, and names no question.
FEWEST_PER_QUESTION = 1.5

# A column with no more values than this, such as a horizon, divides the forecasts into kinds.
FEW_KINDS = 20
# Under this share of the questions, outcomes that disagree are typos, and no sign of a wrong key.
TYPO_SHARE = 0.05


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
    """Return whether enough forecasters meet on the questions that this key would make."""
    if "forecaster" not in frame.columns or frame["forecaster"].n_unique() < 2:
        return True
    return frame.n_unique([*key, "forecaster"]) >= FEWEST_PER_QUESTION * frame.n_unique(key)


def check_nothing_merged(table: Table, options: ReadOptions, has_own_questions: bool) -> None:
    """Ask the user before merging rows that an unused column tells apart.

    Without `has_own_questions`, another file lists the questions, so the key cannot grow.
    """
    labels = label_columns(table)
    if "lower" not in table:
        table = table.with_frame(table.frame.filter(~is_blank("forecast")))
    if has_own_questions:
        _check_outcomes(table, labels, options)
    if not labels or not count_merged_rows(table.frame, ["question"]):
        return
    telling = [name for name in labels if _tells_apart(table, name)]
    if not telling:
        return
    frame, headers = table.frame, [table.header_of(name) for name in telling]
    fewest_values_first = sorted(telling, key=lambda name: frame[name].n_unique())
    needed = splitting_columns(frame, ["question"], fewest_values_first, False)
    raise InputError(
        f"{_first_merge(table, telling[0])} They differ in {quoted(headers)}.",
        choices=_choices(table, needed or telling, telling, has_own_questions),
    )


def _check_outcomes(table: Table, labels: list[str], options: ReadOptions) -> None:
    frame = table.frame
    count = count_contradictions(frame, ["question"])
    if not count or (options.skip_bad_rows and count < TYPO_SHARE * frame["question"].n_unique()):
        return
    is_timed = "submitted_at" in table
    key = splitting_columns(frame, ["question"], [*labels, *(["submitted_at"] if is_timed else [])], is_timed)
    if not key or count_contradictions(frame, ["question", *key]):
        return
    stated = frame.filter(~is_blank("outcome"))
    outcome = comparable_outcome(pl.col("outcome"))
    other = stated.filter(outcome != outcome.first().over("question")).row(0, named=True)
    headers = [header for name in key for header in table.headers_of(name)]
    choices = [_as_questions(table, headers)]
    if count < TYPO_SHARE * frame["question"].n_unique():
        choices.insert(0, Choice("If that is a slip, and to go on without such questions", [SKIP_BAD_ROWS]))
    raise InputError(
        f"{table.place(other[ROW])}, column '{table.header_of('outcome')}': '{other['outcome']}' contradicts an "
        f"earlier row about '{other['question'][:100]}'. They differ in {quoted(headers)}.",
        choices=choices,
    )


def _tells_apart(table: Table, name: str) -> bool:
    """Return whether a column separates rows that would otherwise be one forecaster's on one question.

    Forecasts with different times are updates, unless the column is an id in a journal, or gives
    each a kind.
    """
    frame = table.frame
    timed = ["submitted_at"] if "submitted_at" in table else []
    if count_merged_rows(frame, ["question", *timed, name]) < count_merged_rows(frame, ["question", *timed]):
        return True
    if count_merged_rows(frame, ["question", name]):
        return False
    if normalise_header(table.header_of(name)) in ("id", "key"):
        return frame["forecaster"].n_unique() == 1
    return frame[name].n_unique() <= min(FEW_KINDS, len(frame) / 2)


def _first_merge(table: Table, telling: str) -> str:
    slot = [name for name in ("forecaster", "question", "option", "quantile") if name in table]
    second = table.frame.filter(pl.col(telling) != pl.col(telling).first().over(slot)).row(0, named=True)
    return (
        f"{table.place(second[ROW])}: this would replace an earlier forecast by '{second['forecaster']}' on "
        f"'{second['question'][:100]}'."
    )


def _choices(table: Table, needed: list[str], telling: list[str], has_own_questions: bool) -> list[Choice]:
    headers = [table.header_of(name) for name in needed]
    if times := [table.header_of(name) for name in telling if Column.of(table, name).is_dates]:
        return _choices_with_times(table, times, headers, has_own_questions)
    choices = [_as_questions(table, headers)] if has_own_questions else []
    if HEADER not in table.frame.columns:
        are_names = "forecaster" not in table.headers and not any(
            Column.of(table, each).is_numeric or Column.of(table, each).is_dates for each in needed
        )
        choices.insert(0 if are_names else len(choices), _as_forecasters(table, headers))
    first = table.frame.row(0, named=True)
    if all(table.frame[name].n_unique() <= FEW_KINDS for name in needed):
        only = [Setting("where", f"{header}={first[name]}") for name, header in zip(needed, headers, strict=True)]
        choices.append(Choice("To score only the first kind", only))
    unused = [table.header_of(name) for name in telling]
    return [*choices, Choice("If the later one is an update", column_settings("ignore", *unused))]


def _choices_with_times(table: Table, times: list[str], needed: list[str], has_own_questions: bool) -> list[Choice]:
    """Offer each time as that of the forecast, since the order of the rows must not decide which is the later."""
    choices = [
        Choice(f"If '{time}' is when each forecast was made", column_settings("submitted_at", time)) for time in times
    ]
    if has_own_questions:
        apart = _as_questions(table, needed)
        # They share an outcome, so they are one piece of evidence.
        grouped = [] if "group" in table else column_settings("group", *table.headers_of("question"))
        choices.append(apart._replace(settings=[*apart.settings, *grouped]))
    if set(needed) - set(times) and HEADER not in table.frame.columns:
        choices.append(_as_forecasters(table, needed))
    return choices


def _as_forecasters(table: Table, headers: list[str]) -> Choice:
    named = table.headers_of("forecaster") if "forecaster" in table.headers else ()
    return Choice("If they are different forecasters", column_settings("forecaster", *named, *headers))


def _as_questions(table: Table, headers: list[str]) -> Choice:
    return Choice(
        "If they are different questions", column_settings("question", *table.headers_of("question"), *headers)
    )
