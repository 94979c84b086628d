"""One of a hub's files as a table."""

import polars as pl

from markets.files.decoding.loading import read_tables
from markets.files.errors import InputError
from markets.files.layouts.hubverse.finding import HubFile
from markets.files.options import ReadOptions
from markets.files.table import Table


def read_hub_table(file: HubFile, options: ReadOptions) -> Table:
    """Read a hub's file, with lower-case headers and without R's or pandas' row numbers."""
    tables = list(read_tables(file.source, options).values())
    if len(tables) != 1:
        raise InputError(f"{file.source.name}: a hub's file holds one table.")
    [table] = tables
    numbering = [name for name in table.columns if name.startswith(("(column ", "Unnamed: ", "__index_level_"))]
    renamed = {name: name.lower() for name in table.columns if name.lower() not in table}
    if len(set(renamed.values())) < len(renamed):
        raise InputError(f"{table.name}: two headers differ only in their capitals.")
    frame = table.frame.drop(numbering).rename(renamed, strict=False)
    partitions = {name: pl.lit(value) for name, value in file.partitions.items() if name not in frame.columns}
    return table.with_frame(frame.with_columns(**partitions))
