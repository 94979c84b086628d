"""--outcome: what a file's own words for outcomes mean, and what to suggest for those that are not known."""

from collections.abc import Mapping

import polars as pl

from markets.domain.terms import Terms
from markets.domain.types import BINARY, type_of
from markets.files.cells.spelling import comparable, comparable_texts
from markets.files.errors import Choice, InputError, Setting, quoted
from markets.files.options import ReadOptions
from markets.files.table import Table

MOST_SUGGESTED, LONGEST_SUGGESTED = 6, 200


def apply_outcome_meanings(table: Table, options: ReadOptions) -> Table:
    """Replace the file's own words for outcomes by what --outcome says that they mean."""
    if "outcome" not in table or not options.outcomes:
        return table
    values, meanings = zip(*map(_parse_meaning, options.outcomes), strict=True)
    by_value = dict(zip(comparable_texts(values), meanings, strict=True))
    outcome = comparable(pl.col("outcome")).replace_strict(by_value, default=pl.col("outcome"))
    return table.with_frame(table.frame.with_columns(outcome=outcome))


def suggested_meanings(unknown: Mapping[str, Terms], others_are_known: bool) -> list[Choice]:
    """Suggest --outcome settings for the outcomes that could not be read.

    `unknown` maps each of those to one of its questions.
    """
    values = list(unknown)
    if not 0 < len(values) <= MOST_SUGGESTED or max(map(len, values)) > LONGEST_SUGGESTED:
        return []
    if all(type_of(terms) is BINARY for terms in unknown.values()) and not others_are_known and len(values) > 1:
        return [
            _meaning_choice(
                f"If the forecasts are the chance of '{yes}'", {each: "yes" if each == yes else "no" for each in values}
            )
            for yes in values
        ]
    options = {value: _option_like(value, terms) for value, terms in unknown.items()}
    if all(options.values()):
        return [_meaning_choice("If those are short for the options", options)]
    choices = [_meaning_choice(f"To leave out the questions with {quoted(values)}", dict.fromkeys(values, "annulled"))]
    if all(type_of(terms) is BINARY for terms in unknown.values()):
        choices += [_meaning_choice(f"To count those as {word}", dict.fromkeys(values, word)) for word in ("no", "yes")]
    return choices


def _parse_meaning(mapping: str) -> tuple[str, str]:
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
