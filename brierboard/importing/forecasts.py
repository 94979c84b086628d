"""Works out which forecasts to append, so that the standing ones are those that a file shows.

A slot is one forecaster, question and time (or no time). The last row in a slot stands.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from markets.domain.log import Log

SLOT = ["question", "forecaster", "time"]
# The id of a row that clears an emptied cell, and so has no row in the file.
NO_ROW = -1
WITHDRAWAL = b""


@dataclass(frozen=True)
class Appended:
    """The forecasts that an import appends.

    A row's id in the log is its row of the file, or NO_ROW. `replaces` marks those whose slot was
    in use.
    """

    log: Log
    replaces: np.ndarray

    @property
    def clears(self) -> np.ndarray:
        return self.log.id == NO_ROW


def log_to_rows(log: Log) -> pl.DataFrame:
    columns = {name: getattr(log, name) for name in ("id", *SLOT)}
    return pl.DataFrame(columns).with_columns(values=pl.Series(log.packed_values(), dtype=pl.Binary))


def rows_to_log(rows: pl.DataFrame) -> Log:
    values = np.frombuffer(b"".join(rows["values"].to_list()), dtype="<f8")
    question, forecaster, time = (rows[name].to_numpy() for name in SLOT)
    log = Log.end_to_end(question, forecaster, time, rows["values"].bin.size().to_numpy() // 8, values)
    return replace(log, id=rows["id"].to_numpy())


def last_per_slot(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.unique(SLOT, keep="last", maintain_order=True)


def forecasts_to_append(given: Log, blank_slots: pl.DataFrame, stored: Log, is_whole_history: bool) -> Appended:
    """Return the rows that bring the stored forecasts into line with the file's.

    A bundle is a whole history, so an earlier one adds nothing. Any other file says what stands
    now.
    """
    if not len(stored):
        return Appended(given, np.zeros(len(given), dtype=bool))
    in_file, before = log_to_rows(given), log_to_rows(stored)
    rows = _not_yet_stored(in_file, before)
    if not is_whole_history:
        # A cell that went from 60 to 10 and back has a stored row, but not the one that stands.
        restated = last_per_slot(in_file).join(
            last_per_slot(pl.concat([before, rows])), on=[*SLOT, "values"], how="anti"
        )
        rows = pl.concat([rows, restated]).sort("id")
        blank_slots = blank_slots.join(in_file, on=SLOT, how="anti")
        rows = pl.concat([rows, _clearing_rows(blank_slots, last_per_slot(pl.concat([before, rows])))])
    used = before.select(SLOT).unique().with_columns(is_used=True)
    replaces = rows.join(used, on=SLOT, how="left", maintain_order="left")["is_used"].is_not_null()
    return Appended(rows_to_log(rows), replaces.to_numpy())


def _not_yet_stored(given: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Return the given rows that have no stored counterpart.

    Rows are matched one for one, so a row that a file has twice is stored twice, and then never
    again.
    """
    alike = [*SLOT, "values"]
    occurrence = pl.col("id").cum_count().over(alike).alias("occurrence")
    unmatched = given.with_columns(occurrence).join(
        stored.with_columns(occurrence), on=[*alike, "occurrence"], how="anti", maintain_order="left"
    )
    return unmatched.drop("occurrence")


def _clearing_rows(blank_slots: pl.DataFrame, standing_rows: pl.DataFrame) -> pl.DataFrame:
    """Return the rows that undo the forecasts whose cells are now empty.

    Each restores its author's forecast from an earlier time or, without one, is a withdrawal.
    """
    cleared = standing_rows.join(blank_slots, on=SLOT, how="semi").sort("time", "question", "forecaster")
    others = standing_rows.join(blank_slots, on=SLOT, how="anti").select(*SLOT, earlier="values").sort("time")
    cleared = cleared.join_asof(others, on="time", by=["question", "forecaster"], check_sortedness=False)
    wanted = pl.col("earlier").fill_null(WITHDRAWAL)
    return cleared.filter(pl.col("values") != wanted).select(pl.lit(NO_ROW, pl.Int64).alias("id"), *SLOT, values=wanted)
