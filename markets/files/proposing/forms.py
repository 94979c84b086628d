"""Proposes a column for each question, in a table with a row for each person."""

import re

import numpy as np
import polars as pl

from markets.files.applying import is_outcome_row
from markets.files.cells.spelling import folded
from markets.files.errors import Choice, Setting, column_settings
from markets.files.headers import PERCENT
from markets.files.mapping import IN_QUESTIONS, QUESTION_PREFIX, ROW_NUMBER
from markets.files.proposing.column import MOSTLY, SAMPLE, Column
from markets.files.proposing.draft import Draft, Guesses, assign, certain

NUMBERED = re.compile(r"\W*+(?:[^\W\d]{1,8})?[\W_]*+([0-9]+)(?![0-9])[\W_]*(.*)", re.DOTALL)
MOST_CHOICES = 3


def guess_form(draft: Draft) -> Guesses | None:
    own, is_told = draft.free_beside_forecasts, bool(draft.told.prefixed(QUESTION_PREFIX))
    has_other_shape = draft.told.forecast_columns or draft.key or any(each.name == "question" for each in own)
    if has_other_shape and not is_told:
        return None
    matched = _match_listed(draft)
    if not is_told and len(matched) < 4 and any(each.role in ("question", "forecast", "outcome") for each in own):
        return None
    people = draft.of("forecaster") or [each for each in own if each.role == "forecaster" and each.is_label]
    names = people or [each for each in own if each.is_label and not each.is_dates and not each.may_be_forecasts]
    row = None if draft.tables.questions else _find_outcome_row(draft, names)
    is_form = is_told or bool(matched) or row is not None
    new = [] if draft.tables.questions else draft.with_settings(matched).free_beside_forecasts
    new = [each for each in new if each.may_be_forecasts and each not in people]
    # Beside a row of outcomes, a column with none there may be somebody's age.
    new = [each for each in new if row is None or each.cells[row] or each.looks_like_chances]
    with_outcomes = [each for each in names if row is not None and each.cells[row]]
    if not is_form and not (people and len(new) > 1 and draft.may_be_partial):
        return None
    settings = [*matched, *(setting for each in new for setting in _assign_question(each.header, [each]))]
    if row is not None and with_outcomes and not is_outcome_row(with_outcomes[0].cells, draft.mapping.options)[row]:
        name = with_outcomes[0].cells[row]
        is_so = Choice(f"If '{name}' gives the outcomes", [Setting("outcome", f"{name}=outcome")])
        return Guesses([is_so], f"the row '{name}' says only yes or no.")
    if draft.mapping["forecaster"] or not (settings or is_told):
        return certain(settings)
    distinct = [each for each in names if each.cells.n_unique() > MOSTLY * len(each.cells)]
    names = sorted(with_outcomes[:1] or people or distinct, key=lambda each: (-each.firmness, each.is_numeric))
    if people or len(names) == 1:
        return certain([*assign("forecaster", names[:1]), *settings])
    choices = [Choice(f"If '{each.header}' names them", assign("forecaster", [each])) for each in names[:MOST_CHOICES]]
    by_row = Choice("If each row is a forecaster with no name", column_settings("forecaster", ROW_NUMBER))
    return Guesses([*choices, by_row], "each row is a person's, and no header says who.", unasked=settings)


def _find_outcome_row(draft: Draft, names: list[Column]) -> int | None:
    """Return the position of the one row that is named as the outcomes, or that says only yes or no among forecasts."""
    found = [is_outcome_row(each.cells, draft.mapping.options) for each in names]
    columns = [each for each in draft.free_beside_forecasts if each.may_be_forecasts and not each.is_yes_or_no]
    if (
        len(columns) > 2
        and names
        and len(names[0].cells) <= SAMPLE
        and not any(each.is_yes_or_no for each in draft.free)
    ):
        decided = np.isfinite([each.happened for each in columns]).sum(axis=0)
        stated = np.sum([each.texts != "" for each in columns], axis=0)
        found.append(pl.Series((decided == stated) & (2 * decided > len(columns))))
    return next((each.arg_true()[0] for each in found if each.sum() == 1), None)


def _assign_question(key: str, columns: list[Column]) -> list[Setting]:
    return assign(QUESTION_PREFIX + key.replace("=", r"\="), columns)


def _match_listed(draft: Draft) -> list[Setting]:
    """Match headers to listed questions, by key, title or number, or to a file that is one row of outcomes."""
    own = [each for each in draft.free_beside_forecasts if each.may_be_forecasts or not (each.role or each.is_label)]
    theirs = [each for each in draft.columns if each.is_in_questions]
    twins = [[each, twin] for each in own for twin in draft.at([IN_QUESTIONS + each.header]) if len(twin.cells) == 1]
    if twins:
        return [setting for pair in twins for setting in _assign_question(pair[0].header, pair)]
    texts = [each for each in theirs if each.is_label and each.role != "outcome" and not each.is_dates]
    keys = [each for each in draft.of("question") if each.is_in_questions] or sorted(texts, key=_unlike_a_key)[:1]
    pairs = [(key, name) for key, row in draft.known.items() for name in (row.terms.title, key)]
    for column in [*(each for each in texts if not each.is_numeric), *keys] if keys else ():
        pairs += zip(keys[0].cells, column.cells, strict=True)
    by_name = {folded(name): key for key, name in pairs if name}
    by_number = {int(found[1]): key for key, name in pairs if (found := NUMBERED.fullmatch(name[:99])) and not found[2]}
    by_number |= {int(found[1]): key for key, name in pairs if not by_number and (found := NUMBERED.match(name[:99]))}
    settings = []
    for column in own:
        key = by_name.get(folded(column.header)) or by_name.get(folded(PERCENT.sub("", column.header)))
        numbered = NUMBERED.fullmatch(column.header[:500])
        if numbered and not key and not column.says("probability", "forecast", "feature", "score"):
            key = by_name.get(folded(numbered[2])) or by_number.get(int(numbered[1]))
        settings += _assign_question(key, [column]) if key else []
    has_key_beside = any(
        len(each.filled) and each.filled.is_in(keys[0].cells.implode()).all()
        for each in draft.free_beside_forecasts
        if keys and not each.is_numeric
    )
    return [*settings, *assign("question", keys)] if settings and not has_key_beside else []


def _unlike_a_key(column: Column) -> tuple[bool, bool, bool]:
    return not column.cells.is_unique().all(), column.role != "question", not column.says("question")
