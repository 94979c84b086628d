"""Finds or makes the key that names each question."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from markets.files.cells.outcomes import comparable_outcome
from markets.files.cells.spelling import comparable
from markets.files.columns.profile import Column
from markets.files.columns.roles import JOINER, join_cells
from markets.files.columns.splitting import (
    FEW_KINDS,
    count_contradictions,
    count_merged_rows,
    label_columns,
    splitting_columns,
)
from markets.files.errors import Choice, InputError, Setting, column_settings, quoted
from markets.files.headers import ROW_LABELS, normalise_header
from markets.files.table import ROW, Table

# A key is padded to this many columns with others that say the same in words, such as the away team.
READABLE_WIDTH = 3
LONGEST_PADDING = 60
# Fewer rows than this can end alike by chance.
FEWEST_REPEATS = 6
# On average, for a history. Two teams may meet twice, with the same result, by chance.
FEWEST_DATES_EACH = 1.5


def assign_own_key(table: Table, forecast_columns: Collection[str] = ()) -> Table:
    """Return the table with a `question` column, making one if need be.

    The key is then an id, or the columns that describe each row, or else the row's number.
    """
    if "question" in table:
        return table
    frame, labels = table.frame, label_columns(table, forecast_columns)
    is_alone = "forecaster" not in table or frame["forecaster"].n_unique() < 2
    dated = ["submitted_at"] if "submitted_at" in table else []
    ids = [name for name in labels if normalise_header(table.header_of(name)) in ROW_LABELS]
    if ids and is_alone and not count_merged_rows(frame, [ids[0], *dated]) + count_contradictions(frame, ids[:1]):
        return _key_by(table, ids[:1])
    # One forecaster's rows are each a question. Among several, a date makes one only where nothing else can.
    candidates = [*dated, *labels] if is_alone else [*labels, *dated]
    key = splitting_columns(frame, [], candidates, timed=bool(dated and labels) and not is_alone)
    if is_alone:
        _check_is_no_history(table, key, labels)
        _check_no_rivals(table, key, has_one_forecast=len(forecast_columns) < 2)
    key = _pad_key(table, key, labels, is_sheet=bool(forecast_columns))
    if not is_alone and (not key or 2 * count_contradictions(frame, key) > frame.n_unique(key)):
        raise _no_question_error(table)
    if not key:
        return _key_by_row(table)
    keyed = _key_by(table, key)
    return _number_repeats(keyed) if is_alone else keyed


def assign_shared_key(
    forecasts: Table, questions: Table, forecast_columns: Collection[str] = ()
) -> tuple[Table, Table]:
    """Key both tables by the columns with which the forecasts refer to the questions."""
    dated = ["submitted_at"] if "submitted_at" in forecasts else []
    asking = ["question"] if "question" in forecasts else [*label_columns(forecasts, forecast_columns), *dated]
    naming_them = [name for name in ("question", "title") if name in questions] + label_columns(questions)
    unique = [
        name
        for name in naming_them
        if name == "question" or not count_merged_rows(questions.frame, [name]) or questions.parts
    ]
    for own in asking:
        for theirs in unique:
            if _are_alike(forecasts, own, questions, theirs) and _mostly_among(
                forecasts.frame[own], questions.frame[theirs]
            ):
                return _key_by(forecasts, [own]), _key_by(questions, [theirs])
    if "question" in forecasts and "question" in questions:
        return forecasts, questions
    by_header = {normalise_header(questions.header_of(name)): name for name in naming_them}
    shared = {
        name: by_header[header]
        for name in asking
        if (header := normalise_header(forecasts.header_of(name))) in by_header
    }
    if shared:
        return _key_by(forecasts, list(shared)), _key_by(questions, list(shared.values()))
    raise _no_question_error(questions if "question" in forecasts else forecasts)


def _key_by(table: Table, columns: Sequence[str]) -> Table:
    """Make these columns the question's key. An earlier `question` column becomes the title."""
    if list(columns) == ["question"]:
        return table
    frame, headers = table.frame, dict(table.headers)
    if "question" in table and "title" not in table:
        frame, headers["title"] = frame.with_columns(title="question"), table.header_of("question")
    parts = tuple(header for column in columns for header in table.headers_of(column))
    key = join_cells([table.frame[column] for column in columns])
    frame = frame.drop(set(columns) - {"title", "question"}).with_columns(question=key)
    headers["question"] = JOINER.join(parts)
    return replace(table, frame=frame, headers=headers, joined=table.joined | {"question": parts})


def _check_is_no_history(table: Table, key: list[str], labels: list[str]) -> None:
    """Ask before a time splits rows that are about one thing and have one outcome.

    A race's daily prices are one question. As many, they would pass for that much independent evidence.
    """
    frame = table.frame
    times = [name for name in key if name == "submitted_at" or Column.of(table, name).is_dates]
    if not times or "outcome" not in table:
        return
    if Column.of(table, "outcome").is_half_yes_or_no:
        # One slip or tie must not hide a history.
        frame = frame.filter(comparable_outcome(pl.col("outcome")).is_in(["yes", "no"]))
    others = [name for name in labels if not Column.of(table, name).is_dates]
    one_outcome_each = [name for name in others if not count_contradictions(frame, [name])]
    candidates = [[name] for name in one_outcome_each] + [[name for name in key if name not in times]]
    for thing in filter(None, candidates):
        is_repeated = frame.n_unique([*thing, *times]) >= FEWEST_DATES_EACH * frame.n_unique(thing) > 0
        if is_repeated and not count_contradictions(frame, thing):
            headers = [table.header_of(name) for name in thing]
            dates = [header for name in times for header in table.headers_of(name)]
            timed = [] if "submitted_at" in times else column_settings("submitted_at", dates[0])
            history = [*column_settings("question", *headers), *timed]
            apart = [*column_settings("question", *headers, *dates), *column_settings("group", *headers)]
            raise InputError(
                f"{table.name}: rows with the same {quoted(headers)} have one outcome, on several dates.",
                choices=[
                    Choice("If those are one question's history", history),
                    Choice("If each date is a question of its own", apart),
                ],
            )


