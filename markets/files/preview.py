"""The first rows of the input, and what each column is taken for, even where the input is then refused."""

from contextlib import suppress
from typing import NamedTuple

from markets.files.columns.splitting import FILE
from markets.files.errors import InputError
from markets.files.headers import IGNORE, OPTION_PREFIX, PERSON, told_columns
from markets.files.layouts import LAYOUTS
from markets.files.layouts.base import Layout, TableLayout
from markets.files.layouts.given import Given
from markets.files.table import HEADER, OTHER, Table

FIRST_ROWS = 5
# The role of a column that holds everyone's forecasts on one question, as in a form's export.
ONE_QUESTION = "answers"


class Preview(NamedTuple):
    """A table's first rows, and each header's role. An unused column has the role IGNORE."""

    name: str
    headers: list[str]
    rows: list[tuple[str, ...]]
    roles: dict[str, str]


def preview_tables(given: Given) -> list[Preview]:
    """Preview the forecasts and any questions, unless the layout fixes its own headers."""
    with suppress(InputError):
        layout = next(layout for layout in LAYOUTS if _recognises(layout, given))
        if isinstance(layout, TableLayout) and not layout.has_fixed_headers:
            tables = zip(given.whole_tables, _tables_by_role(layout, given), strict=True)
            return [_preview(raw, read, given) for raw, read in tables if raw]
    return []


def _recognises(layout: Layout, given: Given) -> bool:
    try:
        return layout.recognises(given)
    except InputError:
        # The headers themselves are in doubt, which the last layout will show.
        return layout is LAYOUTS[-1]


def _tables_by_role(layout: TableLayout, given: Given) -> tuple[Table | None, Table | None]:
    """Return the forecasts and questions by role, as far as the reader gets before an error."""
    with suppress(InputError):
        arranged = layout.arrange(given)
        return arranged.forecasts, arranged.questions
    with suppress(InputError):
        return given.forecasts_by_role, given.questions_by_role
    return None, None


def _preview(raw: Table, read: Table | None, given: Given) -> Preview:
    headers = [header for header in raw.columns if header != FILE]
    told = {each.header: each.role for each in told_columns(given.options)}
    found = _roles(read) if read else {}
    roles = {header: told.get(header.casefold()) or found.get(header, IGNORE) for header in headers}
    return Preview(raw.name, headers, raw.frame.select(headers).head(FIRST_ROWS).rows(), roles)


def _roles(table: Table) -> dict[str, str]:
    named = [role for role in table.columns if role in table.headers and not role.startswith(OTHER)]
    roles = {header: role for role in named for header in table.headers_of(role)}
    if HEADER in table.frame.columns:
        for cells in table.frame.unique(HEADER).iter_rows(named=True):
            if "option" in table and "option" not in table.headers:
                roles[cells[HEADER]] = OPTION_PREFIX + cells["option"]
            else:
                roles[cells[HEADER]] = ONE_QUESTION if "forecaster" in table.headers else PERSON
    return roles
