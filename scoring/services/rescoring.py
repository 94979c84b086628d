"""Brings a tournament's boards up to its revision. Safe to run twice, at once or out of order."""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from markets.models import Tournament
from markets.services.webhooks import announce
from scoring.core.figures import Json
from scoring.core.rules import CHOICES
from scoring.core.standings import build_standings
from scoring.models import Board, BoardVersion
from scoring.services.question_scores import Superseded, refresh_scores, stored_results
from scoring.services.snapshot import Snapshot, take_snapshot

logger = logging.getLogger(__name__)

RETRY_AFTER_FAILURE = timedelta(seconds=30)
ADVISORY_LOCK_CLASS = 0x4252


def boards_behind() -> QuerySet[Board]:
    return Board.objects.filter(scored_revision__lt=F("tournament__revision"))


def tournaments_behind() -> list[int]:
    due = boards_behind().exclude(failed_at__gt=timezone.now() - RETRY_AFTER_FAILURE)
    return list(due.order_by("tournament_id").values_list("tournament_id", flat=True).distinct())


def rescore(tournament_id: int) -> None:
    behind = boards_behind().filter(tournament=tournament_id)
    with _sole_worker(tournament_id) as is_sole:
        # Changes that arrive meanwhile are taken together, in one further round.
        while is_sole and behind.exists():
            try:
                snapshot = take_snapshot(tournament_id)
                refresh_scores(snapshot)
                for board in snapshot.boards:
                    _publish(snapshot, board)
            except (Superseded, Tournament.DoesNotExist):
                return
            except Exception as error:
                logger.exception("Rescoring tournament %s failed", tournament_id)
                behind.update(error=f"{type(error).__name__}: {error}"[:2000], failed_at=timezone.now())
                return


@contextmanager
def _sole_worker(tournament_id: int) -> Iterator[bool]:
    """Saves duplicate work; correctness does not rest on it. SQLite is served by a single worker."""
    if connection.vendor != "postgresql":
        yield True
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s, %s)", [ADVISORY_LOCK_CLASS, tournament_id])
        [acquired] = cursor.fetchone()
        try:
            yield acquired
        finally:
            if acquired:
                cursor.execute("SELECT pg_advisory_unlock(%s, %s)", [ADVISORY_LOCK_CLASS, tournament_id])


def _publish(snapshot: Snapshot, board: Board) -> None:
    results = stored_results(snapshot, board)
    questions = [question.core for question in snapshot.questions]
    standings = build_standings(questions, results, board.rules, snapshot.roster(board), CHOICES["bins"])
    left_out = {item["question"] for item in standings["questions"]["excluded"]}
    scored = [
        (question, opens_at)
        for question, opens_at in zip(snapshot.questions, results.heads["opens_at"].tolist(), strict=True)
        if question.core.key not in left_out
    ]
    standings["imported"] = any(question.has_imported_forecasts for question, _ in scored)
    version = BoardVersion(
        board=board,
        standings=json.dumps(standings, allow_nan=False, separators=(",", ":")),
        scored_questions=json.dumps([[question.id, question.resolution_id, opens_at] for question, opens_at in scored]),
        last_forecast_id=snapshot.last_forecast_id,
        earlier_ranks=_earlier_ranks(board.published, standings),
    )
    stamps = ",".join(str(question.revision) for question, _ in scored)
    version.digest = hashlib.sha256(f"{version.standings}{version.scored_questions}{stamps}".encode()).hexdigest()
    _swap_in(version, snapshot.revision)


def _earlier_ranks(previous: BoardVersion | None, standings: Json) -> str:
    """A version that only lists a new question does not wipe out the movement shown by the one before."""
    entries = json.loads(previous.standings)["entries"] if previous else []
    if previous is None or not entries:
        return "null"
    if entries == standings["entries"]:
        return previous.earlier_ranks
    return json.dumps({entry["entrant"]: entry["rank"] for entry in entries})


@transaction.atomic
def _swap_in(version: BoardVersion, revision: int) -> None:
    older = Board.objects.filter(pk=version.board_id, scored_revision__lt=revision)
    board = older.select_for_update(no_key=True).order_by().first()
    if board is None:
        return
    latest = board.versions.only("number", "digest", "board_id").first()
    if latest is None or latest.digest != version.digest:
        version.number = latest.number + 1 if latest else 1
        version.save()
        board.published = version
        announce(board.tournament_id, "board.published", [{"board": board.slug, "version": version.number}])
    board.scored_revision, board.error, board.failed_at = revision, "", None
    board.save(update_fields=["published", "scored_revision", "error", "failed_at"])
