"""Reads Metaculus's exports."""

import ast
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from markets.domain.later_options import NOT_OFFERED
from markets.domain.numbers import number_text
from markets.domain.times import MICROSECOND, iso
from markets.domain.types import BINARY, CATEGORICAL, ORDERED
from markets.domain.types.ordered import HIGHEST, LOWEST
from markets.files.cells.outcomes import apply_outcome_meanings
from markets.files.errors import InputError
from markets.files.layouts.base import Arranged, TableLayout
from markets.files.layouts.given import Given, ZippedNames
from markets.files.table import ROW, Table, is_blank

KEY, TYPE, RESOLUTION = "Question ID", "Question Type", "Resolution"
QUESTION_HEADERS = {
    "question": KEY,
    "title": "Question Title",
    "type": TYPE,
    "opens_at": "Open Time",
    "closes_at": "Scheduled Close Time",
    "outcome": RESOLUTION,
    "known_at": "Resolution Known Time",
    "weight": "Question Weight",
}
ALL_OPTIONS, OPTIONS_IN_OLDER_EXPORTS = "MC Options (All)", "MC Options"
RANGE, OPEN_BELOW, OPEN_ABOVE = "Continuous Range", "Open Lower Bound", "Open Upper Bound"
ID, NAME, HASHED_NAME, COUNT = "Forecaster ID", "Forecaster Username", "Forecaster (Anonymized)", "Forecaster Count"
START, END = "Start Time", "End Time"
YES, PER_OPTION, CDF = "Probability Yes", "Probability Yes Per Category", "Continuous CDF"
AGGREGATES = ["recency_weighted", "unweighted", "single_aggregation", "metaculus_prediction"]
# Metaculus's words for its types.
YES_OR_NO, MULTIPLE_CHOICE, NUMBER, WHOLE_STEPS, DATE = "binary", "multiple_choice", "numeric", "discrete", "date"
LONGEST_LIST = 100_000

Cells = dict[str, Any]

BEYOND_BOUNDS = {"below_lower_bound": LOWEST, "above_upper_bound": HIGHEST}
DAY = timedelta(days=1)
# Digits kept, counting from the first digit of the narrowest step. Past that, a point is floating-point noise.
DIGITS_OF_A_STEP = 9
PROBABILITY_DIGITS = 12
SMALLEST_NUDGE = 1e-15


@dataclass(frozen=True)
class Grid:
    """The points of a numeric, discrete or date question, which is read as an ordered one.

    A forecast is the cumulative probability at N + 1 points, from the lower bound to the upper. The
    points are our edges, except for a closed bound, which has nothing beyond it.
    """

    points: Sequence[float] | Sequence[datetime]
    open_below: bool
    open_above: bool

    @property
    def edges(self) -> list[str]:
        return [_point_text(point) for point in self.points[self._at_edges]]

    @property
    def _at_edges(self) -> slice:
        return slice(0 if self.open_below else 1, None if self.open_above else -1)

    def probabilities(self, cumulative: Sequence[float]) -> list[float]:
        """Convert cumulative probabilities F to a probability for each option.

        P(option k) = F(edge k) - F(edge k - 1), with F = 0 below the first edge and 1 above the
        last.
        """
        if len(cumulative) != len(self.points):
            raise ValueError(f"it has {len(cumulative)} values, and the question has {len(self.points)} points")
        differences = np.diff([0, *cumulative[self._at_edges], 1])
        # Adding 0 turns the -0.0 that rounding can leave into 0.0.
        return (differences.round(PROBABILITY_DIGITS) + 0).tolist()

    def outcome(self, resolution: str) -> str:
        """Convert a resolution to an outcome.

        Metaculus counts the lower bound itself as within range, where we put a value on an edge
        below it. So an outcome exactly on an open lower bound moves up by a hair, into the option
        that forecasters meant.
        """
        if resolution in BEYOND_BOUNDS:
            return BEYOND_BOUNDS[resolution]
        lower_bound = self.points[0]
        try:
            value = _instant(resolution) if isinstance(lower_bound, datetime) else float(resolution)
        except ValueError:
            return resolution
        return _point_text(_just_above(value) if self.open_below and value == lower_bound else value)


class Metaculus(TableLayout):
    """Metaculus's export: a zip of two files, or the two files themselves."""

    zipped_names = ZippedNames(forecasts="forecast_data.csv", questions="question_data.csv")

    def recognises(self, given: Given) -> bool:
        questions = given.tables.questions
        return questions is not None and KEY in questions and START in given.tables.forecasts

    def arrange(self, given: Given) -> Arranged:
        questions, forecasts = given.tables.questions, given.tables.forecasts
        assert questions
        questions.require(*QUESTION_HEADERS.values())
        forecasts.require(KEY, START, END, YES, HASHED_NAME if HASHED_NAME in forecasts else NAME)
        by_people = _drop_aggregates(forecasts)
        kept = _read_questions(questions, by_people)
        asked = _question_table(questions, kept)
        stated = _forecast_table(by_people, kept)
        note = (
            f"Skipped {len(questions.frame) - len(asked.frame):,} question(s) whose type or range the export does not "
            f"give, and {len(forecasts.frame) - len(stated.frame):,} row(s) that are on those or are aggregates."
        )
        asked = apply_outcome_meanings(asked, given.options)
        return Arranged(_add_withdrawals(stated, asked, given.options.now), asked, "a Metaculus export", (note,))


