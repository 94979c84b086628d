"""Applies a mapping to a file's tables, and guesses nothing.

The result has its columns named by role, and a row for each forecast, or for each option or quantile of one.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import polars as pl

from markets.files.cells.numbers import as_numbers
from markets.files.cells.outcomes import (
    UNDECIDED,
    UNLISTED,
    YES_OR_NO,
    apply_meanings,
    comparable_outcome,
    parse_meaning,
)
from markets.files.cells.spelling import comparable, comparable_texts
from markets.files.decoding.allowance import check_room
from markets.files.decoding.grids import count_characters
from markets.files.errors import InputError
from markets.files.headers import OUTCOME_ROWS, PERCENT
from markets.files.mapping import (
    AGAINST,
    CORRECT,
    EVIDENCE,
    FILE,
    IGNORE,
    IN_PERCENT,
    IN_QUESTIONS,
    NAMED_ROLES,
    OPTION_PREFIX,
    PERSON,
    QUANTILE_PREFIX,
    QUESTION_PREFIX,
    ROW_NUMBER,
    SIDES,
    Mapping,
)
from markets.files.options import ReadOptions
from markets.files.table import COMPLEMENT, HEADER, ROW, SIDE, Table, Tables, is_blank

SOLE_FORECASTER, DRAW = "me", "draw"
JOINER, PUNCTUATION = " / ", " _-.:()[]%"
JOINERS = {"tags": "|", "submitted_at": " "}


def apply_mapping(mapping: Mapping, tables: Tables) -> Tables:
    forecasts, questions = tables.forecasts, tables.questions
    if questions:
        questions = questions.with_frame(
            questions.frame.rename({each: IN_QUESTIONS + each for each in questions.columns})
        )
        if mapping["pick"] or mapping[SIDES]:
            forecasts, questions = _move_outcomes(mapping, forecasts, questions)
    stated = _spread_to_rows(mapping, _name_by_role(mapping, forecasts), forecasts)
    if mapping.prefixed(QUESTION_PREFIX):
        stated, questions = _take_row_of_outcomes(mapping, stated, questions)
    if "quantile" in stated:
        stated = _drop_point_forecasts(stated)
    if "pick" in stated:
        stated = _apply_picks(mapping, stated)
    if mapping.options.side == "no":
        if COMPLEMENT in stated.frame.columns:
            raise InputError(f"--side: {stated.name} says itself which side each forecast is for.")
        stated = stated.with_frame(stated.frame.with_columns(pl.lit(True).alias(COMPLEMENT)))
    return Tables(stated, questions and _describe_questions(mapping, _name_by_role(mapping, questions), stated))


def _drop_point_forecasts(table: Table) -> Table:
    """Drop the rows of one number and no level, among quantiles."""
    is_among_quantiles = (~is_blank("quantile")).any().over("question")
    is_typed_so = pl.col("type").str.to_lowercase() == "point" if "type" in table else False
    is_point = is_blank("quantile") & (is_among_quantiles | is_typed_so) & ~pl.col("forecast").str.contains(r"\|")
    kept = table.frame.filter(~is_point)
    note = f"{table.name}: skipped {len(table.frame) - len(kept):,} point forecast(s), which have no quantile level."
    return table.with_frame(kept).with_notes(note) if len(kept) < len(table.frame) else table


def _describe_questions(mapping: Mapping, questions: Table, forecasts: Table) -> Table:
    """Fit a file of questions to the forecasts.

    Its exact repeats go, as do questions that only a forecast could have given options or quantiles. Those that it
    lacks are added, if --outcome says what became of them.
    """
    frame = questions.frame
    if questions.header_of("question").casefold() != "question":
        frame = frame.unique(questions.columns, keep="first", maintain_order=True)
    has_parts = any(each in forecasts for each in ("option", "quantile", "lower"))
    if has_parts and not any(mapping[each] for each in ("options", "edges", "quantiles")):
        is_asked = comparable(pl.col("question")).is_in(comparable_texts(forecasts.frame["question"].unique()))
        is_binary = comparable_outcome(pl.col("outcome")).is_in(["yes", "no"]) if "option" in forecasts else False
        frame = frame.filter(is_asked | is_binary) if "outcome" in questions else frame
    left_out = len(questions.frame) - len(frame)
    note = f"{questions.name}: left out {left_out:,} row(s) that repeat another, or that nobody forecast."
    if meaning := dict(map(parse_meaning, mapping.options.outcomes)).get(UNLISTED):
        asked = forecasts.frame.unique("question", keep="first", maintain_order=True).select(ROW, "question")
        unlisted = asked.filter(~comparable(pl.col("question")).is_in(comparable_texts(frame["question"])))
        unlisted = unlisted.with_columns(outcome=pl.lit(meaning)) if "outcome" in questions else unlisted
        frame = pl.concat([frame, unlisted], how="diagonal_relaxed").fill_null("")
    return questions.with_frame(frame).with_notes(*[note] if left_out else [])


def _move_outcomes(mapping: Mapping, forecasts: Table, questions: Table) -> tuple[Table, Table]:
    """Move the questions' outcomes and sides beside the forecasts, where they can be compared with each pick."""
    moved = {each for role in ("outcome", CORRECT, "pick", SIDES) for each in mapping[role] if each in questions}
    keys = ([each.frame[name] for name in mapping["question"] if name in each] for each in (forecasts, questions))
    frame = forecasts.frame.hstack(
        questions.frame.select(pl.col(list(moved)).gather(question_rows(*keys))).fill_null("")
    )
    return forecasts.with_frame(frame), questions.with_frame(questions.frame.drop(moved - set(mapping["question"])))


