"""Assembles tables whose columns have their roles into a checked dataset.

It matches names across rows and files, settles how numbers and dates are written, reads the
questions and then the forecasts, and sums up what it read.
"""

import ast
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from markets.domain.history import last_moment_in_time
from markets.domain.log import NO_TIME
from markets.domain.terms import TEXT_LIMITS, TIME_TERMS
from markets.domain.times import to_microseconds
from markets.domain.types import BINARY, type_of
from markets.files.assembling.forecasts import blank_cells, read_forecasts
from markets.files.assembling.parts import gather_parts, label_options, list_parts, ranges_to_quantiles
from markets.files.assembling.questions import EARLY_OUTCOME_CHOICES, QuestionReader, ordered_keys
from markets.files.cells.dates import DATE_LIKE, Dates
from markets.files.cells.numbers import Numbers
from markets.files.cells.outcomes import UNLISTED, comparable_outcome, suggested_meanings
from markets.files.cells.spelling import comparable, folded
from markets.files.dataset import Dataset, QuestionRow
from markets.files.decoding.grids import cell_text
from markets.files.errors import Choice, InputError, Setting, are_few, column_settings
from markets.files.mapping import EVIDENCE, FORECAST_COLUMNS, IGNORE, QUESTION_COLUMNS
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import ROW, Table, is_blank

ABOUT_QUESTIONS = (*QUESTION_COLUMNS, EVIDENCE)
DISPENSABLE = {*ABOUT_QUESTIONS, "forecaster", "submitted_at", "rationale"} - {"outcome", "edges", "quantiles"}

LIST_COLUMNS = ("forecast", "baseline", "options", "edges", "quantiles", "tags")
LONGEST_LIST = 50_000

NUMBER_COLUMNS = ("forecast", "lower", "upper", "quantile", "baseline", "weight", "scale")
DATE_COLUMNS = ("submitted_at", *TIME_TERMS, "known_at")
# These hold numbers, dates or words, depending on the question.
MIXED_COLUMNS = ("edges", "outcome")
# Any large odd number will do.
MIXING_FACTOR = 0x1E3779B97F4A7C15
NEVER = np.iinfo(np.int64).max


def assemble(
    forecasts: Table,
    questions: Table | None,
    options: ReadOptions,
    known: Mapping[str, QuestionRow],
    exact: bool = False,
) -> Dataset:
    """Read and check tables whose columns are named by role, and return their dataset.

    `exact` is for files that this program wrote, whose names are taken as they are.
    """
    problems = Problems(options.skip_bad_rows and not exact)
    if not exact:
        keys = list(known)
        if questions:
            questions = _unwrap_lists(questions)
            questions = _unify_spellings(_shorten_keys(questions), "question", [*known, *questions.frame["question"]])
            keys.extend(questions.frame["question"])
        forecasts = _unify_spellings(_shorten_keys(_unwrap_lists(forecasts)), "question", keys)
        forecasts = _unify_spellings(_blank_null_names(forecasts), "forecaster")
    if questions and questions.parts:
        # One file may ask a question, and another resolve it.
        questions = _extract_questions(questions, [name for name in ABOUT_QUESTIONS if name in questions], problems)
    tables = [forecasts, questions] if questions else [forecasts]
    ordered = ordered_keys(tables, known)
    numbers = _number_reader(tables, options)
    dates = _date_reader(tables, ordered.with_dates, options)
    if questions is None and known and not any(name in forecasts for name in QUESTION_COLUMNS):
        # Forecasts alone describe no question, so an unknown one is a typing mistake.
        questions = forecasts.with_frame(forecasts.frame.select(ROW, "question").clear())
    if "lower" in forecasts:
        forecasts = ranges_to_quantiles(forecasts, numbers, options.level, problems)
    if "option" in forecasts or "quantile" in forecasts:
        forecasts = list_parts(forecasts, known, ordered, numbers, problems)

    questions = _question_table(forecasts, questions, problems)
    reader = QuestionReader(numbers, dates, known)
    rows = reader.read(questions, options, problems)
    asked = forecasts.frame["question"].unique().to_list()
    rows |= {key: known[key] for key in sorted(asked) if key in known and key not in rows}
    if options.side == "no":
        _check_side_is_plain(questions, [row for key in asked if (row := rows.get(key))])
    stated = forecasts.padded(*FORECAST_COLUMNS)
    stated = stated.with_frame(stated.frame.filter(~is_blank("forecast")))
    blanks = len(forecasts.frame) - len(stated.frame)
    if "part" in stated:
        terms_by_key = {key: row.terms for key, row in rows.items() if row}
        stated = label_options(stated, terms_by_key, numbers, dates)
        stated = gather_parts(stated, terms_by_key, problems)
    dataset = read_forecasts(stated, rows, numbers, dates, options, problems)
    has_outcomes = any(row.outcome for row in dataset.questions)
    remedies = _remedies(problems, [forecasts, questions], reader)
    if reader.early and options.early_outcomes:
        done = "taken as known now" if options.early_outcomes == "known" else "left out"
        dataset.notes.append(f"{len(reader.early):,} outcome(s) came before their deadlines, and were {done}.")
    elif reader.early and not exact:
        remedies += EARLY_OUTCOME_CHOICES
    is_any_left = bool(dataset.questions) and (options.is_import or (has_outcomes and len(dataset.log) > 0))
    bad_questions = len(rows) - len(dataset.questions)
    are_slips = are_few(len(problems), max(len(stated.frame), len(rows))) and are_few(bad_questions, len(rows))
    dataset.notes.extend(problems.refuse_or_report(is_any_left, remedies, are_slips))
    dataset.mapping.update(
        {name: each for name, each in [("decimal", numbers.decimal), ("dates", dates.order)] if each}
    )
    if numbers.decimal == "comma":
        dataset.notes.append("Commas were read as decimal marks.")
    if dates.order:
        dataset.notes.append(f"Dates were read {dates.order}.")
    dataset.notes.extend(summary_notes(dataset, blanks))
    return replace(dataset, blanks=blank_cells(forecasts, dates, options)) if known else dataset


