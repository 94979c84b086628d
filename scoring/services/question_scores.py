"""Keeps each board's per-question results up to date, scoring only the questions that changed."""

from collections.abc import Iterator

import numpy as np

from markets.services.bulk import read_log
from scoring.conversion import core_forecasts
from scoring.core.batch import Batch
from scoring.core.frames import with_openings
from scoring.core.results import LAYOUT_VERSION, Packed, Results
from scoring.models import Board, QuestionScore
from scoring.services.snapshot import QuestionState, Snapshot

TABLES = ("head", "cells", "ranges", "crowd_statements")
# Bounds memory, and keeps the arrays small enough for the processor's cache.
FORECASTS_PER_BATCH = 60_000
MOST_QUESTIONS_PER_BATCH = 2000


class Superseded(Exception):
    """Another worker has stored results for a different revision."""


def refresh_scores(snapshot: Snapshot) -> None:
    stored = QuestionScore.objects.filter(board__in=snapshot.boards)
    current = set(stored.values_list("board_id", "question_id", "stamp"))

    def boards_behind(question: QuestionState) -> list[Board]:
        return [board for board in snapshot.boards if (board.pk, question.id, _stamp(board, question)) not in current]

    for questions, batch in _batches([question for question in snapshot.questions if boards_behind(question)]):
        behind = {board for question in questions for board in boards_behind(question)}
        rows = [
            QuestionScore(
                board=board,
                question_id=question.id,
                stamp=_stamp(board, question),
                **dict(zip(TABLES, packed, strict=True)),
            )
            for board in behind
            for question, packed in zip(questions, batch.score(board.rules, snapshot.roster(board)).pack(), strict=True)
        ]
        QuestionScore.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["board", "question"], update_fields=["stamp", *TABLES]
        )


def stored_results(snapshot: Snapshot, board: Board) -> Results:
    rows = QuestionScore.objects.filter(board=board).values_list("question_id", "stamp", *TABLES)
    packed: dict[tuple, Packed] = {row[:2]: row[2:] for row in rows}
    try:
        return Results.unpack([packed[question.id, _stamp(board, question)] for question in snapshot.questions])
    except KeyError:
        raise Superseded from None


def _stamp(board: Board, question: QuestionState) -> str:
    return f"{LAYOUT_VERSION}.{board.revision}.{question.revision}"


def _batches(questions: list[QuestionState]) -> Iterator[tuple[list[QuestionState], Batch]]:
    """Each batch is sized by how many forecasts the questions of the one before had."""
    done, size = 0, 8
    while done < len(questions):
        chunk = questions[done : done + size]
        log = read_log([question.id for question in chunk if question.core.status == "resolved"])
        forecasts = core_forecasts(log, [question.id for question in chunk])
        yield chunk, Batch(with_openings([question.core for question in chunk], forecasts), forecasts)
        done += len(chunk)
        size = int(np.clip(size * FORECASTS_PER_BATCH // (len(log) + 1), 1, min(4 * size, MOST_QUESTIONS_PER_BATCH)))
