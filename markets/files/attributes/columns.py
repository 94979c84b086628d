"""Columns of a forecasts file that describe the forecaster, and not the forecast."""

from dataclasses import replace

import polars as pl

from markets.domain.attributes import Attributes, known_attribute, read_attributes
from markets.domain.errors import Refused
from markets.files.columns.headers import told_columns, unused_columns
from markets.files.errors import quoted
from markets.files.options import ReadOptions
from markets.files.table import Table, is_blank


def extract_attributes(table: Table, options: ReadOptions) -> Table:
    """Move the columns that describe the forecasters into the table's `attributes`.

    A column stays if it varies within a forecaster's rows, or does not read as that attribute.
    """
    # With a row for each person, any column is the same in all of their rows, and may be a question.
    if "forecaster" not in table or not ("question" in table or "forecast" in table):
        return table
    told = {each.header for each in told_columns(options)}
    attributes: dict[str, Attributes] = {}
    taken: dict[str, str] = {}
    for column in unused_columns(table):
        header = table.header_of(column)
        name = known_attribute(header)
        if not name or name in taken or header.casefold() in told:
            continue
        for forecaster, stated in _attributes_by_forecaster(table, column, name).items():
            attributes[forecaster] = attributes.get(forecaster, {}) | stated
            taken[name] = column
    if not taken:
        return table
    headers = [table.header_of(column) for column in taken.values()]
    table = replace(table, frame=table.frame.drop(taken.values()), attributes=attributes)
    return table.with_notes(f"Took the column(s) {quoted(headers)} as the forecasters' attributes.")


def _attributes_by_forecaster(table: Table, column: str, name: str) -> dict[str, Attributes]:
    filled = table.frame.filter(~is_blank(column))
    stated = filled.select(pl.col("forecaster").str.to_lowercase(), column).unique(maintain_order=True)
    if not stated["forecaster"].is_unique().all():
        return {}
    try:
        return {forecaster: read_attributes({name: cell}) for forecaster, cell in stated.iter_rows()}
    except Refused:
        return {}
