"""Reads the table of forecasts: plain cells as whole columns, and only the rest one by one."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from markets.domain.errors import Refused
from markets.domain.later_options import to_plain_forecast
from markets.domain.log import NO_TIME, Ints, Log
from markets.domain.terms import LONGEST_LABEL, Terms
from markets.domain.times import to_microseconds
from markets.domain.types import type_of
from markets.domain.validity import LONGEST_RATIONALE, check_forecast
from markets.files.cells.dates import Dates
from markets.files.cells.numbers import ODDS, PERCENTAGE, Numbers, detect_scale, has_percent_sign
from markets.files.dataset import Dataset, Forecaster, QuestionRow
from markets.files.errors import InputError
from markets.files.mapping import FILE
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import BLANKS, COMPLEMENT, HEADER, ROW, SIDE, FileFormat, Table, is_blank

UTC_TIME = r"^(?:19|2[0-9])[0-9-]{8}[T ][0-9:]{6}[0-5][0-9](?:\.[0-9]{1,6})?(?:Z|\+00:00)"
TO_THE_SECOND = len("2027-03-01T14:30:00")

# In place of a time or a length, for a row that has a problem. It is neither a real time nor NO_TIME.
BAD = NO_TIME + 1
SCALE_NOTES = {PERCENTAGE: "Bare forecasts were read as percentages.", ODDS: "Forecasts were read as decimal odds."}

CELL = ["question", "forecaster", "submitted_at"]


class Values(NamedTuple):
    """The numbers of all forecasts. A row's are `numbers[start : start + length]`."""

    start: Ints
    length: Ints
    numbers: np.ndarray


def read_forecasts(
    table: Table,
    questions: dict[str, QuestionRow | None],
    numbers: Numbers,
    dates: Dates,
    options: ReadOptions,
    problems: Problems,
) -> Dataset:
    """Read the forecasts into a dataset, leaving out the rows with a problem.

    The table must have a forecast in every row, and all five columns.
    """
    table = _drop_bad_texts(table, list(questions), problems)
    valid = [question for question in questions.values() if question]
    keys = [question.terms.key for question in valid]
    on_any_question = len(table.frame)
    table = table.with_frame(table.frame.filter(pl.col("question").is_in(keys)))
    frame, terms = table.frame, [question.terms for question in valid]
    question = _positions(frame["question"], keys)
    is_numeric = np.array([type_of(each).takes_quantiles for each in terms], dtype=bool)
    probabilities = frame.filter(~is_numeric[question])
    scale = options.probabilities or detect_scale(table, probabilities, "forecast", numbers, may_be_odds=True)
    times = _read_times(table, dates, options.now, problems)
    values = _read_values(table, question, terms, numbers, scale, problems)
    kept = np.flatnonzero((times != BAD) & (values.length != BAD))
    frame = frame if len(kept) == len(frame) else frame[kept]
    names = frame["forecaster"].unique(maintain_order=True).to_list()
    log = Log(
        id=np.arange(len(frame)),
        question=question[kept],
        forecaster=_positions(frame["forecaster"], names),
        time=times[kept],
        start=values.start[kept],
        length=values.length[kept],
        values=values.numbers,
    )
    explained = frame.select("rationale").with_row_index().filter(pl.col("rationale") != "")
    notes = [SCALE_NOTES[scale]] if scale in SCALE_NOTES else []
    if scale == PERCENTAGE:
        _check_no_baseline_is_one(terms)
    if lost := on_any_question - len(table.frame):
        notes.append(f"Skipped {lost:,} forecast(s) on the {len(questions) - len(valid):,} question(s) with a fault.")
    origins = table.with_frame(frame.select(name for name in (ROW, COMPLEMENT, SIDE) if name in frame.columns))
    rationales, mapping = dict(explained.iter_rows()), {"probabilities": scale} if len(probabilities) else {}
    return Dataset(valid, list(map(Forecaster, names)), log, rationales, notes, origins=origins, mapping=mapping)


