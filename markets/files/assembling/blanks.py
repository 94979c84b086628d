"""The cells that hold no forecast. In a later copy of a sheet, someone may have cleared them."""

import polars as pl

from markets.files.assembling.forecasts import BAD, _read_times
from markets.files.cells.dates import Dates
from markets.files.columns.headers import IGNORE, PERCENT, told_columns, unused_columns
from markets.files.columns.splitting import FILE
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import HEADER, OTHER, ROW, Table, is_blank

CELL = ["question", "forecaster", "submitted_at"]


def blank_cells(forecasts: Table, dates: Dates, options: ReadOptions) -> pl.DataFrame:
    """Return the question, forecaster and time of each cell that holds no forecast.

    In a later copy of a sheet, someone may have cleared it. A forecast that is spread over several
    cells is blank only if they all are.
    """
    frame = forecasts.padded("forecaster", "forecast", "submitted_at").frame
    is_cell = pl.col("forecaster") != ""
    if OTHER + FILE in forecasts and HEADER in frame.columns:
        # Among several files, a column that one of them lacks has been filled with blanks.
        is_cell &= ~is_blank("forecast").all().over(OTHER + FILE, HEADER)
    blank = frame.filter(is_blank("forecast") & is_cell).select(ROW, *CELL)
    rows = frame.select(ROW, *CELL).unique(ROW)
    unused = [rows.with_columns(forecaster=pl.lit(name)) for name in _empty_columns(forecasts, options)]
    cells = pl.concat([blank, *unused]).join(frame.filter(~is_blank("forecast")), on=CELL, how="anti")
    # A row without a forecast needs no time, so a bad one is no fault.
    times = _read_times(forecasts.with_frame(cells), dates, options.now, Problems())
    return cells.select("question", "forecaster", time=times).filter(pl.col("time") != BAD)


def _empty_columns(forecasts: Table, options: ReadOptions) -> list[str]:
    """Return the names that head empty columns, in a sheet with a column for each forecaster.

    The layout ignores such a column, but it may have held someone's forecasts in an earlier copy.
    """
    if HEADER not in forecasts.frame.columns or "forecaster" in forecasts.headers or OTHER + FILE in forecasts:
        return []
    ignored = {told.header for told in told_columns(options) if told.role == IGNORE}
    empty = [name for name in unused_columns(forecasts) if forecasts.frame.select(is_blank(name).all()).item()]
    headers = [forecasts.header_of(name) for name in empty]
    return [PERCENT.sub("", header).strip() for header in headers if header.casefold() not in ignored]
