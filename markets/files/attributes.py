"""Reads forecasters' attributes: from a table of their own, or from columns beside their forecasts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from markets.domain.attributes import HEADER_PREFIX, Attributes, known_attribute, private_column, read_attributes
from markets.domain.errors import Refused
from markets.domain.terms import LONGEST_NAME
from markets.files.cells.spelling import folded
from markets.files.dataset import Dataset
from markets.files.decoding.allowance import OverAllowance
from markets.files.decoding.loading import read_tables
from markets.files.decoding.sources import TABLE_SUFFIXES, InputFile
from markets.files.errors import InputError, quoted
from markets.files.headers import header_role, normalise_header
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import BLANKS, ROW, Table, is_blank

STEMS = ("forecasters", "models")
# Beside one of these, a column such as `team` is an attribute.
NAME_HEADERS = ("forecaster", "name", "model")


class Listed(NamedTuple):
    """One forecaster's row in a listing. `private` has the cells of any `PRIVATE_COLUMNS`."""

    name: str
    attributes: Attributes
    private: dict[str, str]


def find_listings(sources: Sequence[InputFile], options: ReadOptions) -> dict[InputFile, Table]:
    """Find the files named forecasters or models that list attributes, and read their tables.

    A file of such a name may hold forecasts instead, as it must where no other file does.
    """
    files = [file for source in sources for file in source.files]
    named = [file for file in files if file.path.stem.lower() in STEMS and file.path.suffix.lower() in TABLE_SUFFIXES]
    if not named:
        return {}
    rest = [file for file in files if file not in named and file.path.stem.lower() != "questions"]
    if not any(file in sources or file.path.suffix.lower() in TABLE_SUFFIXES for file in rest):
        return {}
    # Further down in a repository, it is about something else.
    least_depth = min(len(file.path.parts) for file in rest)
    return {
        file: table for file in named if len(file.path.parts) <= least_depth and (table := _as_listing(file, options))
    }


def read_listing(source: InputFile) -> list[Listed]:
    """Read a file that was given as a listing of forecasters."""
    tables = _read_listing_tables(source, ReadOptions())
    if len(tables) != 1:
        raise InputError(f"{source.name}: it needs one sheet or list with a 'name' column.")
    problems = Problems()
    listed = _read_rows(tables[0], problems)
    problems.refuse_or_report(is_any_left=False)
    return listed


def _read_rows(table: Table, problems: Problems) -> list[Listed]:
    name_column = _name_column(table)
    if name_column is None:
        raise InputError(f"{table.name}: there is no 'name' column among: {quoted(table.columns, 30)}.")
    listed: dict[str, Listed] = {}
    for cells in table.frame.iter_rows(named=True):
        row, name = cells.pop(ROW), cells.pop(name_column)
        with problems.at(table, row):
            if not name:
                raise Refused(name_column, "There is no name here.")
            if len(name) > LONGEST_NAME:
                raise Refused(name_column, f"This is over the limit of {LONGEST_NAME} characters.")
            if folded(name) in listed:
                raise Refused(name_column, f"'{name}' has a row already.")
            listed[folded(name)] = _read_row(name, cells, table)
    return list(listed.values())


def _read_listing_tables(source: InputFile, options: ReadOptions) -> list[Table]:
    """Read a listing's tables, ignoring what the user said of the forecasts' columns."""
    return list(read_tables(source, ReadOptions(encoding=options.encoding)).values())


def _as_listing(file: InputFile, options: ReadOptions) -> Table | None:
    """Return the file's table if it is a listing.

    Anything else is left to the layouts, which report it if they read it.
    """
    try:
        tables = _read_listing_tables(file, options)
    except OverAllowance:
        raise
    except InputError:
        return None
    if len(tables) != 1 or _name_column(tables[0]) is None:
        return None
    roles = set(map(header_role, tables[0].columns))
    return tables[0] if roles.isdisjoint(["question", "forecast", "outcome"]) else None


def _name_column(table: Table) -> str | None:
    headers = [header for header in table.columns if header_role(header) == "forecaster"]
    usual = [header for name in NAME_HEADERS for header in headers if normalise_header(header) == name]
    return next(iter(usual or headers), None)


def _read_row(name: str, cells: dict[str, str], table: Table) -> Listed:
    filled = {header: cell for header, cell in cells.items() if header and cell.lower() not in BLANKS}
    private = {column: cell for header, cell in filled.items() if (column := private_column(header))}
    public = {header: cell for header, cell in filled.items() if not private_column(header)}
    if table.file_format.dots_may_group:
        public |= {each: cell.replace(",", ".") for each, cell in public.items() if known_attribute(each) == "cost"}
    try:
        return Listed(name, read_attributes(public), private)
    except Refused as refusal:
        # The message names the attribute, and the file has no column called 'attributes'.
        raise Refused(None, refusal.message) from None


def add_attributes(dataset: Dataset, by_name: Mapping[str, Attributes]) -> Dataset:
    """Add attributes to the dataset's forecasters, overriding any of the same names."""
    if not by_name:
        return dataset
    stated = {folded(name): attributes for name, attributes in by_name.items()}
    forecasters = [
        person._replace(attributes=read_attributes(stated.get(folded(person.name), {}), person.attributes))
        for person in dataset.forecasters
    ]
    return replace(dataset, forecasters=forecasters)


def apply_listings(dataset: Dataset, listings: Iterable[Table], options: ReadOptions) -> Dataset:
    for table in listings:
        problems = Problems(options.skip_bad_rows)
        listed = _read_rows(table, problems)
        skipped = problems.refuse_or_report(is_any_left=True)
        present = {folded(person.name) for person in dataset.forecasters}
        absent = [each.name for each in listed if folded(each.name) not in present]
        note = f"Read {table.name} as the attributes of {len(listed) - len(absent):,} forecaster(s)."
        if absent:
            note += f" Left out {len(absent):,} with no forecast here: {quoted(absent)}."
        dataset = add_attributes(dataset, {each.name: each.attributes for each in listed})
        dataset = replace(dataset, notes=[*dataset.notes, note, *skipped])
    return dataset


def attributes_by_forecaster(names: pl.Series, column: pl.Series) -> dict[str, Attributes]:
    """Read a column beside the forecasts as an attribute.

    Return none if it varies within a forecaster's rows, or does not read as that attribute.
    """
    filled = pl.DataFrame({"name": names.str.to_lowercase(), "cell": column}).filter(~is_blank("cell"))
    stated = filled.unique(maintain_order=True)
    if not stated["name"].is_unique().all():
        return {}
    try:
        return {
            name: read_attributes({column.name.removeprefix(HEADER_PREFIX): cell}) for name, cell in stated.iter_rows()
        }
    except Refused:
        return {}
