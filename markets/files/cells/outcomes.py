"""Outcomes as people type them."""

import re
from dataclasses import replace

import polars as pl

from markets.domain.answers import read_outcome
from markets.domain.errors import Refused
from markets.domain.measures import INSTANTS, instant_outcome
from markets.domain.numbers import without_unit
from markets.domain.terms import NON_OUTCOMES, Terms
from markets.domain.types import type_of
from markets.files.cells.dates import Dates, looks_like_a_date
from markets.files.cells.numbers import Numbers, has_percent_sign
from markets.files.cells.spelling import comparable, folded
from markets.files.table import BLANKS, FileFormat

YES_OR_NO = {
    **dict.fromkeys(
        ["yes", "y", "true", "t", "1", "1.0", "1,0", "1.00", "1,00", "right", "correct", "win", "won"], "yes"
    ),
    **dict.fromkeys(
        ["no", "n", "false", "f", "0", "0.0", "0,0", "0.00", "0,00", "wrong", "incorrect", "loss", "lost", "lose"], "no"
    ),
}
NO_OUTCOME_WORDS = {
    **dict.fromkeys(["annulled", "ambiguous", "cancelled", "canceled", "cancel", "void"], "annulled"),
    **dict.fromkeys([*BLANKS, "pending", "open", "unresolved", "tbd"], ""),
}


def comparable_outcome(cell: pl.Expr) -> pl.Expr:
    """Return an expression that is equal for two spellings of one outcome."""
    return comparable(cell).replace(YES_OR_NO | {word: meaning or word for word, meaning in NO_OUTCOME_WORDS.items()})


def read_outcome_cell(text: str, terms: Terms, numbers: Numbers, dates: Dates, file_format: FileFormat) -> str:
    """Return a cell's outcome as it is stored, or "" if there is none yet."""
    # A date in a file is in the file's zone, which need not be the tournament's.
    terms = replace(terms, zone=dates.zone)
    if named := outcome_named(text, terms):
        return named
    word = folded(text).removesuffix(".")
    if word in NO_OUTCOME_WORDS or word in NON_OUTCOMES:
        return NO_OUTCOME_WORDS.get(word, word)
    if terms.edges:
        return _value_among_edges(text, terms, numbers, dates, file_format)
    if type_of(terms).measure(terms):
        return read_outcome(terms, str(numbers.number(without_unit(text, terms.unit), "outcome")))
    return read_outcome(terms, text if terms.options else YES_OR_NO.get(re.sub(r"(?<=^[01])[.,]0*$", "", word), word))


def outcome_named(text: str, terms: Terms) -> str | None:
    named = type_of(terms).named_outcomes(terms)
    if text in named:
        return text
    spellings = {folded(text), folded(text).removesuffix(".")}
    return next((stored for stored, label in named.items() if spellings & {folded(stored), folded(label)}), None)


def _value_among_edges(text: str, terms: Terms, numbers: Numbers, dates: Dates, file_format: FileFormat) -> str:
    kind = type_of(terms)
    if not any(map(str.isdigit, text)):
        # Text without digits is no value. `read_outcome` refuses it, and lists what is allowed.
        return read_outcome(terms, text)
    if folded(text) in map(folded, kind.labels(terms)):
        raise Refused("outcome", f"'{text}' is an option in the middle. Give the number or date itself.")
    if kind.measure(terms) is INSTANTS:
        return instant_outcome(dates.written(text, "outcome"), terms)
    if looks_like_a_date(text):
        raise Refused("outcome", f"'{text}' is a date, but this question's edges are numbers.")
    value = numbers.number(without_unit(text, terms.unit), "outcome")
    may_be_a_fraction = file_format.hides_percent_signs and not has_percent_sign(text) and 0 < abs(value) <= 1
    if terms.unit == "%" and may_be_a_fraction:
        raise Refused(
            "outcome",
            f"In a workbook, this could be {value:g}% or {value * 100:g}%. Write it with its sign, in a text cell.",
        )
    return read_outcome(terms, str(value))