def _remedies(problems: Problems, tables: list[Table], reader: QuestionReader) -> list[Choice]:
    """Suggest what the outcomes mean, or leaving out a column that a board can do without, if it has every fault."""
    for table in tables if len(problems) else ():
        for role, header in table.headers.items():
            if role == "outcome" and problems.is_about_only(header):
                return suggested_meanings(reader.unknown_outcomes)
            if (
                role == "question"
                and table is tables[0]
                and tables[1].name != table.name
                and problems.is_about_only(header)
            ):
                return [
                    Choice(
                        "If the questions that are not listed are still open", [Setting("outcome", f"{UNLISTED}=open")]
                    )
                ]
            if role in DISPENSABLE and problems.is_about_only(header):
                return [Choice(f"To go on without '{header}'", column_settings(IGNORE, header), penalty=1)]
    return suggested_meanings(reader.unknown_outcomes) if problems.is_about_only("outcome") else []


def _check_side_is_plain(questions: Table, asked: list[QuestionRow]) -> None:
    """Refuse --side no where it has no meaning, or could as well apply to the file's baselines."""
    if any(type_of(row.terms) is not BINARY for row in asked):
        raise InputError(f"--side: this is for yes-or-no questions, and {questions.name} has others.")
    if "baseline" in questions and any(row.terms.baseline not in ((), (0.5,)) for row in asked):
        header = questions.header_of("baseline")
        raise InputError(
            f"{questions.name}: the forecasts are the chance of no, so '{header}' could be for either side. "
            "Write both as the chance of yes.",
            choices=[Choice("To go on without the baselines", column_settings(IGNORE, header))],
        )


def _question_table(forecasts: Table, questions: Table | None, problems: Problems) -> Table:
    """Return one row per question, from the file of questions or else from the forecasts.

    The file of questions, if there is one, gains the columns that only the forecasts have.
    """
    extra = [name for name in ABOUT_QUESTIONS if name in forecasts and not (questions and name in questions)]
    if questions and "outcome" in questions and "outcome" in forecasts:
        _check_outcomes_agree(forecasts, questions, problems)
    if questions and not extra:
        return questions
    within = _extract_questions(forecasts, extra, problems)
    if questions is None:
        return within
    joined = questions.frame.join(within.frame.select("question", *extra), "question", "left", maintain_order="left")
    return questions.with_frame(joined.fill_null(""))


