"""A mapping in the making, and what a step that fills it in returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from markets.files.applying import outcome_cells, question_rows
from markets.files.cells.outcomes import apply_meanings
from markets.files.dataset import QuestionRow
from markets.files.errors import Choice, Setting, column_settings, quoted
from markets.files.mapping import CORRECT, IN_QUESTIONS, MARKS, Mapping
from markets.files.proposing.column import SAMPLE, Column, association, sample_positions
from markets.files.table import Tables


class Guesses(NamedTuple):
    """One step's answers, the likeliest first, and any `doubt` that keeps that one from being taken unasked.

    `subject` finishes "These columns could ... too." If nobody is asked, `unasked` replaces the first answer. One that
    `is_weak` is enough for a file that raises no other doubt.
    """

    choices: Sequence[Choice]
    doubt: str = ""
    subject: str = ""
    unasked: Sequence[Setting] = ()
    is_weak: bool = False


def certain(settings: Sequence[Setting]) -> Guesses:
    return Guesses([], unasked=settings)


def assign(role: str, columns: Iterable[Column]) -> list[Setting]:
    return column_settings(role, *(each.address for each in columns))


def listed(columns: Iterable[Column]) -> str:
    return quoted([each.header for each in columns], 6)


@dataclass(frozen=True)
class Draft:
    """A mapping that steps fill in. `told` is the part that the user gave, which no step questions.

    `known` are the questions already in the tournament that this is for.
    """

    tables: Tables
    known: dict[str, QuestionRow]
    told: Mapping
    mapping: Mapping

    def with_settings(self, settings: Sequence[Setting]) -> "Draft":
        return replace(self, mapping=self.mapping.with_settings(settings))

    @cached_property
    def by_address(self) -> dict[str, Column]:
        """Every column. They are kept with the table, since each reading looks at them again."""
        forecasts, questions = self.tables
        profiles, key = forecasts.profiles, self.mapping["question"]
        if "columns" not in profiles:
            rows = pl.Series(sample_positions(len(forecasts.frame)), dtype=pl.UInt32)
            profiles["columns"] = {
                each: Column(each, forecasts.frame[each], lambda: rows) for each in forecasts.columns
            }
        own: dict[str, Column] = profiles["columns"]
        if questions is None:
            return own
        cells = {IN_QUESTIONS + each: questions.frame[each] for each in questions.columns}

        @cache
        def find_rows() -> pl.Series:
            asked = [own[each].cells.gather(own[each].find_rows()) for each in key if each in own]
            keys = [cells[each] for each in key if each in cells]
            unmatched = pl.repeat(None, min(len(forecasts.frame), SAMPLE), dtype=pl.UInt32, eager=True)
            return question_rows(asked, keys) if asked and keys else unmatched

        lined_up = {each: Column(each, cells[each], find_rows) for each in cells}
        return own | profiles.setdefault((key, self.mapping.options.where), lined_up)

    @property
    def columns(self) -> list[Column]:
        return list(self.by_address.values())

    @cached_property
    def distinct(self) -> list[Column]:
        """The columns, less the key in a file of questions, which only repeats that of the forecasts."""
        return [
            each for each in self.columns if not (each.is_in_questions and each.address in self.mapping["question"])
        ]

    def at(self, addresses: Iterable[str]) -> list[Column]:
        return [self.by_address[each] for each in dict.fromkeys(addresses) if each in self.by_address]

    def of(self, *roles: str) -> list[Column]:
        return self.at(each for role in roles for each in self.mapping[role])

    def in_order(self, columns: Iterable[Column]) -> list[Column]:
        chosen = set(columns)
        return [each for each in self.columns if each in chosen]

    @cached_property
    def free(self) -> list[Column]:
        """The columns that have no role yet."""
        taken = set(self.of(*self.mapping.roles.keys() - MARKS))
        return [each for each in self.columns if each not in taken]

    @cached_property
    def free_beside_forecasts(self) -> list[Column]:
        return [each for each in self.free if not each.is_in_questions]

    @cached_property
    def forecasts(self) -> list[Column]:
        return self.at(self.mapping.forecast_columns)

    @property
    def may_be_partial(self) -> bool:
        """Whether it is for an import, which may have only questions, only forecasts or only outcomes."""
        return self.mapping.options.is_import or bool(self.known)

    @property
    def has_forecasts(self) -> bool:
        return bool(self.forecasts or self.mapping["lower"])

    @property
    def key(self) -> list[Column]:
        """The columns of the forecasts that name the question."""
        return [each for each in self.of("question") if not each.is_in_questions]

    @cached_property
    def outcome_columns(self) -> list[Column]:
        """The one column of outcomes, or a column for each side."""
        columns = self.of("outcome") or self.of(CORRECT)[:1]
        return [each for each in columns if each.is_in_questions] or columns

    @cached_property
    def outcome(self) -> Column | None:
        """The outcomes, as the mapping reads them so far."""
        columns, options = self.outcome_columns, self.mapping.options
        if not columns or (len(columns) == 1 and not options.outcomes):
            return next(iter(columns), None)
        cells = apply_meanings(outcome_cells([each.cells.alias(each.address) for each in columns]), options)
        profiles = self.tables.forecasts.profiles
        outcome: Column = profiles.setdefault((*columns, options.outcomes), replace(columns[0], cells=cells))
        return outcome

    @property
    def happened(self) -> np.ndarray:
        """1 or 0 for each sampled row with an outcome of yes or no, and otherwise NaN."""
        return self.outcome.happened if self.outcome else np.full(min(len(self.tables.forecasts.frame), SAMPLE), np.nan)

    @cached_property
    def _events(self) -> list[np.ndarray]:
        return self.outcome.events(self.distinct) if self.outcome else []

    def skill(self, column: Column) -> float:
        """Return how well a column foretells anything about the outcome, from 0 to 1."""
        return max((association(column.chances, each) for each in self._events), default=0)
