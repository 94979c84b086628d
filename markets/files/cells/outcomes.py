"""Reads outcomes and ordered questions' edges as people type them, and applies --outcome."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import polars as pl

from markets.domain.errors import Refused
from markets.domain.measures import INSTANTS, instant_outcome
from markets.domain.numbers import without_unit
from markets.domain.terms import NON_OUTCOMES, Terms, split_list
from markets.domain.times import iso
from markets.domain.types import BINARY, type_of
from markets.domain.validity import read_outcome
from markets.files.cells.dates import Dates, looks_like_a_date
from markets.files.cells.numbers import NotANumber, Numbers, as_numbers, has_percent_sign
from markets.files.cells.spelling import comparable, comparable_texts, folded
from markets.files.errors import Choice, InputError, Setting, quoted
from markets.files.options import ReadOptions
from markets.files.table import BLANKS, FileFormat, Table

YES_WORDS = "yes y true t 1 1.0 1,0 1.00 1,00 right correct win won ja oui sí si sì sim да はい 是 wahr vrai"
NO_WORDS = (
    "no n false f 0 0.0 0,0 0.00 0,00 wrong incorrect loss lost lose nein nee nej non não нет いいえ 否 falsch faux"
)
YES_OR_NO = dict.fromkeys(YES_WORDS.split(), "yes") | dict.fromkeys(NO_WORDS.split(), "no")
NO_OUTCOME_WORDS = {
    **dict.fromkeys(["annulled", "ambiguous", "cancelled", "canceled", "cancel", "void"], "annulled"),
    **dict.fromkeys([*BLANKS, "pending", "open", "unresolved", "tbd"], ""),
}
UNDECIDED = [*NO_OUTCOME_WORDS, "disputed"]
# In --outcome, these stand for every number on that side of 0, as for a margin of victory.
ABOVE_ZERO, BELOW_ZERO = ">0", "<0"
# And this stands for the outcome of every question that a file of questions lacks.
UNLISTED = "(unlisted)"

MOST_SUGGESTED, LONGEST_SUGGESTED = 6, 200


def comparable_outcome(cell: pl.Expr) -> pl.Expr:
    """Return an expression that is equal for two spellings of one outcome."""
    return comparable(cell).replace(YES_OR_NO | {word: meaning or word for word, meaning in NO_OUTCOME_WORDS.items()})


def read_outcome_cell(text: str, terms: Terms, numbers: Numbers, dates: Dates, file_format: FileFormat) -> str:
    """Return a cell's outcome as it is stored, or "" if there is none yet."""
    # A date in a file is in the file's zone, which need not be the tournament's.
    terms = replace(terms, zone=dates.zone)
    if named := _outcome_named(text, terms):
        return named
    word = folded(text).removesuffix(".")
    if word in NO_OUTCOME_WORDS or word in NON_OUTCOMES:
        return NO_OUTCOME_WORDS.get(word, word)
    if terms.edges:
        return _value_among_edges(text, terms, numbers, dates, file_format)
    if type_of(terms).measure(terms):
        return read_outcome(terms, str(numbers.number(without_unit(text, terms.unit), "outcome")))
    return read_outcome(terms, text if terms.options else YES_OR_NO.get(re.sub(r"(?<=^[01])[.,]0*$", "", word), word))


def _outcome_named(text: str, terms: Terms) -> str | None:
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


def read_edges(text: str, unit: str, numbers: Numbers, dates: Dates) -> tuple[float | str, ...]:
    return tuple(_read_edge(part, unit, numbers, dates) for part in split_list(text))


def option_label(text: str, terms: Terms, numbers: Numbers, dates: Dates) -> str | None:
    """Return the label of the option that is named by its upper edge, or as lowest or highest."""
    kind = type_of(terms)
    labels = kind.labels(terms)
    if end := _outcome_named(text, replace(terms, zone=dates.zone)):
        return labels[int(kind.outcome_number(terms, end))]
    with suppress(Refused):
        if (edge := _read_edge(text, terms.unit, numbers, dates)) in terms.edges:
            return labels[terms.edges.index(edge)]
    return None


def _read_edge(text: str, unit: str, numbers: Numbers, dates: Dates) -> float | str:
    if looks_like_a_date(text):
        return iso(dates.moment(text, "edges"))
    try:
        return numbers.number(without_unit(text, unit), "edges")
    except NotANumber:
        raise Refused(
            "edges", f"'{text}' is neither a number nor a date. Write edges like 10|20|30 or 2027-03-01|2027-06-01."
        ) from None


def apply_meanings(cells: pl.Series, options: ReadOptions) -> pl.Series:
    """Replace the file's own words for outcomes by what --outcome says that they mean."""
    if not options.outcomes:
        return cells
    values, meanings = zip(*map(parse_meaning, options.outcomes), strict=True)
    by_value = dict(zip(comparable_texts(values), meanings, strict=True))
    spelled, number = comparable(pl.first()), pl.lit(as_numbers(cells))
    sign = pl.when(number > 0).then(pl.lit(ABOVE_ZERO)).when(number < 0).then(pl.lit(BELOW_ZERO))
    meaning = pl.coalesce(*(each.replace_strict(by_value, default=None) for each in (spelled, sign)), pl.first())
    return cells.to_frame().select(meaning.alias(cells.name)).to_series()


def apply_outcome_meanings(table: Table, options: ReadOptions) -> Table:
    if "outcome" not in table:
        return table
    return table.with_frame(table.frame.with_columns(apply_meanings(table.frame["outcome"], options)))


def suggested_meanings(unknown: Mapping[str, Terms]) -> list[Choice]:
    """Suggest --outcome settings for the outcomes that could not be read.

    `unknown` maps each of those to one of its questions.
    """
    values = list(unknown)
    if not 0 < len(values) <= MOST_SUGGESTED or max(map(len, values)) > LONGEST_SUGGESTED:
        return []
    options = {value: _option_like(value, terms) for value, terms in unknown.items()}
    if all(options.values()):
        return [_meaning_choice("If those are short for the options", options)]
    choices = [_meaning_choice(f"To leave out the questions with {quoted(values)}", dict.fromkeys(values, "annulled"))]
    if all(type_of(terms) is BINARY for terms in unknown.values()):
        as_words = [_meaning_choice(f"To count those as {word}", dict.fromkeys(values, word)) for word in ("no", "yes")]
        choices += [each._replace(penalty=0.5) for each in as_words]
    return choices


def parse_meaning(mapping: str) -> tuple[str, str]:
    value, equals, meaning = mapping.rpartition("=")
    if not equals:
        raise InputError(f"--outcome: write VALUE=MEANING, such as 0.5=annulled, not '{mapping}'.")
    return value.strip(), meaning.strip()


def _option_like(value: str, terms: Terms) -> str:
    short = value.casefold()
    alike = [each for each in terms.options if each.casefold().startswith(short) or short.startswith(each.casefold())]
    return alike[0] if len(alike) == 1 else ""


def _meaning_choice(condition: str, meanings: Mapping[str, str]) -> Choice:
    return Choice(condition, [Setting("outcome", f"{value}={meaning}") for value, meaning in meanings.items()])