def _check_no_rivals(table: Table, key: list[str], has_one_forecast: bool) -> None:
    """Ask about rows that differ only in one word and always have the same outcome.

    They may be rival forecasts on one question, as from two versions of a model.
    """
    frame = table.frame
    for name in key if "outcome" in table and len(key) > 1 else ():
        column, rest = Column.of(table, name), [each for each in key if each != name]
        is_a_kind = not column.is_numeric and not column.is_dates and frame[name].n_unique() <= FEW_KINDS
        is_repeated = count_merged_rows(frame, rest) - count_merged_rows(frame, key) >= max(
            FEWEST_REPEATS, len(frame) / 3
        )
        if is_a_kind and is_repeated and frame["outcome"].n_unique() > 1 and not count_contradictions(frame, rest):
            questions = column_settings("question", *(header for each in rest for header in table.headers_of(each)))
            rivals = Choice(
                "If they are different forecasters", [*column_settings("forecaster", column.header), *questions]
            )
            raise InputError(
                f"{table.name}: rows that differ in '{column.header}' seem to be about the same questions.",
                choices=[
                    *([rivals] if has_one_forecast else []),
                    Choice(
                        "If they are different questions", [*questions, *column_settings("question", column.header)]
                    ),
                    Choice("To score only the first kind", [Setting("where", f"{column.header}={frame[name][0]}")]),
                ],
            )


def _pad_key(table: Table, key: list[str], labels: list[str], is_sheet: bool) -> list[str]:
    """Add columns to a key that make it readable without splitting any question."""
    frame, padded = table.frame, list(key)
    questions = frame.n_unique(key) if key else 1
    # A wording says enough alone, and so does the date of a sheet with a row for each day.
    is_enough = len(key) == 1 and not Column.of(table, key[0]).is_whole and (is_sheet or key != ["submitted_at"])
    for name in labels:
        lengths = frame[name].str.len_chars()
        is_words = not Column.of(table, name).is_numeric and lengths.is_between(1, LONGEST_PADDING).all()
        has_room = len(padded) < READABLE_WIDTH and not is_enough and name not in padded
        if is_words and has_room and frame.n_unique([*padded, name]) == questions:
            padded.append(name)
    return sorted(padded, key=table.columns.index)


def _number_repeats(table: Table) -> Table:
    """Number the repeats of a key, so that rows that nothing tells apart stay separate questions."""
    slot = [name for name in ("question", "option", "quantile") if name in table]
    occurrence = pl.int_range(1, pl.len() + 1).over(slot)
    key = pl.when(occurrence > 1).then(pl.format("{} ({})", "question", occurrence)).otherwise("question")
    return table.with_frame(table.frame.with_columns(question=key))


def _key_by_row(table: Table) -> Table:
    """Key each row by its number and a hash of its cells.

    The hash keeps row 2 of one file from passing for row 2 of another. It leaves out the outcome,
    which may be filled in later.
    """
    if "option" in table or "quantile" in table:
        raise _no_question_error(table)
    keys = []
    for cells in table.frame.drop("outcome", "known_at", strict=False).iter_rows(named=True):
        texts = tuple(text for column, text in cells.items() if column != ROW)
        keys.append(f"row {cells[ROW]} ({hashlib.sha256(repr(texts).encode()).hexdigest()[:6]})")
    return table.with_frame(table.frame.with_columns(question=pl.Series(keys, dtype=pl.String)))


def _are_alike(forecasts: Table, own: str, questions: Table, theirs: str) -> bool:
    """Return whether a column of the forecasts could refer to a column of the questions.

    Any two columns of small numbers overlap, so those must also be named alike, as market_id and id
    are.
    """
    one, other = Column.of(forecasts, own), Column.of(questions, theirs)
    return own == "question" or not one.is_numeric or (other.words <= one.words and not _numbers_rows(forecasts, own))


def _numbers_rows(table: Table, column: str) -> bool:
    return "forecaster" in table and table.frame["forecaster"].n_unique() > 1 and table.frame[column].is_unique().all()


def _mostly_among(asked: pl.Series, keys: pl.Series) -> bool:
    """Return whether at least half of the smaller set of keys is in the other.

    Either file may have many questions that the other lacks.
    """
    one, other = (set(pl.select(comparable(pl.lit(each.unique()))).to_series()) - {""} for each in (asked, keys))
    return 2 * len(one & other) >= min(len(one), len(other)) > 0


def _no_question_error(table: Table) -> InputError:
    headers = [table.header_of(name) for name in table.columns]
    return InputError(
        f"{table.name}: no column names the question, among {quoted(headers, 30)}. "
        "Name it with --column question=HEADER, repeated if several columns do so together."
    )
