"""Whether a column's bare numbers are probabilities, percentages or odds. That is settled once, for all of it."""

from typing import Any

import polars as pl

from markets.domain.errors import Refused
from markets.domain.lists import split_list
from markets.domain.types.base import SUM_TOLERANCE
from markets.files.cells.numbers import Numbers, has_percent_sign
from markets.files.columns.headers import PERCENT, header_words
from markets.files.errors import SKIP_BAD_ROWS, Choice, InputError, Setting
from markets.files.table import HEADER, ROW, Table

FRACTION, PERCENTAGE, ODDS = "fraction", "percent", "odds"
AS_PERCENT = Choice("If they are percentages", [Setting("probabilities", PERCENTAGE)])
AS_ODDS = Choice("If they are decimal odds", [Setting("probabilities", ODDS)])
# Most odds and ratings are under USUAL_ODDS. Odds on outsiders reach LONG_ODDS, but have decimals.
USUAL_ODDS, LONG_ODDS = 10, 25


def detect_scale(table: Table, cells: pl.DataFrame, column: str, numbers: Numbers, may_be_odds: bool = False) -> str:
    """Decide whether a column's bare numbers are fractions or percentages, asking if in doubt.

    `cells` are the rows of the table to judge by. The answer holds for the whole column.
    """
    header = pl.col(HEADER) if HEADER in cells.columns else pl.lit(table.header_of(column))
    values = cells.select(ROW, header=header, text=column, value=pl.col(column).cast(pl.Float64, strict=False))
    odd = values.filter(pl.col("value").is_null()).unique("text", keep="first", maintain_order=True)
    lists = [(row, name, text, _bare_numbers(text, numbers)) for row, name, text, _ in odd.iter_rows()]
    # In 0.5|49.5|50, the sum shows that 0.5 is a percentage too.
    parts = [(*cell, value) for *cell, bare in lists for value in bare if value > 1 or not _adds_up_to_100(bare)]
    values = pl.concat([values.filter(pl.col("value").is_finite()), pl.DataFrame(parts, values.schema, orient="row")])
    above, between = values.filter(pl.col("value") > 1), values.filter(pl.col("value") > 0, pl.col("value") < 1)
    if PERCENT.search(table.header_of(column)):
        if table.file_format.hides_percent_signs and len(between) and not len(above):
            raise InputError(
                f"{table.name}, column '{table.header_of(column)}': the header says percent, but no cell is over 1.",
                choices=[Choice("If 0.8 means 80%", [Setting("probabilities", FRACTION)]), AS_PERCENT],
            )
        return PERCENTAGE
    if len(above) and len(between):
        raise _mixed_scales_error(table, above, between)
    if len(above) and may_be_odds and not any(_adds_up_to_100(bare) for *_, bare in lists):
        are_lists = any(len(bare) > 1 for *_, bare in lists)
        _check_not_odds(table, above.row(0, named=True), _highest_column_values(values), are_lists)
    return PERCENTAGE if len(above) else FRACTION


def _bare_numbers(text: str, numbers: Numbers) -> list[float]:
    """Return the numbers in a cell that have no percent sign."""
    try:
        return [numbers.number(part, "") for part in split_list(text) if not has_percent_sign(part)]
    except Refused:
        return []


def _adds_up_to_100(values: list[float]) -> bool:
    return round(abs(sum(values) / 100 - 1), 12) <= SUM_TOLERANCE


def _mixed_scales_error(table: Table, above: pl.DataFrame, between: pl.DataFrame) -> InputError:
    rarer, commoner = sorted((above, between), key=len)
    odd_one, usual = rarer.row(0, named=True), commoner.row(0, named=True)
    skipping = [SKIP_BAD_ROWS] if (above["value"] > 100).any() else []
    choices = [
        Choice("If all are percentages, so that 0.5 is half of 1%", [Setting("probabilities", PERCENTAGE), *skipping]),
        Choice("If those over 1 are slips", [Setting("probabilities", FRACTION), SKIP_BAD_ROWS]),
    ]
    return InputError(
        f"{table.place(odd_one[ROW])}, column '{odd_one['header']}': '{odd_one['text']}' here and "
        f"'{usual['text']}' in {table.place(usual[ROW]).removeprefix(f'{table.name}, ')} mix percentages with "
        "probabilities from 0 to 1.",
        choices=choices if commoner is above else choices[::-1],
    )


def _highest_column_values(values: pl.DataFrame) -> pl.Series:
    """Return the values of the column with the highest median.

    In a sheet, one column that clearly holds percentages settles those beside it.
    """
    middle = pl.col("value").median().over("header")
    return values.filter(middle == middle.max())["value"]


def _check_not_odds(table: Table, first: dict[str, Any], values: pl.Series, are_lists: bool) -> None:
    middle, could_be_odds = values.quantile(0.5) or 0, bool((values >= 1).all())
    has_decimals = bool((values != values.round()).any())
    looks_like_odds = "odds" in header_words(first["header"]) or middle <= (LONG_ODDS if has_decimals else USUAL_ODDS)
    if (could_be_odds and looks_like_odds) or (values <= USUAL_ODDS).all():
        fits_percent = (values <= 100).all() and not (are_lists and could_be_odds)
        choices = [*([AS_ODDS] if could_be_odds else []), *([AS_PERCENT] if fits_percent else [])]
        raise InputError(
            f"{table.place(first[ROW])}, column '{first['header']}': numbers such as '{first['text']}' could be "
            "percentages, odds or ratings.",
            choices=choices if has_decimals else choices[::-1],
        )
