"""Tables whose columns have their roles, into a checked dataset."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from markets.files.assembling.blanks import blank_cells
from markets.files.assembling.conventions import _date_reader, _number_reader
from markets.files.assembling.forecasts import read_forecasts
from markets.files.assembling.keys import _blank_null_names, _extract_questions, _shorten_keys, _unify_spellings
from markets.files.assembling.ordered_keys import ordered_keys
from markets.files.assembling.parts import gather_parts, label_options, list_parts, ranges_to_quantiles
from markets.files.assembling.questions import EARLY_OUTCOME_CHOICES, QuestionReader
from markets.files.assembling.tally import summary_notes
from markets.files.cells.lists import _unwrap_lists
from markets.files.cells.outcomes import comparable_outcome
from markets.files.columns.headers import EVIDENCE, FORECAST_COLUMNS
from markets.files.dataset import QUESTION_COLUMNS, Dataset, QuestionRow
from markets.files.options import ReadOptions
from markets.files.outcome_meanings import suggested_meanings
from markets.files.problems import Problems
from markets.files.table import ROW, Table, is_blank

ABOUT_QUESTIONS = (*QUESTION_COLUMNS, EVIDENCE)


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
    stated = forecasts.padded(*FORECAST_COLUMNS)
    stated = stated.with_frame(stated.frame.filter(~is_blank("forecast")))
    blanks = len(forecasts.frame) - len(stated.frame)
    if "part" in stated:
        terms_by_key = {key: row.terms for key, row in rows.items() if row}
        stated = label_options(stated, terms_by_key, numbers, dates)
        stated = gather_parts(stated, terms_by_key, problems)
    dataset = read_forecasts(stated, rows, numbers, dates, options, problems)
    has_outcomes = any(row.outcome for row in dataset.questions)
    remedies = (
        suggested_meanings(reader.unknown_outcomes, has_outcomes)
        if problems.is_about_only(questions.header_of("outcome"))
        else []
    )
    if reader.early and options.early_outcomes:
        done = "taken as known now" if options.early_outcomes == "known" else "left out"
        dataset.notes.append(f"{len(reader.early):,} outcome(s) came before their deadlines, and were {done}.")
    elif reader.early and not exact:
        remedies += EARLY_OUTCOME_CHOICES
    is_any_left = bool(dataset.questions) and (options.is_import or (has_outcomes and len(dataset.log) > 0))
    dataset.notes.extend(problems.refuse_or_report(is_any_left, remedies))
    if numbers.decimal == "comma":
        dataset.notes.append("Commas were read as decimal marks.")
    if dates.order:
        dataset.notes.append(f"Dates were read {dates.order}.")
    dataset.notes.extend(summary_notes(dataset, blanks, forecasts))
    return replace(dataset, blanks=blank_cells(forecasts, dates, options)) if known else dataset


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
