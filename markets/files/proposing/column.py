"""What a column's header and values show about it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import polars as pl

from markets.files.cells.dates import DATE_LIKE
from markets.files.cells.numbers import as_numbers
from markets.files.cells.outcomes import UNDECIDED, comparable_outcome
from markets.files.headers import LOOSE_HEADERS, PERCENT, ROW_LABELS, WORDS, header_role, header_words, normalise_header
from markets.files.mapping import IN_QUESTIONS
from markets.files.table import BLANKS

FORECAST_LIKE = r"(?i)^(\[?[-+−0-9.,%|\"' e]*[0-9][-+0-9.,%|\"' e¢]*\]?|withdrawn)$"
# Seconds or milliseconds since 1970, a spreadsheet's count of days, or 20270301.
DATE_AS_NUMBER = r"^([0-9]{9,10}(\.[0-9]+)?|[0-9]{13}|[2-6][0-9]{4}([.,][0-9]+)?|(19|20)[0-9]{6})$"
# Any other word makes a cell a wording or an id that holds a date.
DATE_WORDS = r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?[ ,/-]"
DATE_WORDS += r"|[0-9](st|nd|rd|th)\b|[0-9]T[0-9]|[0-9]Z|:[0-9.]+ ?[a-z]{1,4}( [a-z]{2,4})?"
# Enough rows to judge a column by, and few enough to be quick on millions.
SAMPLE = 2000
# Real columns have a few stray cells.
MOSTLY = 0.8
# Goals, ratings and rounds seldom pass this, and percentages nearly always do.
SMALL = 10
# Fewer rows than this show nothing by how they move together.
FEWEST_TO_CORRELATE = 8
# How many columns, or values of one, are compared with each other.
MOST_COMPARED, MOST_LABELS = 30, 12


def sample_positions(count: int) -> np.ndarray:
    """Choose rows at random, since every nth might all be one forecaster's. The same count gives the same rows."""
    return np.arange(count) if count <= SAMPLE else np.sort(np.random.default_rng(0).choice(count, SAMPLE, False))


def correlation(one: np.ndarray, two: np.ndarray) -> float:
    """Return the correlation over the rows that have both numbers, or 0 if there is none."""
    both = np.isfinite(one + two)
    one, two = one[both], two[both]
    return float(np.corrcoef(one, two)[0, 1]) if both.any() and np.ptp(one) and np.ptp(two) else 0


def association(one: np.ndarray, two: np.ndarray) -> float:
    """Return |r| - 1/sqrt(n): how much more two columns move together, either way, than they would by chance."""
    return max(abs(correlation(one, two)) - 1 / np.sqrt(max(np.isfinite(one + two).sum(), 1)), 0)