@dataclass(frozen=True)
class Question:
    type: str
    outcome: str
    options: list[str] = field(default_factory=list)
    grid: Grid | None = None


def _drop_aggregates(forecasts: Table) -> Table:
    rows = forecasts.padded(ID, NAME, HASHED_NAME, COUNT, PER_OPTION, CDF).frame
    is_anonymous_person = ~is_blank(HASHED_NAME) & ~pl.col(HASHED_NAME).is_in(AGGREGATES) & is_blank(COUNT)
    return forecasts.with_frame(rows.filter(~is_blank(ID) | is_anonymous_person))


def _options_header(questions: Table) -> str:
    return ALL_OPTIONS if ALL_OPTIONS in questions else OPTIONS_IN_OLDER_EXPORTS


def _read_questions(table: Table, forecasts: Table) -> dict[str, Question]:
    options_header, point_counts = _options_header(table), _point_counts(forecasts)
    questions = {}
    for cells in table.padded(options_header, RANGE).frame.iter_rows(named=True):
        key, resolution = cells[KEY], cells[RESOLUTION]
        if cells[TYPE] == YES_OR_NO:
            questions[key] = Question(BINARY.name, resolution)
        elif cells[TYPE] == MULTIPLE_CHOICE:
            with _reading(table, cells, options_header):
                options = [_label(option) for option in _parse_list(cells[options_header])]
            questions[key] = Question(CATEGORICAL.name, _label(resolution), options)
        elif grid := _grid(table, cells, point_counts.get(key)):
            questions[key] = Question(ORDERED.name, grid.outcome(resolution), grid=grid)
    return questions


def _point_counts(forecasts: Table) -> dict[str, int]:
    """Count each question's points from a forecast, as nothing else shows a discrete question's."""
    cumulative = forecasts.frame.filter(~is_blank(CDF)).unique(KEY, keep="first")
    return dict(cumulative.select(KEY, pl.col(CDF).str.count_matches(",") + 1).iter_rows())


def _grid(table: Table, cells: Cells, point_count: int | None) -> Grid | None:
    if cells[TYPE] not in (NUMBER, WHOLE_STEPS, DATE) or not cells[RANGE]:
        return None
    table.require(OPEN_BELOW, OPEN_ABOVE)
    points: Sequence[float] | Sequence[datetime]
    with _reading(table, cells, RANGE):
        listed = _parse_list(cells[RANGE])
        if cells[TYPE] == DATE:
            points = _date_points(listed)
        elif cells[TYPE] == NUMBER:
            points = _number_points(listed, len(listed))
        elif point_count:
            points = _number_points(listed, point_count)
        else:
            return None
    return Grid(points, _is_true(table, cells, OPEN_BELOW), _is_true(table, cells, OPEN_ABOVE))


def _question_table(table: Table, questions: dict[str, Question]) -> Table:
    rows = table.padded("Label").frame.filter(pl.col(KEY).is_in(list(questions)))
    in_order = [questions[key] for key in rows[KEY]]
    title = pl.col(QUESTION_HEADERS["title"])
    columns = {role: pl.col(header) for role, header in QUESTION_HEADERS.items()} | {
        "title": pl.when(is_blank("Label")).then(title).otherwise(pl.format("{} ({})", title, "Label")),
        "type": _texts([question.type for question in in_order]),
        "outcome": _texts([question.outcome for question in in_order]),
        "options": _texts(["|".join(question.options) for question in in_order]),
        "edges": _texts(["|".join(question.grid.edges) if question.grid else "" for question in in_order]),
    }
    headers = QUESTION_HEADERS | {"options": _options_header(table), "edges": RANGE}
    return Table(table.name, rows.select(ROW, **columns), table.file_format, headers, parts=table.parts)


def _forecast_table(table: Table, questions: dict[str, Question]) -> Table:
    rows = table.frame.filter(pl.col(KEY).is_in(list(questions)))
    lists = rows.select(ROW, KEY, PER_OPTION, CDF).iter_rows(named=True)
    probabilities = [_probabilities(table, cells, questions[cells[KEY]]) for cells in lists]
    joined = _texts(["|".join(map(str, values)) for values in probabilities])
    stated = rows.select(
        ROW,
        END,
        question=KEY,
        forecaster=pl.concat_str(NAME, HASHED_NAME),
        submitted_at=START,
        forecast=pl.when(is_blank(YES)).then(joined).otherwise(YES),
    )
    headers = {"question": KEY, "submitted_at": START, "forecast": f"{YES}', '{PER_OPTION}' or '{CDF}"}
    return Table(table.name, stated, replace(table.file_format, marks_later_options=True), headers, parts=table.parts)


