"""Turns the ways that people lay forecasts out into one row per forecast."""

import hashlib
from collections.abc import Collection
from dataclasses import replace

import polars as pl

from markets.files.headers import PERCENT, ROW_LABELS, others, plain
from markets.files.numbers import Numbers
from markets.files.problems import InputError, Problems
from markets.files.table import ROW, Table, is_blank

SOLE_FORECASTER = "me"
NOT_PEOPLE = (
    *("average", "avg", "mean", "median", "total", "sum", "count", "n", "sd", "std", "spread", "correct"),
    *("brier", "brier_score", "score", "log_loss", "loss", "error", "day", "week", "month", "year", "round", "number"),
)
MOST_NAMED = 50
FORECAST_LIKE = r"(?i)^([-+−0-9.,%| e]*[0-9][-+0-9.,%| e]*|withdrawn)$"


def with_question(table: Table) -> Table:
    """Without a question column, it is named by an id, a wide table's date or first text, or its row number."""
    if "question" in table:
        return table
    unknown = others(table)
    labels = [column for column in unknown if plain(table.header_of(column)) in ROW_LABELS]
    is_wide = not any(column in table for column in ("forecast", "lower", "forecaster"))
    first = table.columns[0] if table.columns else ""
    if is_wide and not labels and "submitted_at" in table:
        labels = ["submitted_at"]
    elif is_wide and not labels and first in unknown and not table.frame[first].str.contains(FORECAST_LIKE).all():
        labels = [first]
    if labels:
        headers = table.headers | {"question": table.header_of(labels[0])}
        return replace(table, frame=table.frame.rename({labels[0]: "question"}), headers=headers)
    if "forecaster" in table or (unknown and not is_wide):
        table.require("question")
    # The hash keeps row 2 of one file from passing for row 2 of another. Its outcome may be filled in later.
    content = table.frame.drop("outcome", "known_at", strict=False).iter_rows()
    keys = [f"row {row[0]} ({hashlib.sha256(repr(row[1:]).encode()).hexdigest()[:6]})" for row in content]
    return table.having(table.frame.with_columns(question=pl.Series(keys, dtype=pl.String)))


def one_row_per_forecast(table: Table) -> tuple[Table, str]:
    """Also returns the layout's name. Options and quantiles are gathered later, once their order is known."""
    if "lower" in table or "upper" in table:
        table.require("lower", "upper")
    if "forecast" in table or "lower" in table:
        if "forecaster" in table:
            return table.padded("forecast"), "one row per forecast"
        _check_repeats(table)
        own = table.frame.with_columns(forecaster=pl.lit(SOLE_FORECASTER))
        return table.having(own).padded("forecast"), f"a personal journal, as the forecaster '{SOLE_FORECASTER}'"
    if "forecaster" in table:
        table.require("forecast")
    people = [
        column
        for column in others(table)
        if plain(table.header_of(column)) not in (*ROW_LABELS, *NOT_PEOPLE)
        and table.frame[column].str.contains(FORECAST_LIKE).any()
    ]
    if not people:
        return table.padded("forecaster", "forecast"), "questions alone"
    shared = [column for column in table.columns if column not in people]
    names = {column: PERCENT.sub("", table.header_of(column)).strip() for column in people}
    marked = [column for column in people if PERCENT.search(table.header_of(column))]
    frame = table.frame.with_columns(pl.col(marked).str.replace_all(r"([0-9]) *(\||$)", "$1%$2"))
    frame = frame.unpivot(people, index=[ROW, *shared], variable_name="forecaster", value_name="forecast")
    frame = frame.with_columns(pl.col("forecaster").replace_strict(names)).sort(ROW, maintain_order=True)
    listed = ", ".join([*names.values()][:MOST_NAMED]) + (
        f" and {len(names) - MOST_NAMED:,} more" * (len(names) > MOST_NAMED)
    )
    return replace(table, frame=frame, is_wide=True), f"one column per forecaster ({listed})"


def _check_repeats(journal: Table) -> None:
    """One wording under two ids may be an update, or the same claim made again about another day."""
    for column in others(journal):
        header = journal.header_of(column)
        if plain(header) in ("id", "key") and "option" not in journal and "quantile" not in journal:
            repeats = journal.frame.filter(pl.col(column).n_unique().over("question") > 1)
            if len(repeats):
                raise InputError(
                    f"{journal.name}, row {repeats[ROW][1]}: '{repeats['question'][1]}' has more than one {header}. "
                    f"Add --column 'question={header}' if those are different questions, or --column 'ignore={header}'."
                )