def question_rows(asked: Sequence[pl.Series], listed: Sequence[pl.Series]) -> pl.Series:
    """Return the position in the listed keys of each asked one, or null. A key may be several columns."""
    one, other = (pl.select(key=comparable(pl.lit(join_cells(columns)))) for columns in (asked, listed))
    return one.join(other.with_row_index().unique("key", keep="last"), "key", "left", maintain_order="left")["index"]


def _name_by_role(mapping: Mapping, table: Table) -> Table:
    """Return a column for each role that one value in a row has. Forecasts in several columns come later."""
    roles = {
        role: own for role in (*NAMED_ROLES, EVIDENCE) if (own := [each for each in mapping[role] if each in table])
    }
    if correct := [each for each in mapping[CORRECT] if each in table]:
        # With one for each forecaster, they are spread like the picks.
        roles["outcome"] = correct[:1] if len(mapping["pick"]) > 1 else correct
    roles = {role: own for role, own in roles.items() if role not in ("forecast", "pick")}
    frame = table.frame
    cells = {role: join_cells([frame[each] for each in own], JOINERS.get(role, JOINER)) for role, own in roles.items()}
    if "outcome" in roles:
        sides = [frame[each] for each in mapping[SIDES]]
        outcomes = outcome_cells([frame[each] for each in roles["outcome"]], sides, by_name=bool(mapping["pick"]))
        cells["outcome"] = apply_meanings(outcomes, mapping.options)
    if ROW_NUMBER in mapping["question"]:
        cells["question"] = _number_rows(mapping, table, cells.get("question"))
    if ROW_NUMBER in mapping["forecaster"]:
        cells["forecaster"] = "row " + frame[ROW].cast(pl.String)
    used = {each for role, columns in mapping.roles.items() if role != IGNORE for each in columns}
    topics = {each for each in table.columns if each.removeprefix(IN_QUESTIONS).casefold() in mapping.options.topics}
    return replace(
        table,
        frame=frame.select(ROW, *([FILE] if FILE in table else [])).with_columns(**cells),
        headers={role: JOINER.join(each.removeprefix(IN_QUESTIONS) for each in own) for role, own in roles.items()},
        unused=tuple(each.removeprefix(IN_QUESTIONS) for each in table.columns if each not in {*used, *topics, FILE}),
    )


