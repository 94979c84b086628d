"""The table of forecasts. Plain cells are read as whole columns, and only the rest one by one."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from markets.answers import LONGEST_RATIONALE, check_forecast
from markets.errors import Refused
from markets.files.dataset import Dataset, QuestionRow
from markets.files.problems import Problems
from markets.files.table import ROW, Table
from markets.files.values import read_numbers
from markets.log import NO_TIME, Ints, Log
from markets.moments import parse_iso, place, to_microseconds
from markets.terms import LONGEST_LABEL

UTC_TIME = r"^(?:19|2\d)\d\d-\d\d-\d\dT\d\d:\d\d:[0-5]\d(?:\.\d{1,6})?Z$"


def read_forecasts(
    table: Table, questions: dict[str, QuestionRow | None], zone: ZoneInfo, problems: Problems
) -> Dataset:
    table.require("forecaster", "question", "forecast")
    frame = table.frame.with_columns(
        pl.lit("").alias(name) for name in ("submitted_at", "rationale") if name not in table.frame.columns
    )
    _check_texts(table, frame, list(questions), problems)
    sound = [question for question in questions.values() if question]
    keys = [question.terms.key for question in sound]
    frame = frame.filter(pl.col("question").is_in(keys), pl.col("forecast") != "")
    forecasters = frame["forecaster"].unique(maintain_order=True).to_list()
    question = _positions(frame["question"], keys)
    start, length, values = _values(table, frame, question, sound, problems)
    log = Log(
        np.arange(len(frame)),
        question,
        _positions(frame["forecaster"], forecasters),
        _times(table, frame, zone, problems),
        start,
        length,
        values,
    )
    explained = frame.select("rationale").with_row_index().filter(pl.col("rationale") != "")
    return Dataset(sound, forecasters, log, dict(explained.iter_rows()))


def _positions(column: pl.Series, names: list[str]) -> Ints:
    return column.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)


def _check_texts(table: Table, frame: pl.DataFrame, keys: list[str], problems: Problems) -> None:
    checks = [
        ("question", ~pl.col("question").is_in(keys), "There is no question '{}' in the questions."),
        ("forecaster", pl.col("forecaster") == "", "This is empty."),
        *(
            (
                column,
                pl.col(column).str.len_chars() > limit,
                f"This is over the limit of {limit:,} characters.",
            )
            for column, limit in [("forecaster", LONGEST_LABEL), ("rationale", LONGEST_RATIONALE)]
        ),
    ]
    for column, is_bad, message in checks:
        for row, text in frame.filter(is_bad).select(ROW, column).iter_rows():
            problems.add(table, row, column, message.format(text))


def _values(
    table: Table, frame: pl.DataFrame, question: Ints, questions: list[QuestionRow], problems: Problems
) -> tuple[Ints, Ints, np.ndarray]:
    numbers = frame["forecast"].cast(pl.Float64, strict=False).to_numpy()
    is_binary = np.array([row.terms.type == "binary" for row in questions], dtype=bool)
    others = np.flatnonzero(~(is_binary[question] & (numbers >= 0) & (numbers <= 1)))
    start, length = np.arange(len(frame)), np.ones(len(frame), dtype=np.int64)
    further: list[float] = []
    for place_in_log, (row, text) in zip(others, frame.select(ROW, "forecast")[others].iter_rows(), strict=True):
        with problems.at(table, row):
            values = () if text.lower() == "withdrawn" else read_numbers(text, "forecast")
            if values:
                check_forecast(questions[question[place_in_log]].terms, values)
            start[place_in_log], length[place_in_log] = len(frame) + len(further), len(values)
            further.extend(values)
    return start, length, np.concatenate([numbers, further])


def _times(table: Table, frame: pl.DataFrame, zone: ZoneInfo, problems: Problems) -> Ints:
    text = pl.col("submitted_at")
    plain = pl.when(text.str.contains(UTC_TIME)).then(text)
    parsed = plain.str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="us", strict=False).cast(pl.Int64)
    times = frame.select(parsed.fill_null(NO_TIME)).to_series().to_numpy().copy()
    others = np.flatnonzero((times == NO_TIME) & (frame["submitted_at"] != "").to_numpy())
    for place_in_log, (row, written) in zip(others, frame.select(ROW, text)[others].iter_rows(), strict=True):
        try:
            times[place_in_log] = to_microseconds(place(parse_iso(written, "submitted_at"), "submitted_at", zone))
        except Refused as refusal:
            problems.add(table, row, refusal.field, refusal.message)
    for row in frame[ROW].filter(times > to_microseconds(datetime.now(UTC))):
        problems.add(table, row, "submitted_at", "This time is in the future.")
    return times
