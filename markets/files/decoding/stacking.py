"""Several files' tables as one."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from markets.files.columns.headers import PERCENT, header_role
from markets.files.decoding.allowance import spend
from markets.files.errors import quoted
from markets.files.table import ROW, FileFormat, Table


def _stack_tables(tables: Sequence[Table]) -> Table:
    """Stack several files' tables into one.

    Headers that differ only in case, or that mean the same, become one column under the first's.
    """
    if len(tables) == 1:
        return tables[0]
    spellings: dict[tuple[str, bool], str] = {}
    frames, parts, offset = [], [], 0
    for table in tables:
        renamed = {header: spellings.setdefault(meaning, header) for header, meaning in _header_meanings(table).items()}
        frames.append(table.frame.rename(renamed).with_columns(pl.col(ROW).cast(pl.Int64) + offset))
        parts.append((table.name, offset))
        offset += table.frame[ROW][-1] if len(table.frame) else 0
    forms = [table.file_format for table in tables]
    file_format = FileFormat(
        "; ".join(dict.fromkeys(each.description for each in forms)),
        any(each.dots_may_group for each in forms),
        any(each.hides_percent_signs for each in forms),
    )
    name = f"{len(tables):,} files ({quoted([table.name for table in tables], 3)})"
    # Each file gains the columns that only the others have.
    width = len({column for frame in frames for column in frame.columns})
    spend(name, cells=sum(frame.height * (width - frame.width) for frame in frames))
    notes = tuple(note for table in tables for note in table.notes)
    return Table(name, pl.concat(frames, how="diagonal").fill_null(""), file_format, parts=tuple(parts), notes=notes)


def _header_meanings(table: Table) -> dict[str, tuple[str, bool]]:
    roles = {header: header_role(header) or header.casefold() for header in table.columns}
    holders = Counter(roles.values())
    return {
        header: (role if holders[role] == 1 else f"={header}", bool(PERCENT.search(header)))
        for header, role in roles.items()
    }