def _check_outcomes_agree(forecasts: Table, questions: Table, problems: Problems) -> None:
    word = comparable_outcome(pl.col("outcome")).alias("word")
    stated = forecasts.frame.filter(~is_blank("outcome")).select(ROW, "question", "outcome", word)
    both = stated.join(questions.frame.select("question", "outcome", word), on="question")
    differing = both.filter(pl.col("word") != pl.col("word_right")).select(ROW, "question", "outcome", "outcome_right")
    for row, key, text, other in differing.iter_rows():
        problems.add(forecasts, row, "outcome", f"'{text}' contradicts '{other}' in {questions.name}.")
        problems.bad_questions.add(key)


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
    """Return a list's items joined by bars, or any other text as it is. A list of nothing is a blank."""
    if re.fullmatch(r"\[((None|null|nan|NaN),? ?)*\]", text[:LONGEST_LIST]):
        return ""
    try:
        items = ast.literal_eval(text) if text.startswith("['") and len(text) < LONGEST_LIST else json.loads(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
    return cell_text(items) if isinstance(items, list) else text


def _unify_spellings(table: Table, column: str, established: Iterable[str] = ()) -> Table:
    """Give one spelling to names that differ only in case, spacing or a final full stop.

    They take the established spelling, or else their first.
    """
    exact = set(established)
    spellings = {folded(name).removesuffix("."): name for name in sorted(exact)}
    changes = {
        name: spelling
        for name in table.frame[column].unique(maintain_order=True)
        if name not in exact and (spelling := spellings.setdefault(folded(name).removesuffix("."), name)) != name
    }
    return table.with_frame(table.frame.with_columns(pl.col(column).replace(changes))) if changes else table


def _blank_null_names(table: Table) -> Table:
    """Blank the forecasters that are a program's word for null. Na and Nan are people."""
    nulls = ("NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "undefined")
    name = pl.when(pl.col("forecaster").is_in(nulls)).then(pl.lit("")).otherwise("forecaster")
    return table.with_frame(table.frame.with_columns(forecaster=name))


def _shorten_keys(table: Table) -> Table:
    """Move a wording that is too long for a key into the title, and end the key with a hash."""
    limit = TEXT_LIMITS["key"]
    is_long = pl.col("question").str.len_chars() > limit
    long = table.frame.filter(is_long)["question"].unique()
    if not len(long):
        return table
    keys = {text: f"{text[: limit - 10]}… {hashlib.sha256(text.encode()).hexdigest()[:8]}" for text in long}
    title = pl.when(is_long & (pl.col("title") == "")).then("question").otherwise("title")
    return table.with_frame(table.padded("title").frame.with_columns(pl.col("question").replace(keys), title=title))


def _extract_questions(table: Table, columns: list[str], problems: Problems) -> Table:
    """Return one row per question, from columns that its rows may repeat but not contradict."""
    frame = table.frame.filter(pl.col("question") != "")
    questions = frame.select(ROW, "question").unique("question", keep="first", maintain_order=True)
    for column in columns:
        stated = frame.select(ROW, "question", column).unique(["question", column], keep="first", maintain_order=True)
        # An option may be called "None", so a blank word is kept as a last resort.
        stated = stated.filter(pl.col(column) != "").sort(is_blank(column), maintain_order=True)
        first = stated.unique("question", keep="first", maintain_order=True)
        spelled = comparable_outcome if column == "outcome" else comparable
        is_different = spelled(pl.col(column)) != spelled(pl.col(f"{column}_right"))
        differing = stated.join(first, on="question").filter(~is_blank(column), is_different)
        for row, key, text, earlier_row, earlier in differing.iter_rows():
            place = table.place(earlier_row).removeprefix(f"{table.name}, ")
            problems.add(table, row, column, f"'{text}' contradicts '{earlier}' in {place}, about the same question.")
            problems.bad_questions.add(key)
        questions = questions.join(first.drop(ROW), on="question", how="left", maintain_order="left")
    return table.with_frame(questions.fill_null(""))


def _number_reader(tables: list[Table], options: ReadOptions) -> Numbers:
    """Make a reader of numbers from the cells that show the input's decimal mark."""
    mixed = _list_items(_column_cells(tables, MIXED_COLUMNS))
    # Neither 15.02.2027 nor "over 1,000" shows a decimal mark.
    is_number = ~mixed.str.contains(DATE_LIKE) & ~mixed.str.contains(r"\p{L}")
    cells = pl.concat([_column_cells(tables, NUMBER_COLUMNS), mixed.filter(is_number)])
    return Numbers(cells, options, dots_may_group=any(table.file_format.dots_may_group for table in tables))


def _date_reader(tables: list[Table], date_questions: set[str], options: ReadOptions) -> Dates:
    """Make a reader of dates from the cells that show whether days or months come first."""
    cells = [_column_cells(tables, DATE_COLUMNS)]
    if date_questions:
        is_asked_when = pl.col("question").is_in(list(date_questions))
        asking_when = [table.with_frame(table.frame.filter(is_asked_when)) for table in tables if "question" in table]
        cells.append(_list_items(_column_cells(asking_when, MIXED_COLUMNS)))
    return Dates(pl.concat(cells), options)


def _column_cells(tables: list[Table], columns: tuple[str, ...]) -> pl.Series:
    found = [table.frame[column] for table in tables for column in columns if column in table]
    return pl.concat([pl.Series([""]), *found])


def _list_items(lists: pl.Series) -> pl.Series:
    return lists.unique().str.split("|").explode(empty_as_null=True).str.strip_chars()


def summary_notes(dataset: Dataset, blanks: int) -> list[str]:
    """Return notes that count the forecasts, and those that are late, repeated or blank."""
    log, questions = dataset.log, dataset.questions
    last_moments = [last_moment_in_time(row.terms.closes_at, row.known_at) for row in questions]
    limits = np.array([to_microseconds(moment) if moment else NEVER for moment in last_moments], dtype=np.int64)
    late = int((log.time > limits[log.question]).sum())
    duplicated = _count_duplicates(log.question * len(dataset.forecasters) + log.forecaster, log.time)
    unresolved = sum(not row.outcome for row in questions)
    notes = [
        f"{len(log):,} forecast(s) by {len(dataset.forecasters):,} forecaster(s) on {len(questions):,} question(s): "
        f"{late:,} too late, {duplicated:,} duplicated, {blanks:,} blank; {unresolved:,} question(s) unresolved."
    ]
    if duplicated:
        untimed = " or no time" if (log.time == NO_TIME).any() else ""
        notes.append(
            f"Where a forecaster has two rows for one question with the same time{untimed}, the later row stands."
        )
    notes += _replaced_notes(dataset, log.time <= limits[log.question])
    if unanswered := sum(
        bool(questions[place].outcome)
        for place in np.flatnonzero(np.bincount(log.question, minlength=len(questions)) == 0)
    ):
        notes += [f"{unanswered:,} question(s) with an outcome have no forecast here."] if len(log) else []
    if without_deadline := sum(row.terms.closes_at is None for row in questions):
        notes.append(
            f"{without_deadline:,} question(s) have no closes_at, and so no horizon: each forecaster's last counted "
            "forecast stands throughout, at full weight."
        )
    return notes


def _count_duplicates(slots: np.ndarray, times: np.ndarray) -> int:
    """Count the rows that repeat a slot and a time. Sorting one mix of the two rules that out quickly in most files."""
    mixed = np.sort(slots * MIXING_FACTOR + times)
    return len(slots) - pl.DataFrame([slots, times]).n_unique() if (mixed[1:] == mixed[:-1]).any() else 0


def _replaced_notes(dataset: Dataset, is_in_time: np.ndarray) -> list[str]:
    """Return a note on forecasts that a later one replaced, on questions with no deadline.

    Only the last is scored there.
    """
    lacks_deadline = np.array([row.terms.closes_at is None for row in dataset.questions], dtype=bool)
    log = dataset.log.take(is_in_time & lacks_deadline[dataset.log.question])
    slots = pl.DataFrame({"question": log.question, "forecaster": log.forecaster, "time": log.time})
    replaced = slots.n_unique() - slots.n_unique(["question", "forecaster"]) if len(slots) else 0
    if not replaced:
        return []
    return [f"{replaced:,} forecast(s) were replaced by a later one on the same question, and are not scored."]