def _takes_one_probability(terms: Terms) -> bool:
    kind = type_of(terms)
    return not kind.takes_quantiles and kind.width(terms) == 1


def _check_no_baseline_is_one(questions: list[Terms]) -> None:
    """Refuse a baseline of 1 beside percentages, where it could be 1% or 100%."""
    for terms in questions:
        if _takes_one_probability(terms) and terms.baseline == (1,):
            raise InputError(
                f"The forecasts are percentages, so the baseline of '{terms.key}' could be 1% or 100%. "
                "Write 1% or 99.9%."
            )


def _positions(column: pl.Series, names: list[str]) -> Ints:
    return column.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)


def _drop_bad_texts(table: Table, keys: list[str], problems: Problems) -> Table:
    """Drop and report the rows with an unknown question, no name, or too long a text."""
    checks = [
        ("question", pl.col("question") == "", "This is empty."),
        ("question", ~pl.col("question").is_in(keys), "There is no question '{}' in the questions."),
        ("forecaster", pl.col("forecaster") == "", "There is no name here."),
        *(
            (column, pl.col(column).str.len_chars() > limit, f"This is over the limit of {limit:,} characters.")
            for column, limit in [("forecaster", LONGEST_LABEL), ("rationale", LONGEST_RATIONALE)]
        ),
    ]
    frame = table.frame
    for column, is_bad, message in checks:
        bad = frame.filter(is_bad).select(ROW, column)
        for row, text in bad.iter_rows():
            problems.add(table, row, column, message.format(text))
        frame = frame.filter(~is_bad) if len(bad) else frame
    return table.with_frame(frame)


def _read_values(
    table: Table, question: Ints, terms: list[Terms], numbers: Numbers, scale: str, problems: Problems
) -> Values:
    frame = table.frame
    plain = frame["forecast"].cast(pl.Float64, strict=False).to_numpy()
    plain = 1 / np.where(plain >= 1, plain, np.nan) if scale == ODDS else plain / (100 if scale == PERCENTAGE else 1)
    takes_one = np.array([_takes_one_probability(each) for each in terms], dtype=bool)
    is_plain = takes_one[question] & (plain >= 0) & (plain <= 1)
    is_complement = frame[COMPLEMENT].to_numpy() if COMPLEMENT in frame.columns else np.zeros(len(frame), dtype=bool)
    others = np.flatnonzero(~is_plain | is_complement)
    start, length = np.arange(len(frame)), np.ones(len(frame), dtype=np.int64)
    further: list[float] = []
    seen: dict[tuple[int, str, bool], tuple[int, int]] = {}
    header = pl.col(HEADER) if HEADER in frame.columns else pl.lit("forecast")
    rows = frame.select(ROW, "forecast", header=header)[others].iter_rows()
    for place, (row, text, column) in zip(others.tolist(), rows, strict=True):
        cell = int(question[place]), text, bool(is_complement[place])
        try:
            if cell not in seen:
                values = _read_cell(terms[question[place]], text, numbers, scale, table.file_format)
                # 1 - 0.9 is not quite 0.1 in floating point.
                values = tuple(round(1 - value, 15) for value in values) if is_complement[place] else values
                seen[cell] = len(frame) + len(further), len(values)
                further.extend(values)
            start[place], length[place] = seen[cell]
        except Refused as refusal:
            problems.add_refusal(table, row, column, refusal)
            length[place] = BAD
    return Values(start, length, np.concatenate([plain, further]))


def _read_cell(terms: Terms, text: str, numbers: Numbers, scale: str, file_format: FileFormat) -> tuple[float, ...]:
    if text.lower().rstrip(".") == "withdrawn":
        return ()
    if type_of(terms).takes_quantiles:
        values = numbers.numbers(text, "forecast")
    elif scale == ODDS and not has_percent_sign(text):
        values = _odds_to_probabilities(numbers.numbers(text, "forecast"))
    else:
        values = numbers.probabilities(text, "forecast", scale == PERCENTAGE)
    check_forecast(terms, to_plain_forecast(terms, values) if file_format.marks_later_options else values)
    return values