def with_ranges(table: Table, numbers: Numbers, level: float, problems: Problems) -> Table:
    """Lower and upper columns as a forecast of two quantiles. Beside them, a confidence is the range's level."""
    table = table.padded("level", "quantiles")
    is_range = ~(is_blank("lower") & is_blank("upper"))
    frame = table.frame
    if plain(table.header_of("forecast")) == "confidence":
        frame = frame.with_columns(level=pl.when(is_range).then("forecast").otherwise("level"))
    elif len(both := frame.filter(is_range & ~is_blank("forecast"))):
        raise InputError(
            f"{table.name}, row {both[ROW][0]}: it has both a range and a '{table.header_of('forecast')}'. "
            f"If that is not a forecast, add --column 'ignore={table.header_of('forecast')}'."
        )
    quantiles = {}
    for row, text in frame.filter(is_range).select(ROW, "level").unique("level", keep="first").iter_rows():
        with problems.at(table, row):
            stated = numbers.number(text, "level") if text else level
            tail = (1 - (stated / 100 if stated > 1 else stated)) / 2
            quantiles[text] = f"{tail:.9f}|{1 - tail:.9f}"
    levels = pl.col("level").replace_strict(quantiles, default="", return_dtype=pl.String)
    frame = frame.with_columns(
        forecast=pl.when(is_range).then(pl.format("{}|{}", "lower", "upper")).otherwise("forecast"),
        quantiles=pl.when(is_range & (pl.col("quantiles") == "")).then(levels).otherwise("quantiles"),
    )
    ends = f"{table.header_of('lower')}' or '{table.header_of('upper')}"
    return replace(table, frame=frame, headers={"forecast": ends} | table.headers)


def with_parts_listed(table: Table, known: Collection[str], numbers: Numbers, problems: Problems) -> Table:
    """For a row per option or quantile: adds each question's options or levels, and a `part` column."""
    frame = table.padded("option", "quantile", "options", "quantiles").frame
    levels = {"": ""}
    for row, text in (
        frame.filter(~is_blank("quantile")).select(ROW, "quantile").unique("quantile", keep="first").iter_rows()
    ):
        with problems.at(table, row):
            stated = numbers.number(text, "quantile")
            levels[text] = f"{stated / 100 if stated >= 1 or '%' in text else stated:.9f}"
    frame = frame.with_columns(pl.col("quantile").replace_strict(levels, default=""))
    option, quantile = pl.col("option"), pl.col("quantile")
    listed = {
        "options": option.filter((option != "") & option.str.to_lowercase().is_first_distinct()),
        "quantiles": quantile.filter(quantile != "").unique().sort(),
    }
    frame = frame.with_columns(
        *(
            pl.when((pl.col(name) == "") & ~pl.col("question").is_in(list(known)))
            .then(parts.str.join("|").over("question"))
            .otherwise(name)
            .alias(name)
            for name, parts in listed.items()
        ),
        part=pl.concat_str(option.str.to_lowercase(), quantile),
    )
    if "outcome" in table:
        # A yes or no on each option's row names the winner, unless the options are themselves such words.
        flag = pl.col("outcome").str.to_lowercase()
        won, lost = flag.is_in(["1", "yes", "true"]), flag.is_in(["0", "no", "false"])
        is_flagged = (option != "") & (won.any() & lost.any()).over("question")
        winner = pl.when(won).then(option).otherwise(pl.lit(""))
        frame = frame.with_columns(outcome=pl.when(is_flagged).then(winner).otherwise("outcome"))
    return table.having(frame)


def gather_parts(table: Table, parts_of: dict[str, list[str]], problems: Problems) -> Table:
    """One row per forecaster, question and time. An option without a row has probability 0."""
    whole, parts = table.frame.filter(pl.col("part") == ""), table.frame.filter(pl.col("part") != "")
    grouped = parts.group_by("forecaster", "question", "submitted_at", maintain_order=True)
    gathered = grouped.agg(pl.col(ROW).first(), pl.col("rationale").max(), pl.col("option").max(), "part", "forecast")
    forecasts = []
    for row, key, option, names, values in gathered.select(ROW, "question", "option", "part", "forecast").iter_rows():
        given, expected = dict(zip(names, values, strict=True)), parts_of.get(key, names)
        column = "option" if option else "quantile"
        if len(given) < len(names):
            problems.add(
                table, row, column, f"This forecast has two rows for one {column}. Give updates a submitted_at."
            )
        elif unknown := given.keys() - set(expected):
            problems.add(table, row, column, f"'{min(unknown)}' is no {column} of this question.")
        forecasts.append("|".join(given.get(name, "0") for name in expected if option or name in given))
    gathered = gathered.with_columns(forecast=pl.Series(forecasts, dtype=pl.String))
    kept = [ROW, "forecaster", "question", "submitted_at", "rationale", "forecast"]
    return table.having(pl.concat([whole.select(kept), gathered.select(kept)]).sort(ROW, maintain_order=True))