@dataclass(frozen=True, eq=False)
class Column:
    """A column's cells, with cached judgements about what it holds.

    `find_rows` gives the position here of each sampled row of the forecasts, so that any two columns line up.
    """

    address: str
    cells: pl.Series
    find_rows: Callable[[], pl.Series]

    @cached_property
    def header(self) -> str:
        return self.address.removeprefix(IN_QUESTIONS)

    @cached_property
    def is_in_questions(self) -> bool:
        return self.address.startswith(IN_QUESTIONS)

    @cached_property
    def name(self) -> str:
        return normalise_header(self.header)

    @cached_property
    def role(self) -> str | None:
        """The role that its header is known for. A percentage is no time, person or outcome."""
        role = header_role(self.header)
        return None if role in ("submitted_at", "forecaster", "outcome") and PERCENT.search(self.header) else role

    @cached_property
    def words(self) -> frozenset[str]:
        return header_words(self.header)

    def says(self, *kinds: str) -> bool:
        """Return whether its header has a word of any of these kinds."""
        return any(not self.words.isdisjoint(WORDS[kind]) for kind in kinds)

    @property
    def firmness(self) -> int:
        """How surely its header gives a role: 3 for our own, 2 for a known one, 1 for a loose one, or 0."""
        return 0 if not self.role else 3 if self.name == self.role else 1 if self.name in LOOSE_HEADERS else 2

    @cached_property
    def filled(self) -> pl.Series:
        """A sample of the cells that are not blank."""
        positions = (self.cells != "").arg_true()
        sample = self.cells.gather(positions.gather(sample_positions(len(positions))))
        return sample.filter(~sample.str.to_lowercase().is_in(BLANKS))

    @cached_property
    def numbers(self) -> np.ndarray:
        return as_numbers(self.filled).drop_nulls().to_numpy()

    @cached_property
    def _sample(self) -> pl.Series:
        return self.cells.gather(self.find_rows()).fill_null("")

    @cached_property
    def texts(self) -> np.ndarray:
        """The sampled rows, spelled alike. A word that gives no outcome is empty."""
        spelled = comparable_outcome(pl.lit(self._sample)).replace(dict.fromkeys(UNDECIDED, ""))
        return pl.select(spelled).to_series().to_numpy()

    @cached_property
    def labels(self) -> dict[str, str]:
        """The distinct `texts`, each with one of the file's own spellings."""
        return {text: cell for text, cell in zip(self.texts, self._sample.to_list(), strict=True) if text}

    @cached_property
    def values(self) -> np.ndarray:
        """The sampled rows as numbers, with NaN where there is none."""
        return as_numbers(self._sample).to_numpy()

    @cached_property
    def chances(self) -> np.ndarray:
        """`values` on the scale of probabilities."""
        if self.may_be_odds:
            return 1 / np.where(self.values >= 1, self.values, np.nan)
        return self.values / (100 if self.has_percent_signs or (self.top > 1 and not self.is_fractions) else 1)

    @cached_property
    def happened(self) -> np.ndarray:
        """1 where a sampled row says yes, 0 where it says no, and otherwise NaN."""
        return np.where(self.texts == "no", 0, np.where(self.texts == "yes", 1, np.nan))

    @cached_property
    def says_open(self) -> np.ndarray:
        """Whether each sampled row has a word for having no outcome, such as pending or void, and is not just blank."""
        return self._sample.str.to_lowercase().is_in({*UNDECIDED, "active"} - set(BLANKS)).to_numpy()

    def is_equal(self, other: np.ndarray | str) -> np.ndarray:
        """Return 1 where a sampled row is that text, 0 where it is another, and NaN where it is empty."""
        return np.where(self.texts == "", np.nan, self.texts == other)

    def echoes(self, others: Sequence["Column"]) -> list["Column"]:
        """Return the columns that often hold the same name in the same row, as a winner's and a team's do."""
        names = [each for each in others if each.address != self.address and each.is_label and not each.is_dates]
        names = [each for each in names if each.is_numeric == self.is_numeric and not each.is_row_number]
        # Small numbers are often equal by chance.
        fewest = (self.texts != "").sum() * (0.3 if self.is_numeric else 0.05)
        return [each for each in names[:MOST_COMPARED] if np.nansum(self.is_equal(each.texts)) > fewest]

    def contenders(self, others: Sequence["Column"]) -> list["Column"]:
        """Return the two columns that this one chooses between, as a winner or a pick does, if there are two."""
        names = [each for each in self.echoes(others) if not each.says("pick", "outcome") and not each.is_numeric]
        rivals = [[one, two] for one, two in combinations(names, 2) if not np.nansum(one.is_equal(two.texts))]
        shares = [np.nanmean(sum(self.is_equal(each.texts) for each in pair)) for pair in rivals]
        return rivals[np.argmax(shares)] if max(shares, default=0) > 0.3 else []

    def events(self, others: Sequence["Column"]) -> list[np.ndarray]:
        """Return what could have been forecast of this as an outcome: a value, its sign, or another column's name."""
        if self.is_yes_or_no:
            return [self.happened]
        if self.is_margin:
            return [np.sign(self.values) / 2 + 0.5]
        if not self.is_label or self.is_dates or self.is_row_number:
            return []
        few = list(self.labels) if len(self.labels) <= min(MOST_LABELS, max(3, len(self.filled) / 2)) else []
        return [*map(self.is_equal, few), *(self.is_equal(each.texts) for each in self.echoes(others))]

    def share(self, pattern: str) -> float:
        return int(self.filled.str.contains(pattern).sum()) / max(len(self.filled), 1)

    @cached_property
    def share_of_yes_or_no(self) -> float:
        words = pl.select(comparable_outcome(pl.lit(self.filled))).to_series()
        stated = words.filter(~words.is_in(UNDECIDED))
        return int(stated.is_in(["yes", "no"]).sum()) / max(len(stated), 1)

    @cached_property
    def is_yes_or_no(self) -> bool:
        """Whether it mostly says yes or no, and any other numbers in it are one kind of tie or slip."""
        return self.share_of_yes_or_no >= MOSTLY and len(np.unique(self.numbers)) <= 3

    @cached_property
    def is_numeric(self) -> bool:
        return len(self.numbers) >= MOSTLY * len(self.filled) > 0

    @cached_property
    def top(self) -> float:
        return float(self.numbers.max(initial=0))

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and not (self.numbers % 1).any()

    @cached_property
    def is_margin(self) -> bool:
        return self.is_numeric and bool(self.numbers.min() < 0 < self.top) and len(np.unique(self.numbers)) > 3

    @cached_property
    def is_dates(self) -> bool:
        if self.is_numeric:
            is_named_so = self.says("time") or (self.role or "").endswith("_at")
            return is_named_so and self.share(DATE_AS_NUMBER) >= MOSTLY
        has_words = self.filled.str.replace_all(DATE_WORDS, "").str.contains(r"\p{L}")
        return 2 * (self.filled.str.contains(DATE_LIKE) & ~has_words).sum() >= len(self.filled) > 0

    @cached_property
    def is_label(self) -> bool:
        """Whether it could name a question or a forecaster. Fractional numbers and scores cannot."""
        is_measure = (
            self.is_numeric
            and not self.is_dates
            and (not self.is_whole or (self.says("score") and not self.is_yes_or_no))
        )
        return len(self.filled) > 0 and not (is_measure or self.has_percent_signs or self.is_lists)

    @cached_property
    def is_lists(self) -> bool:
        return self.share(r"^\[.*,|[0-9%] ?\| ?[-0-9.]") >= MOSTLY

    @cached_property
    def is_row_number(self) -> bool:
        """Whether it is headed like an index, or counts the rows in any order."""
        if self.name in ROW_LABELS and not PERCENT.search(self.header) and not self.is_fractions:
            return True
        counted = np.sort(as_numbers(self.cells.head(SAMPLE)).to_numpy()) if self.is_whole else np.zeros(0)
        return len(counted) > 2 and bool((np.diff(counted) == 1).all())

    @cached_property
    def may_be_forecasts(self) -> bool:
        """Whether it holds numbers, or lists of them, that are small enough for percentages."""
        if self.is_dates or self.is_row_number or self.share(FORECAST_LIKE) < 0.5 or self.share("[ '\"][0-9]{12}"):
            return False
        # Even in a short sheet, one typo must be reported, rather than the whole column be ignored.
        typos = max((1 - MOSTLY) * len(self.filled), 1 if len(self.filled) > 2 else 0)
        return bool(((self.numbers < 0) | (self.numbers > 100)).sum() <= typos)

    @cached_property
    def is_fractions(self) -> bool:
        """Whether most numbers lie from 0 to 1, and some strictly between."""
        is_within = (self.numbers >= 0) & (self.numbers <= 1)
        return 3 * is_within.sum() >= 2 * len(self.numbers) and bool((self.numbers[is_within] % 1).any())

    @cached_property
    def looks_like_chances(self) -> bool:
        """Whether it holds fractions, lists, or what are marked or typed as percentages.

        The percentages that people type are mostly multiples of 5. Zeros show nothing, since counts are full of them.
        """
        stated = self.numbers[self.numbers != 0]
        is_typed = self.top > SMALL and (stated % 5 == 0).mean() >= 0.6
        is_within = ((stated < 0) | (stated > 1)).sum() <= max(1, len(stated) / 20)
        return bool((self.is_fractions and is_within) or self.has_percent_signs or not self.is_numeric or is_typed)

    @cached_property
    def may_be_odds(self) -> bool:
        is_bare = self.is_numeric and not self.has_percent_signs
        return bool(is_bare and (self.numbers > 1).mean() > MOSTLY and np.median(self.numbers) < SMALL)

    @cached_property
    def has_percent_signs(self) -> bool:
        return bool(PERCENT.search(self.header)) or self.share("%$") >= 0.5

    @cached_property
    def quantile_level(self) -> float | None:
        """The level that a header such as q05, P90 or quantile_0.975 names."""
        digits = self.header.lower().removeprefix("quantile").removeprefix("q").removeprefix("p").strip("_% ")
        if digits == self.header or len(digits) < 2 or not digits.replace(".", "", 1).isdecimal():
            return None
        return float(digits) / (1 if float(digits) < 1 else 100) if 0 < float(digits) < 100 else None
