"""A bundle's forecasts.csv."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from markets.domain.errors import Conflict
from markets.domain.log import Log
from markets.domain.numbers import number_text
from markets.files.cells.formulas import neutralise
from markets.models import Forecast, Question
from markets.services.lanes import giving_way
from markets.services.log_batches import BatchReader
from scoring.core.inputs import Bools

ROUND_FIELDS = (
    *("number", "is_hand_picked", "scheduled_at", "pooled_at", "opens_at", "closes_at"),
    *("addresses", "left_out", "pool"),
)
ROWS_PER_STEP = 500
BEHIND = "The boards are being rescored. Try again in a moment."


def write_forecasts(path: Path, questions: list[Question], names: dict[int, str]) -> set[int]:
    """Returns whose they are, since who else has joined is sealed too."""
    keys = {question.pk: neutralise(question.key) for question in questions}
    safe_names = {pk: neutralise(name) for pk, name in names.items()}
    authors: set[int] = set()
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["forecaster", "question", "submitted_at", "forecast", "imported"])
        for log, is_imported in giving_way(_in_steps(sorted(keys))):
            authors.update(log.forecaster.tolist())
            if not authors <= names.keys():
                raise Conflict(None, BEHIND, "stale")
            times = log.time.astype("datetime64[us]").astype(str).tolist()
            columns = (
                [safe_names[pk] for pk in log.forecaster.tolist()],
                [keys[pk] for pk in log.question.tolist()],
                ["" if time == "NaT" else f"{time}Z" for time in times],
                [neutralise("|".join(map(number_text, log.values_of(row))) or "withdrawn") for row in range(len(log))],
                np.where(is_imported, "yes", "no").tolist(),
            )
            writer.writerows(zip(*columns, strict=True))
    return authors


def _in_steps(question_ids: list[int]) -> Iterator[tuple[Log, Bools]]:
    """Their forecasts, by question, with whether each was imported."""
    for place, log in BatchReader().batches(question_ids):
        asked = question_ids[place]
        log = replace(log, question=np.array(asked)[log.question]).take(np.argsort(log.question, kind="stable"))
        imported = Forecast.objects.filter(question__in=asked, is_imported=True).values_list("pk", flat=True)
        is_imported = np.isin(log.id, list(imported))
        for start in range(0, len(log), ROWS_PER_STEP):
            rows = np.arange(start, min(start + ROWS_PER_STEP, len(log)))
            yield log.take(rows), is_imported[rows]