def join_cells(columns: Sequence[pl.Series], joiner: str = JOINER) -> pl.Series:
    """Join columns cell by cell. The result is empty where every part is."""
    if len(columns) == 1:
        return columns[0]
    parts = [pl.lit(column) for column in columns]
    is_filled = pl.any_horizontal(part != "" for part in parts)
    whole = pl.concat_str(parts, separator=joiner).str.strip_chars(" |")
    return pl.select(pl.when(is_filled).then(whole).otherwise(pl.lit(""))).to_series()


def _number_rows(mapping: Mapping, table: Table, keys: pl.Series | None) -> pl.Series:
    """Return a key for each row: the given one with its repeats numbered, or else the row's number and a hash.

    The hash keeps row 2 of one file from passing for row 2 of another. It leaves out the outcome, which may be
    filled in later.
    """
    if keys is not None:
        occurrence = pl.int_range(1, pl.len() + 1).over("key")
        numbered = pl.when(occurrence > 1).then(pl.format("{} ({})", "key", occurrence)).otherwise("key")
        return keys.to_frame("key").select(numbered).to_series()
    later = [each for role in ("outcome", CORRECT, "known_at", IGNORE) for each in mapping[role]]
    rows = table.frame.drop(later, strict=False).iter_rows()
    hashes = ((row, hashlib.sha256(repr(tuple(texts)).encode()).hexdigest()) for row, *texts in rows)
    return pl.Series([f"row {row} ({digest[:6]})" for row, digest in hashes], dtype=pl.String)


def outcome_cells(columns: Sequence[pl.Series], sides: Sequence[pl.Series] = (), by_name: bool = False) -> pl.Series:
    """Return each row's outcome: its one cell or, of several, the side with the highest number.

    A side is called by what sets its header apart. `sides` hold the sides' own names, such as the teams. With them,
    an outcome is turned `by_name` into the winner's, yes meaning the first, or else from that name into the header.
    """
    outcome, labels = columns[0], ["yes", "no"]
    if len(columns) > 1:
        labels = what_differs([each.name for each in columns])
        outcome = _highest_side(columns, labels)
    word, named = comparable_outcome(pl.lit(outcome)), pl.lit(outcome)
    for label, side in zip(labels, sides, strict=False):
        if by_name:
            named = pl.when(word == comparable_outcome(pl.lit(label))).then(side).otherwise(named)
        else:
            is_winner = (word == comparable_outcome(pl.lit(side))) & (pl.lit(side) != "")
            named = pl.when(is_winner).then(pl.lit(side.name.removeprefix(IN_QUESTIONS))).otherwise(named)
    return pl.select(named).to_series() if sides else outcome


def _highest_side(columns: Sequence[pl.Series], labels: Sequence[str]) -> pl.Series:
    as_flags = {word: "1" if meaning == "yes" else "0" for word, meaning in YES_OR_NO.items()}
    tallies = np.array([as_numbers(each.str.to_lowercase().replace(as_flags)).to_numpy() for each in columns])
    highest = tallies.max(axis=0)
    winner = np.array(labels, dtype=object)[tallies.argmax(axis=0)]
    winner[(tallies == highest).sum(axis=0) > 1] = DRAW
    winner[np.isnan(highest)] = ""
    if not (tallies.sum(axis=0) > 1).any():
        # These are flags, and with all of them down nothing has happened yet.
        winner[highest == 0] = ""
    return pl.Series(winner.tolist(), dtype=pl.String)


def what_differs(headers: Sequence[str]) -> list[str]:
    """Return each header without the start and the end that all share."""
    start, end = _shared_ends(headers)
    parts = [header.removeprefix(start).removesuffix(end).strip(PUNCTUATION) for header in headers]
    return parts if all(parts) and len(set(parts)) == len(parts) else list(headers)


def _shared_ends(headers: Sequence[str]) -> tuple[str, str]:
    """Return the start and the end that all headers share."""
    start, end = (
        "".join(first for first, *_ in takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False)))
        for texts in (headers, [each[::-1] for each in headers])
    )
    return start, end[::-1]


