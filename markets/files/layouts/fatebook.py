"""Reads Fatebook's exports."""

import polars as pl

from markets.files.errors import InputError
from markets.files.layouts.base import Arranged, TableLayout
from markets.files.layouts.given import Given
from markets.files.table import ROW, Table, is_blank

SIGNATURE = "Forecast (scale = 0-1)"
HEADERS = {
    "question": "Question title",
    "forecaster": "Forecast created by",
    "forecast": SIGNATURE,
    "submitted_at": "Forecast created at",
    "closes_at": "Question resolve by",
    "outcome": "Resolution",
    "known_at": "Resolved at",
    "rationale": "Question notes",
}
OPTION, CREATED, CREATOR, TAGS = "Multiple choice option", "Question created at", "Question created by", "Question tags"
TWIN = "#twin"
# An account need not have a name.
NAMELESS = "(no name)"
DESCRIPTION = (
    "a Fatebook export, in which each option of a multiple-choice question is a yes-or-no question of one group"
)


class Fatebook(TableLayout):
    """Fatebook's two exports, personal and tournament: a row per forecast, with no ids."""

    def recognises(self, given: Given) -> bool:
        return SIGNATURE in given.tables.forecasts

    def arrange(self, given: Given) -> Arranged:
        if questions := given.tables.questions:
            raise InputError(f"{questions.name}: a Fatebook export has its own questions, so it is read alone.")
        return Arranged(_by_role(given.tables.forecasts), None, DESCRIPTION)


def _by_role(table: Table) -> Table:
    """Rename the export's columns by role, with a question for each option.

    Fatebook's options need not exclude each other, and are forecast one by one, so they stay
    separate.
    """
    table.require(*HEADERS.values(), CREATED, CREATOR)
    title, created = pl.col(HEADERS["question"]), pl.col(CREATED)
    has_option = ~pl.col(OPTION).is_in(["", "null", "undefined"])
    table = table.padded(OPTION, TAGS)
    twin = pl.col(TWIN)
    table = table.with_frame(table.frame.with_columns(_twin_number(table)))
    # The first question with a wording keeps it as its key, so that a later export has the same keys.
    key = pl.when(created == created.min().over(title)).then(title).otherwise(pl.format("{} ({})", title, created))
    key = pl.when(twin > 1).then(pl.format("{} ({})", key, twin)).otherwise(key)
    due = pl.col(HEADERS["closes_at"])
    # Fatebook takes forecasts on a question that is already overdue. Such a question gets no horizon.
    is_overdue = (_clock(due) <= _clock(pl.col(HEADERS["submitted_at"])).min().over(title, created, twin)).fill_null(
        False
    )
    is_own = (pl.col(HEADERS["forecaster"]) == pl.col(CREATOR)) & ~is_blank(HEADERS["rationale"])
    columns = {role: pl.col(header) for role, header in HEADERS.items()} | {
        "question": pl.when(has_option).then(pl.format("{}: {}", key, OPTION)).otherwise(key),
        "forecaster": pl.when(is_blank(HEADERS["forecaster"])).then(pl.lit(NAMELESS)).otherwise(HEADERS["forecaster"]),
        "group": pl.when(has_option).then(key.str.head(200)).otherwise(pl.lit("")),
        "closes_at": pl.when(is_overdue).then(pl.lit("")).otherwise(due),
        "rationale": pl.when(is_own).then(HEADERS["rationale"]).otherwise(pl.lit("")),
        "tags": pl.col(TAGS).str.replace_all("; ", "|", literal=True),
    }
    return Table(table.name, table.frame.select(ROW, **columns), table.file_format, HEADERS, parts=table.parts)


def _twin_number(table: Table) -> pl.Expr:
    """Number the questions that share a title and a time, as those made together can.

    Their other cells, or a repeated forecast, tell them apart.
    """
    title, rows = HEADERS["question"], pl.int_range(pl.len())
    described = [title, CREATED, CREATOR, HEADERS["closes_at"], HEADERS["rationale"], TAGS]
    settled = [OPTION, HEADERS["outcome"], HEADERS["known_at"]]
    forecast = [HEADERS["forecaster"], HEADERS["submitted_at"]]
    frame = table.frame.with_columns(
        # Each option has its own outcome, so outcomes are numbered within an option.
        outcome=pl.col(ROW).min().over(*described, *settled),
        repeat=rows.over(*described, *settled, *forecast),
    )
    frame = frame.with_columns(pl.col("outcome").rank("dense").over(*described, OPTION))
    first_row = frame.with_columns(first=pl.col(ROW).min().over(*described, "outcome", "repeat"))
    return pl.lit(first_row.select(pl.col("first").rank("dense").over(title, CREATED)).to_series()).alias(TWIN)


def _clock(text: pl.Expr) -> pl.Expr:
    return text.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False)