def _probabilities(table: Table, cells: Cells, question: Question) -> list[float]:
    if question.grid and cells[CDF]:
        with _reading(table, cells, CDF):
            return question.grid.probabilities(_parse_list(cells[CDF]))
    if question.options and cells[PER_OPTION]:
        with _reading(table, cells, PER_OPTION):
            return _mark_later_options(_parse_list(cells[PER_OPTION]), question)
    return []


def _mark_later_options(stated: list[float | None], question: Question) -> list[float]:
    """Mark each option that was not on offer, which the export gives as None."""
    if len(stated) != len(question.options):
        raise ValueError(f"it has {len(stated)} values, and the question has {len(question.options)} options")
    *named, other = stated
    return [*(NOT_OFFERED if value is None else value for value in named), 0.0 if other is None else other]


def _add_withdrawals(stated: Table, asked: Table, now: datetime) -> Table:
    """Add a withdrawal for each forecast that ended before the close with no other starting then."""
    deadlines = asked.frame.select("question", "closes_at")
    ended = stated.frame.filter(~is_blank(END)).join(deadlines, on="question", maintain_order="left")
    ended_early = ended.filter(_clock(END) < pl.min_horizontal(_clock("closes_at"), pl.lit(now.astimezone(UTC))))
    endings = ended_early.select(ROW, "question", "forecaster", submitted_at=END, forecast=pl.lit("withdrawn"))
    withdrawals = endings.join(
        stated.frame, on=["question", "forecaster", "submitted_at"], how="anti", maintain_order="left"
    )
    return stated.with_frame(pl.concat([stated.frame.drop(END), withdrawals]))


def _clock(column: str) -> pl.Expr:
    text = pl.col(column).str.replace(" ", "T").str.replace("Z$", "+00:00")
    return text.str.to_datetime("%+", strict=False, time_zone="UTC")


@contextmanager
def _reading(table: Table, cells: Cells, column: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{table.place(cells[ROW])}, column '{column}': this cannot be read: {error}.") from None


def _parse_list(text: str) -> list[Any]:
    """Parse a list as Python prints it, with NumPy's numbers as np.float64(0.5)."""
    try:
        items = ast.literal_eval(re.sub(r"np\.float64\(([^()]*)\)", r"\1", text[:LONGEST_LIST]))
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        items = None
    if not items or not isinstance(items, list):
        raise ValueError("it is not a list")
    return items


def _is_true(table: Table, cells: Cells, column: str) -> bool:
    word = cells[column].lower()
    with _reading(table, cells, column):
        if word not in ("true", "false"):
            raise ValueError("it is neither True nor False")
    return word == "true"


def _label(option: object) -> str:
    """Return an option's label without bars, which separate the items of our lists."""
    return str(option).replace("|", "/").strip()


def _texts(cells: list[str]) -> pl.Expr:
    return pl.lit(pl.Series(cells, dtype=pl.String))


def _number_points(listed: Sequence[float], count: int) -> list[float]:
    """Return a question's `count` points, rounded.

    The export lists 201 points, linear or logarithmic, even for a discrete question, which has
    `count` even ones.
    """
    points = np.array(listed, dtype=float) if count == len(listed) else np.linspace(listed[0], listed[-1], count)
    steps = np.diff(points)
    if not len(steps) or not np.isfinite(points).all() or steps.min() <= 0:
        raise ValueError("its points do not rise")
    # Otherwise an outcome of 0.3 would fall above an edge at 0.29999999999999993.
    decimals = DIGITS_OF_A_STEP - math.floor(math.log10(steps.min()))
    return [round(point, decimals) + 0 for point in points.tolist()]


def _date_points(listed: Sequence[str]) -> list[datetime]:
    """Estimate a date question's points, of which the export keeps only the day, in UTC.

    If even steps from midnight to midnight fall on those days, they are the points. Otherwise, each
    day's points are spread evenly over it, which leaves them less than a day from the true ones.
    """
    days = list(map(_instant, listed))
    span, steps = days[-1] - days[0], len(days) - 1
    if span:
        even = [days[0] + span * step / steps for step in range(steps + 1)]
        if all(day <= point <= day + DAY for day, point in zip(days, even, strict=True)):
            return even
    spread: list[datetime] = []
    for day, same_day in groupby(days):
        count = len(list(same_day))
        spread.extend(day + DAY * (place + 0.5) / count for place in range(count))
    return spread


def _instant(text: str) -> datetime:
    written = datetime.fromisoformat(text)
    return written if written.tzinfo else written.replace(tzinfo=UTC)


def _just_above(value: float | datetime) -> float | datetime:
    if isinstance(value, datetime):
        return value + MICROSECOND
    return value + max(math.ulp(value), SMALLEST_NUDGE)


def _point_text(value: float | datetime) -> str:
    return iso(value) if isinstance(value, datetime) else number_text(value)
