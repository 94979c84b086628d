"""What the layouts share whose publisher fixes every name, and which build their dataset themselves."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from zoneinfo import ZoneInfo

import polars as pl

from markets.domain.moments import place
from markets.files.assembling.assembly import summary_notes
from markets.files.dataset import Dataset
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import Table


@dataclass
class Findings:
    """The problems and counts that a layout gathers when it builds its dataset itself.

    `counts` are by the sentence that reports each, which has {} for the number.
    """

    problems: Problems
    counts: Counter[str] = field(default_factory=Counter)
    blanks: int = 0

    def count(self, sentence: str, number: int = 1) -> None:
        self.counts[sentence] += number

    def notes_on(self, dataset: Dataset, is_any_left: bool) -> list[str]:
        """Return the notes on a dataset, or refuse it if it has problems that are not skipped."""
        skipped = self.problems.refuse_or_report(is_any_left)
        counted = [sentence.replace("{}", f"{number:,}", 1) for sentence, number in self.counts.items() if number]
        return [*counted, *skipped, *summary_notes(dataset, self.blanks, file_reference(""))]


def file_reference(name: str) -> Table:
    """Return an empty table that names a file in a problem, without keeping its rows in memory."""
    return Table(name, pl.DataFrame())


def moment_on(day: date, term: str, deadline: datetime | None = None) -> datetime:
    """Turn a day into a term's time, in UTC so that the terms do not depend on who reads them."""
    return place(day, term, ZoneInfo("UTC"), deadline)


def check_read_as_published(what: str, options: ReadOptions) -> None:
    told: Iterable[tuple[str, Sequence[str] | None]] = (
        ("column", options.columns),
        ("outcome", options.outcomes),
        ("probabilities", None if options.probabilities == "fraction" else options.probabilities),
    )
    for option, value in told:
        if value:
            raise InputError(f"--{option}: {what} is read as it is published, so leave this option out.")
