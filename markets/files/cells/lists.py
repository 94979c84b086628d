"""Lists as programs write them into a cell: ["a", "b"] in JSON, or ['a', 'b'] in Python."""

import ast
import json

import polars as pl

from markets.files.decoding.typed_cells import cell_text
from markets.files.table import Table

LIST_COLUMNS = ("forecast", "baseline", "options", "edges", "quantiles", "tags")
LONGEST_LIST = 50_000


def _unwrap_lists(table: Table) -> Table:
    """Rewrite lists in JSON or Python, such as ["a", "b"], as a|b."""
    frame = table.frame
    for column in LIST_COLUMNS:
        if column in table:
            wrapped = frame[column].filter(frame[column].str.starts_with("[")).unique()
            if len(wrapped):
                frame = frame.with_columns(pl.col(column).replace({text: _unwrap_list(text) for text in wrapped}))
    return table.with_frame(frame)


def _unwrap_list(text: str) -> str:
    """Return a list's items joined by bars, or any other text as it is."""
    try:
        items = ast.literal_eval(text) if text.startswith("['") and len(text) < LONGEST_LIST else json.loads(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
    return cell_text(items) if isinstance(items, list) else text
