"""Counts what a reader of the board would want to know about its input."""

import numpy as np
import polars as pl

from markets.domain.history import last_moment_in_time
from markets.domain.log import NO_TIME
from markets.domain.moments import to_microseconds
from markets.files.dataset import Dataset
from markets.files.errors import Choice, column_settings
from markets.files.table import Table

NEVER = np.iinfo(np.int64).max


def summary_notes(dataset: Dataset, blanks: int, table: Table) -> list[str]:
    """Return notes that count the forecasts, and those that are late, repeated or blank."""
    log, questions = dataset.log, dataset.questions
    last_moments = [last_moment_in_time(row.terms.closes_at, row.known_at) for row in questions]
    limits = np.array([to_microseconds(moment) if moment else NEVER for moment in last_moments], dtype=np.int64)
    late = int((log.time > limits[log.question]).sum())
    duplicated = len(log) - pl.DataFrame([log.question, log.forecaster, log.time]).n_unique() if len(log) else 0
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
    notes += _replaced_notes(dataset, table, log.time <= limits[log.question])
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


def _replaced_notes(dataset: Dataset, table: Table, is_in_time: np.ndarray) -> list[str]:
    """Return a note on forecasts that a later one replaced, on questions with no deadline.

    Only the last is scored there. That is right for updates, but not for a claim that is made
    daily.
    """
    lacks_deadline = np.array([row.terms.closes_at is None for row in dataset.questions], dtype=bool)
    log = dataset.log.take(is_in_time & lacks_deadline[dataset.log.question])
    slots = pl.DataFrame({"question": log.question, "forecaster": log.forecaster, "time": log.time})
    replaced = slots.n_unique() - slots.n_unique(["question", "forecaster"]) if len(slots) else 0
    if not replaced:
        return []
    note = f"{replaced:,} forecast(s) were replaced by a later one on the same question, and are not scored."
    if "outcome" not in table or "submitted_at" not in table.headers or "question" not in table.joined:
        return [note]
    by_date = column_settings("question", *table.headers_of("question"), *table.headers_of("submitted_at"))
    return [f"{note} {Choice('If each date is a question of its own', by_date)}"]