def _column_labels(mapping: Mapping) -> dict[str, dict[str, str]]:
    """Return the forecaster, and any question, option or quantile, that each column of forecasts is for."""
    labels = {each: {"forecaster": PERCENT.sub("", each).strip() or each} for each in mapping.forecast_columns}
    for prefix in (QUESTION_PREFIX, OPTION_PREFIX, QUANTILE_PREFIX):
        parts = {
            name: [each for each in columns if each in labels] for name, columns in mapping.prefixed(prefix).items()
        }
        if len({len(columns) for columns in parts.values()}) > 1:
            raise InputError(f"--column: give every {prefix.rstrip(':')} as many columns, one for each forecaster.")
        sets = list(zip(*parts.values(), strict=True))
        for columns in sets:
            stem = "".join(_shared_ends(columns)).strip(PUNCTUATION).replace("__", "_")
            person = {"forecaster": stem or columns[0]} if len(sets) > 1 else {}
            labels |= {each: {prefix.rstrip(":"): name, **person} for name, each in zip(parts, columns, strict=True)}
    if len(labels) == 1 and (mapping["forecaster"] or not mapping[PERSON]):
        next(iter(labels.values())).pop("forecaster", None)
    return labels


def _spread_to_rows(mapping: Mapping, table: Table, source: Table) -> Table:
    """Return a row for each cell of the source's columns of forecasts, with its forecaster, pick and side."""
    labels = _column_labels(mapping)
    cells = source.frame.select(_mark_percentages(each, mapping) for each in labels)
    picks = [apply_meanings(source.frame[each], mapping.options) for each in mapping["pick"] if each in source]
    if len(picks) not in (0, 1, len(labels)):
        raise InputError("--column: name one column of picks, or one for each column of forecasts.")
    frame, headers = table.frame, table.headers | ({"pick": JOINER.join(mapping["pick"])} if picks else {})
    if len(labels) > 1:
        repeated = count_characters(frame) * len(labels)
        check_room(table.name, forecasts=len(frame) * len(labels), characters=repeated)
        rows = np.tile(np.arange(len(frame)), len(labels))
        frame = frame[rows].with_columns(forecast=pl.concat(cells))
        frame = frame.with_columns(
            pl.Series(HEADER, list(labels)).gather(np.repeat(np.arange(len(labels)), len(cells)))
        )
        if len(mapping[CORRECT]) == len(labels) == len(picks) > 1:
            frame = frame.with_columns(outcome=pl.concat(source.frame.select(mapping[CORRECT])))
        picks = [pl.concat(picks * (len(labels) // len(picks)))] if picks else []
    elif labels:
        frame = frame.with_columns(forecast=cells.to_series())
        headers["forecast"] = cells.columns[0]
    header = pl.col(HEADER) if len(labels) > 1 else pl.lit(next(iter(labels), ""))
    for role in next(iter(labels.values()), ()):
        label = header.replace_strict({each: named.get(role, "") for each, named in labels.items()})
        # Columns that never share a row are one forecast under several headers, as in files that differ.
        if role == "forecaster" and role in table:
            shares_rows = cells.select((pl.sum_horizontal(pl.all() != "") > 1).any()).item()
            label = pl.concat_str(role, label, separator=JOINER) if shares_rows else pl.col(role)
        frame = frame.with_columns(label.alias(role))
    if "forecaster" not in frame.columns:
        frame = frame.with_columns(forecaster=pl.lit(SOLE_FORECASTER))
    if mapping[AGAINST]:
        frame = frame.with_columns(header.is_in(mapping[AGAINST]).alias(COMPLEMENT))
    frame = frame.with_columns(pick=picks[0]) if picks else frame
    frame = frame.sort(ROW, maintain_order=True) if len(labels) > 1 else frame
    return replace(table, frame=frame, headers=headers).padded("forecast")


def _mark_percentages(header: str, mapping: Mapping) -> pl.Expr:
    """Put a column's percent sign on each of its numbers, if they are about to share a column with others."""
    is_in_header = PERCENT.search(header) and len(mapping.forecast_columns) > 1
    if header in mapping[IN_PERCENT] or is_in_header:
        return pl.col(header).str.replace_all(r"([0-9]) *(\||$)", "$1%$2")
    return pl.col(header)


def is_outcome_row(names: pl.Series, options: ReadOptions) -> pl.Series:
    """Return where a form's row has a word for outcomes in place of a name, or one that --outcome says is such."""
    return apply_meanings(names, options).str.to_lowercase().str.strip_chars(" :*").is_in(OUTCOME_ROWS)


def _take_row_of_outcomes(mapping: Mapping, form: Table, questions: Table | None) -> tuple[Table, Table | None]:
    """Read a form's outcomes from its row of them, or from a file of questions that is such a row."""
    is_outcome = is_outcome_row(form.frame["forecaster"], mapping.options)
    rows = form.frame.filter(is_outcome)
    outcomes = dict(rows.select("question", pl.col("forecast").str.strip_suffix("%")).iter_rows())
    notes = [f"{form.place(row)} gave the outcomes." for row in rows[ROW].tail(1)]
    if questions and not any(each in questions for each in mapping["question"]):
        by_key = mapping.prefixed(QUESTION_PREFIX).items()
        outcomes |= {key: questions.frame[each][-1] for key, columns in by_key for each in columns if each in questions}
        notes, questions = [f"{questions.name} gave the outcomes."], None
    frame = form.frame.filter(~is_outcome)
    if outcomes:
        stated = frame["question"].replace_strict(outcomes, default="")
        frame = frame.with_columns(outcome=apply_meanings(stated, mapping.options))
    return form.with_frame(frame).with_notes(*notes), questions


def _apply_picks(mapping: Mapping, table: Table) -> Table:
    """Make each question one of yes or no, and mark the forecasts for its other side as complements.

    Among named sides, yes means that the first to be picked won.
    """
    pick, outcome = comparable_outcome(pl.col("pick")), comparable_outcome(pl.col("outcome"))
    has_pick = ~is_blank("pick")
    is_yes_or_no = table.frame.select((pick.is_in(["yes", "no"]) | ~has_pick).all()).item()
    side = pl.lit("yes") if is_yes_or_no else pick.filter(has_pick).first().over("question")
    frame = table.frame.with_columns(((pick != side) & has_pick).fill_null(False).alias(COMPLEMENT))
    if mapping[CORRECT]:
        turned = pl.when(COMPLEMENT).then(outcome.replace({"yes": "no", "no": "yes"})).otherwise("outcome")
        frame = frame.with_columns(outcome=turned)
    elif "outcome" in table and not is_yes_or_no:
        _check_two_sided(table, pick, outcome)
        won = pl.when(outcome == side).then(pl.lit("yes")).otherwise(pl.lit("no"))
        frame = frame.with_columns(outcome=pl.when(outcome.is_in(UNDECIDED)).then("outcome").otherwise(won))
    # A forecast for no side cannot be read, and is reported like any other bad cell.
    unpicked = (
        pl.when(has_pick | is_blank("forecast")).then("forecast").otherwise(pl.format("{} (no pick)", "forecast"))
    )
    frame = frame.with_columns(forecast=unpicked, **({} if is_yes_or_no else {SIDE: pl.col("pick")}))
    note = f"Each forecast was read as the chance of the side in '{table.header_of('pick')}'."
    return table.with_frame(frame).with_notes(note)


def _check_two_sided(table: Table, pick: pl.Expr, outcome: pl.Expr) -> None:
    """Refuse a third side, such as a draw: the chance of one then says nothing of another's."""
    stated = table.frame.filter(~is_blank("pick"), ~is_blank("forecast"))
    picks = pick.n_unique().over("question")
    is_third = ~(pick == outcome).any().over("question") & ~outcome.is_in(UNDECIDED)
    for row in stated.filter((picks > 2) | ((picks == 2) & is_third))[ROW].head(1):
        raise InputError(
            f"{table.place(row)}: this question has more than two sides, so forecasts for different ones cannot be "
            "compared. Give each forecaster a probability for every option."
        )
