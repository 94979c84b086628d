"""Applies --where, which keeps only some of a file's rows."""

from collections.abc import Collection
from dataclasses import dataclass, field

import polars as pl

from markets.files.cells.spelling import comparable, comparable_texts
from markets.files.errors import InputError, quoted
from markets.files.options import ReadOptions
from markets.files.table import Table


@dataclass
class Wanted:
    """The values that --where gives for one column: those to keep, if only some are, and those to drop."""

    kept: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)

    def admits(self, cells: pl.Expr) -> pl.Expr:
        is_kept, is_dropped = (comparable(cells).is_in(comparable_texts(each)) for each in (self.kept, self.dropped))
        return (is_kept if self.kept else True) & ~is_dropped

    def admits_text(self, text: str) -> bool:
        kept, dropped = ({each.casefold() for each in values} for values in (self.kept, self.dropped))
        return (not kept or text.casefold() in kept) and text.casefold() not in dropped


def where_conditions(options: ReadOptions) -> dict[str, Wanted]:
    """Map each header in --where, in lower case, to the values that it may have."""
    wanted: dict[str, Wanted] = {}
    for condition in options.where:
        before, equals, value = condition.partition("=")
        header = before.removesuffix("!").strip()
        if not equals or not header:
            raise InputError(f"--where: write HEADER=VALUE or HEADER!=VALUE, not '{condition}'.")
        own = wanted.setdefault(header.casefold(), Wanted())
        (own.dropped if before.endswith("!") else own.kept).append(value.strip())
    return wanted


def kept_values(options: ReadOptions, header: str) -> list[str]:
    return where_conditions(options).get(header, Wanted()).kept


def check_conditions_apply(headers: Collection[str], options: ReadOptions) -> None:
    for header in where_conditions(options).keys() - {header.casefold() for header in headers}:
        raise InputError(f"--where: there is no column '{header}'. The columns are: {quoted(list(headers), 30)}.")


def is_wanted(table: Table, options: ReadOptions) -> pl.Expr:
    """Return an expression for the rows that meet --where.

    A condition on a column that this table lacks is about another file.
    """
    wanted = where_conditions(options)
    tests = [
        wanted[header.casefold()].admits(pl.col(header)) for header in table.columns if header.casefold() in wanted
    ]
    return pl.all_horizontal(True, *tests)


def filter_rows(table: Table, options: ReadOptions) -> Table:
    table = table.with_notes(*_unmatched_notes(table, options))
    kept = table.frame.filter(is_wanted(table, options))
    if len(kept) == len(table.frame):
        return table
    if not len(kept):
        [header, *_] = [header for header in table.columns if header.casefold() in where_conditions(options)]
        values = quoted(table.frame[header].unique(maintain_order=True).to_list())
        raise InputError(f"{table.name}: no row meets --where. The column '{header}' has {values}.")
    return table.with_frame(kept).with_notes(f"{table.name}: --where left out {len(table.frame) - len(kept):,} row(s).")


def _unmatched_notes(table: Table, options: ReadOptions) -> list[str]:
    """Name the values to drop that no row has. A misspelt one would leave its rows on the board unnoticed."""
    wanted = where_conditions(options)
    return [
        f"{table.name}: no row has '{value}' in the column '{header}', so --where dropped nothing for it."
        for header in table.columns
        for value in wanted.get(header.casefold(), Wanted()).dropped
        if not table.frame.select(Wanted(kept=[value]).admits(pl.col(header)).any()).item()
    ]
