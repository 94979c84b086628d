"""What a layout must provide, and what layouts share.

A published format is a `TableLayout`, or builds its own dataset and gathers `Findings` as it goes. Any other table is
read through a mapping.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

import polars as pl

from markets.domain.times import to_instant
from markets.files.assembling.assembly import assemble, summary_notes
from markets.files.cells.outcomes import apply_outcome_meanings
from markets.files.cells.spelling import comparable, comparable_texts
from markets.files.dataset import Dataset
from markets.files.errors import InputError, are_few, quoted
from markets.files.headers import normalise_header
from markets.files.layouts.given import Given, ZippedNames
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import Table

MOST_IGNORED_SHOWN = 20


class Layout(ABC):
    """A way in which files can be laid out, which recognises such files and reads them."""

    zipped_names: ZippedNames | None = None

    @abstractmethod
    def recognises(self, given: Given) -> bool:
        """Return whether the input has this layout. Earlier layouts have all said no."""

    @abstractmethod
    def read(self, given: Given) -> Dataset: ...


@dataclass(frozen=True)
class Arranged:
    """Tables whose columns are named by role, with one row per forecast, or per option or quantile of one.

    `description` finishes the report's sentence "Read FILE as ...".
    """

    forecasts: Table
    questions: Table | None
    description: str
    notes: tuple[str, ...] = ()


class TableLayout(Layout):
    """An export whose program fixes the headers, and that only needs its rows and columns rearranged."""

    @abstractmethod
    def arrange(self, given: Given) -> Arranged: ...

    def read(self, given: Given) -> Dataset:
        arranged = self.arrange(given)
        if given.options.side == "no":
            raise InputError(f"--side: {arranged.forecasts.name} says itself which side each forecast is for.")
        forecasts = apply_outcome_meanings(arranged.forecasts, given.options)
        return read_arranged(given, replace(arranged, forecasts=forecasts), given.options)


def read_arranged(given: Given, arranged: Arranged, options: ReadOptions, names_roles: bool = False) -> Dataset:
    """Read the cells of arranged tables, and report how. Only a user's own headers need their roles named."""
    forecasts, questions = arranged.forecasts, arranged.questions
    kept, whole = given.tables.questions, given.whole_tables.questions
    if questions and kept and whole and len(kept.frame) < len(whole.frame):
        forecasts = _keep_to_these_questions(forecasts, questions)
    dataset = assemble(forecasts, questions, options, given.known)
    if not dataset.questions:
        raise InputError(f"{forecasts.name}: there is a header, but no question or forecast under it.")
    report = [_report(forecasts, arranged.description, names_roles)]
    if questions:
        report.append(_report(questions, "questions", names_roles))
    tables = [each for each in (*given.tables, forecasts, questions) if each]
    counted = dict.fromkeys(note for table in tables for note in table.notes)
    return replace(dataset, notes=[*report, *counted, *arranged.notes, *dataset.notes])


def _report(table: Table, description: str, names_roles: bool) -> str:
    renamed = [f"'{header}' as {role}" for role, header in table.headers.items() if normalise_header(header) != role]
    sentences = [f"Read {table.name} ({table.file_format.description}) as {description}."]
    if renamed and names_roles:
        sentences.append(f"Took {', '.join(renamed)}.")
    if table.unused:
        sentences.append(f"Ignored the column(s) {quoted(table.unused, MOST_IGNORED_SHOWN)}.")
    return " ".join(sentences)


def _keep_to_these_questions(forecasts: Table, questions: Table) -> Table:
    """Drop the forecasts on questions that --where has left out."""
    keys = comparable_texts(questions.frame["question"])
    kept = forecasts.frame.filter(comparable(pl.col("question")).is_in(keys))
    note = f"{forecasts.name}: left out {len(forecasts.frame) - len(kept):,} row(s) that are on other questions."
    return forecasts.with_frame(kept).with_notes(note)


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
        total = len(self.problems) + max(len(dataset.log), len(dataset.questions))
        skipped = self.problems.refuse_or_report(is_any_left, (), are_few(len(self.problems), total))
        counted = [sentence.replace("{}", f"{number:,}", 1) for sentence, number in self.counts.items() if number]
        return [*counted, *skipped, *summary_notes(dataset, self.blanks)]


def file_reference(name: str) -> Table:
    """Return an empty table that names a file in a problem, without keeping its rows in memory."""
    return Table(name, pl.DataFrame())


def moment_on(day: date, term: str, deadline: datetime | None = None) -> datetime:
    """Turn a day into a term's time, in UTC so that the terms do not depend on who reads them."""
    return to_instant(day, term, ZoneInfo("UTC"), deadline)


def check_read_as_published(what: str, options: ReadOptions) -> None:
    told: Iterable[tuple[str, Sequence[str] | None]] = (
        ("column", options.columns),
        ("outcome", options.outcomes),
        ("side", None if options.side == "yes" else options.side),
        ("probabilities", None if options.probabilities == "fraction" else options.probabilities),
    )
    for option, value in told:
        if value:
            raise InputError(f"--{option}: {what} is read as it is published, so leave this option out.")
