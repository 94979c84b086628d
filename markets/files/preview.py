"""The first rows of the input, and what each column is taken for, even where the input is then refused."""

from contextlib import suppress
from typing import NamedTuple

from markets.files.errors import InputError
from markets.files.layouts import LAYOUTS
from markets.files.layouts.given import Given
from markets.files.layouts.mapped import Mapped, start_draft
from markets.files.mapping import AGAINST, FILE, IGNORE, IN_PERCENT, IN_QUESTIONS, PERSON, Mapping
from markets.files.proposing import propose
from markets.files.table import Table

FIRST_ROWS = 5


class Preview(NamedTuple):
    """A table's first rows, and the role of each column, by its address. An unused one has the role IGNORE."""

    table: Table
    rows: list[tuple[str, ...]]
    roles: dict[str, str]


def preview_tables(given: Given) -> list[Preview]:
    """Preview the forecasts and any questions as the likeliest mapping reads them, unless a program fixes that."""
    with suppress(InputError):
        if isinstance(next(layout for layout in LAYOUTS if layout.recognises(given)), Mapped):
            mapping = Mapping({}, given.options)
            with suppress(InputError):
                mapping = propose(start_draft(given), may_ask=False).mapping
            tables = zip(given.whole_tables, ("", IN_QUESTIONS), strict=True)
            return [_preview(table, prefix, mapping) for table, prefix in tables if table]
    return []


def _preview(table: Table, prefix: str, mapping: Mapping) -> Preview:
    headers = [header for header in table.columns if header != FILE]
    by_column = {
        each: role for role in reversed(mapping.roles) if role not in (AGAINST, IN_PERCENT) for each in mapping[role]
    }
    if len(mapping["forecast"]) > 1:
        by_column |= dict.fromkeys(mapping["forecast"], PERSON)
    roles = {prefix + header: by_column.get(prefix + header, IGNORE) for header in headers}
    return Preview(table, table.frame.select(headers).head(FIRST_ROWS).rows(), roles)
