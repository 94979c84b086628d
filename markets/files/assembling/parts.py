"""Forecasts of several numbers that are spread over columns or rows: ranges, options and quantiles."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from markets.domain.errors import Refused
from markets.domain.terms import Terms
from markets.domain.types import type_of
from markets.files.assembling.questions import OrderedKeys
from markets.files.cells.dates import Dates
from markets.files.cells.numbers import Numbers, has_percent_sign
from markets.files.cells.outcomes import comparable_outcome, option_label
from markets.files.errors import Choice, InputError, column_settings
from markets.files.headers import normalise_header
from markets.files.problems import Problems
from markets.files.table import HEADER, ROW, Table, is_blank

HOW_TO_NAME_AN_OPTION = " Name each option by its upper edge, and the last one 'highest'."


def ranges_to_quantiles(table: Table, numbers: Numbers, level: float, problems: Problems) -> Table:
    """Turn lower and upper columns into a forecast of two quantiles.

    Beside them, a column headed "confidence" is the range's level.
    """
    table = table.padded("level", "quantiles")
    is_range = ~(is_blank("lower") & is_blank("upper"))
    frame = table.frame
    if normalise_header(table.header_of("forecast")) == "confidence":
        frame = frame.with_columns(level=pl.when(is_range).then("forecast").otherwise("level"))
    elif len(both := frame.filter(is_range & ~is_blank("forecast"))):
        header = table.header_of("forecast")
        ends = table.header_of("lower"), table.header_of("upper")
        choices = [
            Choice(f"To score the ranges, and not '{header}'", column_settings("ignore", header)),
            Choice(f"To score '{header}'", column_settings("ignore", *ends)),
        ]
        raise InputError(f"{table.place(both[ROW][0])}: it has both a range and a '{header}'.", choices=choices)
    level_header = table.header_of(
        "forecast" if normalise_header(table.header_of("forecast")) == "confidence" else "level"
    )
    stated = _read_levels(table.with_frame(frame.filter(is_range)), "level", level_header, numbers, problems)
    quantiles = {text: f"{(1 - each) / 2:.9f}|{(1 + each) / 2:.9f}" for text, each in ({"": level} | stated).items()}
    frame = frame.filter(~is_range | pl.col("level").is_in(list(quantiles)))
    levels = pl.col("level").replace_strict(quantiles, default="", return_dtype=pl.String)
    frame = frame.with_columns(
        forecast=pl.when(is_range).then(pl.format("{}|{}", "lower", "upper")).otherwise("forecast"),
        quantiles=pl.when(is_range & (pl.col("quantiles") == "")).then(levels).otherwise("quantiles"),
    )
    either_end = f"{table.header_of('lower')}' or '{table.header_of('upper')}"
    return replace(table, frame=frame, headers={"forecast": either_end} | table.headers)


def _read_levels(table: Table, column: str, header: str, numbers: Numbers, problems: Problems) -> dict[str, float]:
    """Map each text in a column of levels to its value, from 0 to 1.

    The column has one scale: beside 99.5, 0.5 is a percentage too.
    """
    rows = table.frame.filter(~is_blank(column)).group_by(column, maintain_order=True).agg(ROW)
    stated, faults = {}, {}
    for text in rows[column]:
        try:
            stated[text] = numbers.number(text, column)
        except Refused as refusal:
            faults[text] = refusal
    in_percent = any(value > 1 for text, value in stated.items() if not has_percent_sign(text))
    levels = {text: value / (100 if in_percent or has_percent_sign(text) else 1) for text, value in stated.items()}
    for text, level in levels.items():
        if not 0 < level < 1:
            faults[text] = Refused(column, f"Only levels between 0% and 100% can be scored, and '{text}' is not one.")
    for text, places in rows.iter_rows():
        for row in places if text in faults else ():
            problems.add_refusal(table, row, header, faults[text])
    return {text: level for text, level in levels.items() if text not in faults}


def list_parts(
    table: Table, known: Collection[str], ordered: OrderedKeys, numbers: Numbers, problems: Problems
) -> Table:
    """Add each question's options or levels, and a `part` column, to a table with a row for each.

    An ordered question must list its own, since rows may be sorted by name or leave an option out.
    """
    frame = table.padded("option", "quantile", "options", "quantiles").frame
    stated = _read_levels(table.with_frame(frame), "quantile", table.header_of("quantile"), numbers, problems)
    levels = {text: f"{level:.9f}" for text, level in stated.items()}
    frame = frame.filter(is_blank("quantile") | pl.col("quantile").is_in(list(levels)))
    frame = frame.with_columns(pl.col("quantile").replace_strict(levels, default=""))
    option, quantile = pl.col("option"), pl.col("quantile")
    has_own_list = pl.col("question").is_in([*known, *ordered.every])
    listed = {
        "options": option.filter((option != "") & option.str.to_lowercase().is_first_distinct()),
        "quantiles": quantile.filter(quantile != "").unique().sort(),
    }
    frame = frame.with_columns(
        *(
            pl.when((pl.col(name) == "") & ~has_own_list)
            .then(parts.str.join("|").over("question"))
            .otherwise(name)
            .alias(name)
            for name, parts in listed.items()
        ),
        part=pl.concat_str(option.str.to_lowercase(), quantile),
    )
    if "outcome" in table:
        # A yes or no on each option's row names the winner, unless the options are themselves such words.
        flag = comparable_outcome(pl.col("outcome"))
        won, lost = flag == "yes", flag == "no"
        # With edges, 0 and 1 are values.
        can_be_flagged = (option != "") & ~pl.col("question").is_in(list(ordered.with_edges))
        is_flagged = can_be_flagged & (won.any() & lost.any()).over("question")
        winner = pl.when(won).then(option).otherwise(pl.lit(""))
        frame = frame.with_columns(outcome=pl.when(is_flagged).then(winner).otherwise("outcome"))
    return table.with_frame(frame)


def label_options(table: Table, terms_by_key: dict[str, Terms], numbers: Numbers, dates: Dates) -> Table:
    """Set `part` to the option's label on questions with edges, whose options have several names."""
    with_edges = [key for key, terms in terms_by_key.items() if terms.edges]
    written = table.frame.filter(pl.col("question").is_in(with_edges)).select("question", "option").unique()
    if not len(written):
        return table
    labels = [option_label(text, terms_by_key[key], numbers, dates) for key, text in written.iter_rows()]
    labelled = written.with_columns(label=pl.Series(labels, dtype=pl.String).str.to_lowercase())
    frame = table.frame.join(labelled, on=["question", "option"], how="left", maintain_order="left")
    return table.with_frame(frame.with_columns(part=pl.coalesce("label", "part")).drop("label"))


