"""Reads and checks the table of questions, row by row."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import polars as pl

from markets.domain.errors import Refused
from markets.domain.history import LONGEST_EVIDENCE, check_known_at
from markets.domain.measures import INSTANTS
from markets.domain.terms import TEXT_LIMITS, TIME_TERMS, Terms, split_list
from markets.domain.types import BINARY, QUANTILE_TYPES, TYPES, type_named, type_of
from markets.domain.validity import check_terms, status_of
from markets.files.cells.dates import Dates, looks_like_a_date
from markets.files.cells.numbers import PERCENTAGE, Numbers, detect_scale, has_percent_sign
from markets.files.cells.outcomes import read_edges, read_outcome_cell
from markets.files.cells.spelling import folded
from markets.files.dataset import QuestionRow
from markets.files.decoding.allowance import check_room
from markets.files.errors import Choice, InputError, Setting
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import BLANKS, ROW, Table, is_blank

TYPE_WORDS = {alias: kind.name for kind in TYPES.values() for alias in kind.aliases}
# In these columns, a word such as n/a is a blank. A dash in `weight` could mean 0 as well as 1.
VALUE_COLUMNS = ("type", "options", "edges", "quantiles", "scale", *TIME_TERMS, "known_at", "baseline")
EARLY_OUTCOME_CHOICES = (
    Choice("If those outcomes are known, and their questions should close now", [Setting("early-outcomes", "known")]),
    Choice("If they are not, and the questions should stay open", [Setting("early-outcomes", "ignore")]),
)


def read_type_name(text: str) -> str:
    word = folded(text).rstrip(".")
    return TYPE_WORDS.get(word, word)


@dataclass(frozen=True)
class QuestionReader:
    """A reader of the table of questions.

    `known` are the questions already in the tournament, whose terms stand wherever a cell is empty.
    """

    numbers: Numbers
    dates: Dates
    known: Mapping[str, QuestionRow]
    # Each outcome that could not be read, with one of its questions.
    unknown_outcomes: dict[str, Terms] = field(default_factory=dict)
    # The keys of the questions that have an outcome with no time, and a deadline that is still to come.
    early: list[str] = field(default_factory=list)

    def read(self, table: Table, options: ReadOptions, problems: Problems) -> dict[str, QuestionRow | None]:
        """Return the questions by key.

        A question with a problem is None, so that its forecasts raise no second complaint.
        """
        table.require("question")
        check_room(table.name, questions=len(table.frame))
        rows = [
            {
                name: text
                for name, text in cells.items()
                if text and (name not in VALUE_COLUMNS or text.lower() not in BLANKS)
            }
            for cells in table.frame.iter_rows(named=True)
        ]
        in_percent = "baseline" in table and self._baselines_are_percent(table, rows, options)
        deadline = self._default_deadline(options)
        questions: dict[str, QuestionRow | None] = {}
        for cells in rows:
            key = cells.get("question", "")
            with problems.at(table, cells[ROW]):
                is_repeat = key in questions
                questions[key] = None
                if is_repeat or not key:
                    raise Refused("question", f"'{key}' appears twice." if key else "This is empty.")
                terms = self._terms(key, cells, in_percent, deadline)
                row = self._question_row(terms, self._outcome(terms, cells, table), cells, options)
                questions[key] = None if key in problems.bad_questions else row
        return questions

    def _default_deadline(self, options: ReadOptions) -> datetime | None:
        try:
            return self.dates.moment(options.closes_at, "closes_at") if options.closes_at else None
        except Refused as refusal:
            raise InputError(f"--closes-at: {refusal.message}") from None

    def _outcome(self, terms: Terms, cells: dict[str, str], table: Table) -> str:
        try:
            return read_outcome_cell(cells.get("outcome", ""), terms, self.numbers, self.dates, table.file_format)
        except Refused:
            self.unknown_outcomes.setdefault(cells["outcome"], terms)
            raise

    def _baselines_are_percent(self, table: Table, rows: list[dict[str, str]], options: ReadOptions) -> bool:
        """Return whether the bare numbers among the baselines are percentages.

        Their column is judged alone, since 0.7 often stands beside forecasts of 80. --probabilities
        only breaks a tie.
        """
        cells = table.frame.filter(
            pl.Series([self._type(each) not in QUANTILE_TYPES for each in rows], dtype=pl.Boolean)
        )
        try:
            return detect_scale(table, cells, "baseline", self.numbers) == PERCENTAGE
        except InputError:
            if not options.probabilities:
                raise
            return options.probabilities == PERCENTAGE

    def _type(self, cells: dict[str, str]) -> str:
        if "type" in cells:
            return read_type_name(cells["type"])
        if earlier := self.known.get(cells.get("question", "")):
            return earlier.terms.type
        marked = [kind for kind in TYPES.values() if kind.own_terms and kind.own_terms[0] in cells]
        return marked[0].name if marked else BINARY.name

    def _terms(self, key: str, cells: dict[str, str], in_percent: bool, deadline: datetime | None) -> Terms:
        kind = type_named(self._type(cells))
        given: dict[str, Any] = {name: cells[name] for name in TEXT_LIMITS if name in cells}
        for name, text in cells.items():
            if name in ("options", "tags"):
                given[name] = split_list(text)
            elif name == "edges":
                given[name] = read_edges(text, cells.get("unit", ""), self.numbers, self.dates)
            elif name == "weight":
                given[name] = self.numbers.number(text, name) / (100 if "%" in text else 1)
            elif name == "scale":
                given[name] = self.numbers.number(text, name)
            elif name in TIME_TERMS:
                given[name] = self.dates.moment(text, name)
            elif name == "baseline" and kind.takes_quantiles:
                given[name] = self.numbers.numbers(text, name)
            elif name in ("baseline", "quantiles"):
                given[name] = self.numbers.probabilities(text, name, in_percent and name == "baseline")
        if key in self.known:
            stored = self.known[key].terms
            given.setdefault("closes_at", stored.closes_at or deadline)
            terms = replace(stored, type=kind.name, **given)
        else:
            defaults: dict[str, Any] = {"title": key, "zone": self.dates.zone, "closes_at": deadline, **kind.defaults}
            if has_percent_sign(cells.get("edges", "")):
                defaults["unit"] = "%"
            terms = Terms(key, type=kind.name, **defaults | given)
        check_terms(terms)
        return terms

    def _question_row(self, terms: Terms, outcome: str, cells: dict[str, str], options: ReadOptions) -> QuestionRow:
        evidence = cells.get("evidence", "")
        if len(evidence) > LONGEST_EVIDENCE:
            raise Refused("evidence", f"This is over the limit of {LONGEST_EVIDENCE:,} characters.")
        if status_of(outcome) != "resolved":
            return QuestionRow(terms, outcome, evidence=evidence)
        known_at = self.dates.moment(cells["known_at"], "known_at", terms.closes_at) if "known_at" in cells else None
        if known_at is None and terms.key in self.known and self.known[terms.key].is_settled:
            # The import compares it with the outcome that stands, whose time is stored.
            return QuestionRow(terms, outcome, evidence=evidence)
        if known_at is None and terms.closes_at and terms.closes_at > options.now:
            self.early.append(terms.key)
            if options.early_outcomes == "ignore":
                return QuestionRow(terms)
            if options.early_outcomes != "known":
                raise Refused("outcome", "There is an outcome, but the question's deadline is still to come.")
            known_at = options.now
        check_known_at(known_at, terms.closes_at, options.now)
        return QuestionRow(terms, outcome, known_at, evidence=evidence)


@dataclass(frozen=True)
class OrderedKeys:
    """The keys of the ordered questions. Each set lies within the one before."""

    every: set[str]
    with_edges: set[str]
    with_dates: set[str]


def ordered_keys(tables: list[Table], known: Mapping[str, QuestionRow]) -> OrderedKeys:
    """Find the ordered questions, which must be known before other cells can be read."""
    stored = [row.terms for row in known.values()]
    edges = _cells_by_key(tables, "edges")

    with_dates = {key for key, text in edges if looks_like_a_date(text)}
    with_dates |= {terms.key for terms in stored if type_of(terms).measure(terms) is INSTANTS}

    with_edges = {key for key, _ in edges}
    with_edges |= {terms.key for terms in stored if terms.edges}

    every = {key for key, text in _cells_by_key(tables, "type") if _has_order(text)}
    every |= {terms.key for terms in stored if type_of(terms).has_order}
    return OrderedKeys(every | with_edges, with_edges, with_dates)


def _has_order(type_text: str) -> bool:
    kind = TYPES.get(read_type_name(type_text))
    return kind is not None and kind.has_order


def _cells_by_key(tables: list[Table], column: str) -> list[tuple[str, str]]:
    pairs: list[tuple[str, str]] = []
    for table in tables:
        if "question" in table and column in table:
            filled = table.frame.select("question", column).unique().filter(~is_blank(column))
            pairs.extend(filled.iter_rows())
    return pairs
