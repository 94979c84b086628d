"""Applies --where, which keeps only some of a file's rows."""

from collections import defaultdict
from collections.abc import Collection

import polars as pl

from markets.files.cells.spelling import comparable, comparable_texts
from markets.files.errors import InputError, quoted
from markets.files.options import ReadOptions
from markets.files.table import Table


def where_conditions(options: ReadOptions) -> dict[str, list[str]]:
    """Map each header in --where, in lower case, to the values that it may have."""
    wanted = defaultdict(list)
    for condition in options.where:
        header, equals, value = condition.partition("=")
        if not equals or not header.strip():
            raise InputError(f"--where: write HEADER=VALUE, not '{condition}'.")
        wanted[header.strip().casefold()].append(value.strip())
    return wanted


def check_conditions_apply(headers: Collection[str], options: ReadOptions) -> None:
    for header in where_conditions(options).keys() - {header.casefold() for header in headers}:
        raise InputError(f"--where: there is no column '{header}'. The columns are: {quoted(list(headers), 30)}.")


def is_wanted(table: Table, options: ReadOptions) -> pl.Expr:
    """Return an expression for the rows that meet --where.

    A condition on a column that this table lacks is about another file.
    """
    wanted = where_conditions(options)
    tests = [
        comparable(pl.col(header)).is_in(comparable_texts(wanted[header.casefold()]))
        for header in table.columns
        if header.casefold() in wanted
    ]
    return pl.all_horizontal(True, *tests)


def filter_rows(table: Table, options: ReadOptions) -> Table:
    kept = table.frame.filter(is_wanted(table, options))
    if len(kept) == len(table.frame):
        return table
    if not len(kept):
        [header, *_] = [header for header in table.columns if header.casefold() in where_conditions(options)]
        values = quoted(table.frame[header].unique(maintain_order=True).to_list())
        raise InputError(f"{table.name}: no row meets --where. The column '{header}' has {values}.")
    return table.with_frame(kept).with_notes(f"{table.name}: --where left out {len(table.frame) - len(kept):,} row(s).")
