"""Reads tables with a column for each option's probability, such as p_home, p_draw and p_away."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from markets.files.cells.outcomes import NO_OUTCOME_WORDS
from markets.files.columns.forecast_column import possible_forecasts
from markets.files.columns.profile import MOSTLY, Column
from markets.files.errors import Choice, InputError, Setting, quoted
from markets.files.headers import OPTION_PREFIX, told_columns, unused_columns
from markets.files.layouts.base import Arranged, TableLayout
from markets.files.layouts.general import SOLE_FORECASTER, assign_keys, check_outcomes_given, finish_arranging, unpivot
from markets.files.layouts.given import Given, Tables
from markets.files.options import ReadOptions
from markets.files.table import Table

# From an option's name to its column.
OptionSet = dict[str, str]
MOST_OUTCOMES = 100
# What 1/odds adds up to, with a bookmaker's margin.
BOOK = (0.95, 1.5)
PUNCTUATION = " _-.:()[]%"


class ColumnPerOption(TableLayout):
    """A row for each forecast, with a column for each of its question's options."""

    def recognises(self, given: Given) -> bool:
        return bool(_option_sets(given))

    def arrange(self, given: Given) -> Arranged:
        check_outcomes_given(given)
        table, sets = given.forecasts_by_role, _option_sets(given)
        labels: dict[str, dict[str, str]] = {}
        for stem, columns in sets.items():
            forecaster = {} if "forecaster" in table else {"forecaster": stem if len(sets) > 1 else SOLE_FORECASTER}
            labels |= {name: {"option": option, **forecaster} for option, name in columns.items()}
        first, *others = sets.values()
        # One set may be probabilities, and another odds.
        scales = {Column.of(table, next(iter(columns.values()))).is_fractions for columns in sets.values()}
        if others and ("forecaster" in table or len(scales) > 1):
            raise InputError(
                f"{table.name}: each row has several sets of options ({quoted(list(sets))}).",
                choices=[
                    Choice(f"To score '{stem}'", _option_settings(table, columns)) for stem, columns in sets.items()
                ],
            )
        table, questions = assign_keys(given, table, labels)
        description = f"one column per option ({quoted(list(first))})"
        return finish_arranging(given, Tables(unpivot(table, labels), questions), description)


def _option_settings(table: Table, columns: OptionSet) -> list[Setting]:
    return [Setting("column", f"{OPTION_PREFIX}{option}={table.header_of(name)}") for option, name in columns.items()]


def _option_sets(given: Given) -> dict[str, OptionSet]:
    tables = [each for each in (given.forecasts_by_role, given.questions_by_role) if each and "outcome" in each]
    return _find_option_sets(
        given.forecasts_by_role, Column.of(tables[0], "outcome") if tables else None, given.options
    )


def _find_option_sets(table: Table, outcomes: Column | None, options: ReadOptions) -> dict[str, OptionSet]:
    """Find the sets of columns with one option's probability each, such as p_home and p_away.

    They are keyed by what their headers share. Several sets, such as two bookmakers' odds, are
    several forecasters'.
    """
    by_header = {table.header_of(name).casefold(): name for name in unused_columns(table)}
    told = told_columns(options)
    if named := {
        role.removeprefix(OPTION_PREFIX): by_header[header]
        for role, header in told
        if role.startswith(OPTION_PREFIX) and header in by_header
    }:
        return {"": named}
    if outcomes is None or "forecast" in table or any(each.role in ("forecast", "person") for each in told):
        return {}
    labels = [each for each in outcomes.filled.unique(maintain_order=True) if each.lower() not in NO_OUTCOME_WORDS]
    if not 0 < len(labels) <= MOST_OUTCOMES:
        return {}
    columns = {name: column for name in unused_columns(table) if (column := Column.of(table, name)).is_numeric}
    found: dict[str, OptionSet] = {}
    for stem, candidate in _candidate_sets(labels, columns):
        is_new = not any(set(candidate.values()) & set(each.values()) for each in found.values())
        # Beside outcomes of 1 and 0, prob1 and prob2 are no options.
        has_outcomes = not outcomes.is_yes_or_no or set(map(str.casefold, labels)) <= set(map(str.casefold, candidate))
        if is_new and has_outcomes and stem not in found and _add_up([columns[name] for name in candidate.values()]):
            found[stem] = candidate
    if found or outcomes.is_yes_or_no:
        return _fullest_sets(found)
    # The outcomes are written another way, such as H for home, which the user will be asked about.
    rest = {name: columns[name] for name in possible_forecasts(table) if name in columns and columns[name].is_fractions}
    return {"": _by_what_differs(rest)} if _add_up(list(rest.values())) else {}


def _fullest_sets(sets: dict[str, OptionSet]) -> dict[str, OptionSet]:
    """Keep the sets with the most options.

    Beside odds on home, draw and away, those on only home and away are about something else, such
    as a handicap.
    """
    most = max(map(len, sets.values()), default=0)
    return {stem: columns for stem, columns in sets.items() if len(columns) == most}


def _candidate_sets(labels: Sequence[str], columns: dict[str, Column]) -> Iterator[tuple[str, OptionSet]]:
    """Yield candidate sets of options, from each header that contains the first outcome.

    First come the columns that follow its pattern for every outcome, and then all that follow it.
    """
    headers = {column.header.casefold(): name for name, column in columns.items()}
    for header, name in headers.items():
        start = header.rfind(labels[0].casefold())
        if start < 0:
            continue
        before, after = header[:start], header[start + len(labels[0]) :]
        original = columns[name].header
        stem = (original[:start] + original[start + len(labels[0]) :]).strip(PUNCTUATION).replace("__", "_")
        exact = {label: headers.get(before + label.casefold() + after, "") for label in labels}
        if all(exact.values()):
            yield stem, dict(sorted(exact.items(), key=lambda pair: list(columns).index(pair[1])))
        alike = [each for text, each in headers.items() if text.startswith(before) and text.endswith(after)]
        options = {columns[each].header[len(before) : len(columns[each].header) - len(after)]: each for each in alike}
        yield stem, {option: each for option, each in options.items() if option and not columns[each].is_row_number}


def _by_what_differs(columns: dict[str, Column]) -> OptionSet:
    headers = [column.header for column in columns.values()]
    words = [re.findall(r"[^\W_]+", header) for header in headers]
    shared = set.intersection(*map(set, words))
    options = [" ".join(word for word in each if word not in shared) for each in words]
    return dict(zip(options if all(options) and len(set(options)) == len(options) else headers, columns, strict=True))


def _add_up(columns: Sequence[Column]) -> bool:
    if len(columns) < 2:
        return False
    values = np.array([each.first_numbers for each in columns])
    values = values[:, np.isfinite(values).sum(axis=0) > 1]
    totals, books = np.nansum(values, axis=0), np.nansum(1 / np.maximum(values, 1), axis=0)
    fits = (
        np.isclose(totals, 1, atol=0.03),
        np.isclose(totals, 100, atol=3),
        (BOOK[0] < books) & (books < BOOK[1]) & ~(values <= 1).any(axis=0),
    )
    return any(each.sum() >= MOSTLY * len(totals) > 0 for each in fits)
