"""What a column's values show about it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from markets.files.cells.dates import DATE_LIKE
from markets.files.cells.outcomes import NO_OUTCOME_WORDS, YES_OR_NO
from markets.files.headers import PERCENT, ROW_LABELS, header_words, normalise_header
from markets.files.table import BLANKS, Table

FORECAST_LIKE = r"(?i)^(\[?[-+−0-9.,%| e]*[0-9][-+0-9.,%| e]*\]?|withdrawn)$"
# Seconds or milliseconds since 1970, a spreadsheet's count of days, or 20270301.
DATE_AS_NUMBER = r"^([0-9]{9,10}(\.[0-9]+)?|[0-9]{13}|[2-6][0-9]{4}([.,][0-9]+)?|(19|20)[0-9]{6})$"
PROBABILITY_WORDS = {"prob", "probs", "proba", "probability", "probabilities", "p", "pr", "chance", "likelihood"}
PROBABILITY_WORDS |= {"pop", "credence"}
# What is predicted may as well be a class, a winner or a number of goals.
FORECAST_WORDS = PROBABILITY_WORDS | {"forecast", "pred", "prediction", "predicted", "odds"}
# Enough to judge a column by, and few enough to be quick on millions of rows.
SAMPLE = 5000
# Real columns have a few stray cells.
MOSTLY = 0.8
# Goals, ratings and rounds seldom pass this, and percentages nearly always do.
SMALL = 10


@dataclass(frozen=True, eq=False)
class Column:
    """A column's header and cells, with cached judgements about what it holds."""

    header: str
    cells: pl.Series

    @classmethod
    def of(cls, table: Table, column: str) -> "Column":
        if column not in table.profiles:
            table.profiles[column] = cls(table.header_of(column), table.frame[column])
        profile: Column = table.profiles[column]
        return profile

    @cached_property
    def words(self) -> set[str]:
        return header_words(self.header)

    @cached_property
    def filled(self) -> pl.Series:
        """The cells that are not blank, or an even sample of them."""
        cells = self.cells
        if len(cells) > SAMPLE:
            cells = cells.filter(cells != "")
            cells = cells.gather_every(len(cells) // SAMPLE + 1)
        return pl.Series([cell for cell in cells.to_list() if cell.lower() not in BLANKS], dtype=pl.String)

    @cached_property
    def numbers(self) -> pl.Series:
        return as_numbers(self.filled).drop_nulls()

    @cached_property
    def first_numbers(self) -> np.ndarray:
        """The first rows as numbers, with NaN where there is none, for comparing columns."""
        return as_numbers(self.cells.head(SAMPLE)).to_numpy()

    @cached_property
    def first_fractions(self) -> np.ndarray:
        """`first_numbers` as probabilities. If any is over 1, all are taken for percentages."""
        return self.first_numbers / (100 if (self.first_numbers > 1).any() else 1)

    @cached_property
    def first_outcomes(self) -> np.ndarray:
        words = self.cells.head(SAMPLE).str.to_lowercase()
        return words.replace_strict(
            {word: float(said == "yes") for word, said in YES_OR_NO.items()}, default=None
        ).to_numpy()

    def mostly(self, is_so: pl.Series, share: float = MOSTLY) -> bool:
        return len(is_so) > 0 and is_so.sum() >= share * len(self.filled)

    @cached_property
    def is_numeric(self) -> bool:
        return self.mostly(self.numbers.is_not_null())

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and bool((self.numbers == self.numbers.round()).all())

    @property
    def is_measure(self) -> bool:
        """Whether it holds fractional numbers, which cannot be labels."""
        return self.is_numeric and not self.is_whole and not self.is_dates

    @cached_property
    def is_dates(self) -> bool:
        return self.mostly(self.filled.str.contains(DATE_LIKE), 0.5) or (
            self.mostly(self.filled.str.contains(DATE_AS_NUMBER)) and bool(self.words & {"date", "time", "timestamp"})
        )

    @property
    def may_be_times(self) -> bool:
        return self.mostly(self.filled.str.contains(f"{DATE_LIKE}|{DATE_AS_NUMBER}"), 0.5)

    @cached_property
    def _says_yes_or_no(self) -> pl.Series:
        """For each cell that gives an outcome, whether that is a yes or a no."""
        words = self.filled.str.to_lowercase()
        return words.filter(~words.is_in(list(NO_OUTCOME_WORDS))).is_in(list(YES_OR_NO))

    @cached_property
    def is_yes_or_no(self) -> bool:
        return self._says_yes_or_no.sum() >= MOSTLY * len(self._says_yes_or_no) > 0

    @property
    def is_half_yes_or_no(self) -> bool:
        """Whether yes and no are at least half of its outcomes, so that any others are slips or ties."""
        return 2 * self._says_yes_or_no.sum() >= len(self._says_yes_or_no)

    @cached_property
    def is_row_number(self) -> bool:
        if normalise_header(self.header) in ROW_LABELS and not PERCENT.search(self.header):
            return True
        return self.is_whole and len(self.numbers) > 2 and bool((self.numbers.diff().drop_nulls() == 1).all())

    @property
    def is_named_as_forecast(self) -> bool:
        return bool(self.words & FORECAST_WORDS or PERCENT.search(self.header))

    @property
    def is_plainly_probabilities(self) -> bool:
        """Whether both its header and its values show probabilities."""
        return bool(self.words & PROBABILITY_WORDS) and self.is_fractions

    @cached_property
    def may_be_forecasts(self) -> bool:
        """Whether it holds lists of numbers, or numbers that are small enough for percentages."""
        if self.is_dates or not self.mostly(self.filled.str.contains(FORECAST_LIKE), 0.5):
            return False
        # Even in a short sheet, one typo must be reported, rather than the whole column be ignored.
        typos = max((1 - MOSTLY) * len(self.filled), 1 if len(self.filled) > 2 else 0)
        return (~self.numbers.is_between(0, 100)).sum() <= typos

    @cached_property
    def is_fractions(self) -> bool:
        return self.mostly(self.numbers.is_between(0, 1), 0.5) and self.numbers.is_between(0, 1, closed="none").any()

    @cached_property
    def has_percent_signs(self) -> bool:
        return bool(PERCENT.search(self.header)) or self.mostly(self.filled.str.contains("%", literal=True), 0.5)


def as_numbers(cells: pl.Series) -> pl.Series:
    """Read cells roughly as numbers, only for judging a column.

    A comma is taken for a decimal mark, and a percent sign is dropped.
    """
    numbers = cells.str.strip_chars(" %").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.fill_nan(None)