def _odds_to_probabilities(odds: tuple[float, ...]) -> tuple[float, ...]:
    """Convert decimal odds to probabilities, as 1/odds.

    Over a question's options they are normalised, which takes out the bookmaker's margin.
    """
    if min(odds) < 1:
        raise Refused("forecast", "Decimal odds are at least 1, and every option needs them.")
    chances = [1 / each for each in odds]
    return tuple(chances) if len(odds) == 1 else tuple(chance / sum(chances) for chance in chances)


def _read_times(table: Table, dates: Dates, now: datetime, problems: Problems) -> Ints:
    """Return each row's time in microseconds: NO_TIME if it is blank, and BAD if it has a problem."""
    frame, text = table.frame, pl.col("submitted_at")
    # If the input's zone is UTC, a time with no offset can take the fast path too.
    is_plain = text.str.contains(UTC_TIME + ("?$" if dates.zone.key == "UTC" else "$"))
    # Polars parses a format of fixed length many times faster, so the fraction of a second is read apart.
    whole = text.str.head(TO_THE_SECOND).str.replace(" ", "T", literal=True)
    seconds = whole.str.to_datetime("%Y-%m-%dT%H:%M:%S", time_unit="us", strict=False, cache=False)
    fraction = text.str.slice(TO_THE_SECOND).str.strip_suffix("Z").str.strip_suffix("+00:00")
    microseconds = (fraction.cast(pl.Float64, strict=False).fill_null(0) * 1e6).round().cast(pl.Int64, strict=False)
    parsed = pl.when(is_plain).then(seconds.cast(pl.Int64) + microseconds).fill_null(NO_TIME)
    times = frame.lazy().select(parsed).collect(engine="streaming").to_series().to_numpy().copy()
    others = np.flatnonzero((times == NO_TIME) & (frame["submitted_at"] != "").to_numpy())
    seen: dict[str, int] = {}
    for place, (row, written) in zip(others.tolist(), frame.select(ROW, text)[others].iter_rows(), strict=True):
        try:
            if written not in seen:
                is_blank = written.lower() in BLANKS
                seen[written] = NO_TIME if is_blank else to_microseconds(dates.moment(written, "submitted_at"))
            times[place] = seen[written]
        except Refused as refusal:
            problems.add_refusal(table, row, "submitted_at", refusal)
            times[place] = BAD
    is_future = times > to_microseconds(now)
    for row in frame[ROW].filter(is_future):
        problems.add(table, row, "submitted_at", "This time is in the future.")
    return np.where(is_future, BAD, times)


def blank_cells(forecasts: Table, dates: Dates, options: ReadOptions) -> pl.DataFrame:
    """Return the question, forecaster and time of each cell that holds no forecast.

    In a later copy of a sheet, someone may have cleared it. A forecast that is spread over several
    cells is blank only if they all are.
    """
    frame = forecasts.padded("forecaster", "forecast", "submitted_at").frame
    is_cell = pl.col("forecaster") != ""
    if FILE in forecasts and HEADER in frame.columns:
        # Among several files, a column that one of them lacks has been filled with blanks.
        is_cell &= ~is_blank("forecast").all().over(FILE, HEADER)
    blank = frame.filter(is_blank("forecast") & is_cell).select(ROW, *CELL)
    cells = blank.join(frame.filter(~is_blank("forecast")), on=CELL, how="anti")
    # A row without a forecast needs no time, so a bad one is no fault.
    times = _read_times(forecasts.with_frame(cells), dates, options.now, Problems())
    return cells.select("question", "forecaster", time=times).filter(pl.col("time") != BAD)