def gather_parts(table: Table, terms_by_key: dict[str, Terms], problems: Problems) -> Table:
    """Combine the parts into one row per forecaster, question and time.

    An option without a row has probability 0.
    """
    whole, parts = table.frame.filter(pl.col("part") == ""), table.frame.filter(pl.col("part") != "")
    marks = [HEADER] if HEADER in table.frame.columns else []
    grouped = parts.group_by("forecaster", "question", "submitted_at", maintain_order=True)
    gathered = grouped.agg(
        pl.col(ROW).first(),
        pl.col("rationale").max(),
        pl.col("option").max(),
        pl.col(marks).first(),
        "part",
        "forecast",
    )
    parts_by_key = {key: _parts(terms) for key, terms in terms_by_key.items()}
    forecasts: list[str | None] = []
    for row, key, option, names, values in gathered.select(ROW, "question", "option", "part", "forecast").iter_rows():
        given, expected = dict(zip(names, values, strict=True)), parts_by_key.get(key, names)
        column = "option" if option else "quantile"
        forecasts.append(None)
        if len(given) < len(names):
            problems.add(
                table, row, column, f"This forecast has two rows for one {column}. Give updates a submitted_at."
            )
        elif unknown := given.keys() - set(expected):
            advice = HOW_TO_NAME_AN_OPTION if terms_by_key[key].edges else ""
            problems.add(table, row, column, f"'{min(unknown)}' is no {column} of this question.{advice}")
        else:
            forecasts[-1] = "|".join(given.get(name, "0") for name in expected if option or name in given)
    gathered = gathered.with_columns(forecast=pl.Series(forecasts, dtype=pl.String)).drop_nulls("forecast")
    kept = [ROW, "forecaster", "question", "submitted_at", "rationale", "forecast", *marks]
    return table.with_frame(pl.concat([whole.select(kept), gathered.select(kept)]).sort(ROW, maintain_order=True))


def _parts(terms: Terms) -> list[str]:
    """Return a question's values of `part`, in the order of a forecast's numbers."""
    options = type_of(terms).labels(terms) if terms.edges else terms.options
    return [*map(str.lower, options), *(f"{level:.9f}" for level in terms.quantiles)]
