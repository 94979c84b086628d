"""The store of results that a worker prepares on demand. It is in the database, so every process and host shares it.

A result's key names all that it depends on, so nothing needs invalidating, and deleting one only costs time.
"""

import hashlib
import logging
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from celery import Task
from django.conf import settings
from django.db.models import Count, Q, Sum
from django.db.models.functions import Length
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.request import Request

from markets.domain.errors import Busy
from markets.models import Forecast, Tournament
from markets.storage.bulk import fetch_binary
from markets.web.admission import Limit, admit, release_connection
from scoring.models import PreparedPiece, PreparedResult

logger = logging.getLogger(__name__)

NOT_READY = "This is still being worked out. Try again in a moment."
# Up to all of these, a tournament's results are quicker to work out than to queue for.
FEW_QUESTIONS, FEW_PARTICIPANTS, FEW_FORECASTS, FEW_VALUES = 300, 300, 5000, 50_000
# Each piece is a transaction of its own, so that a large result never holds SQLite's write lock for long.
PIECE_BYTES = 2**20
MOST_BYTES = 256 * 2**20
# A new result is never deleted, so that those who are waiting for it can collect it.
SHORTEST_LIFE, LONGEST_LIFE = timedelta(minutes=1), timedelta(hours=1)
SHORTEST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.01, 0.5
# Work that has not started within a message's life is dropped, so that a backlog ends soon after its readers leave.
QUEUE_AGAIN_SECONDS, MESSAGE_LIFE_SECONDS = 5, 20
# These are apart, so that a slow bundle keeps nobody from a card.
WAITING_FOR_THE_REPORTER, WAITING_FOR_THE_EXPORTER = Limit(at_once=32), Limit(at_once=16)
# Stands for the id of a reader who is not signed in.
ANONYMOUS = 0


def is_large(tournament: Tournament) -> bool:
    """Return whether a tournament's expensive reads belong to a worker."""
    if tournament.questions.count() > FEW_QUESTIONS or tournament.participants.count() > FEW_PARTICIPANTS:
        return True
    sample = Forecast.objects.filter(question__tournament=tournament)[: FEW_FORECASTS + 1]
    size = sample.aggregate(count=Count("pk"), bytes=Sum(Length("packed_values"), default=0))
    return size["count"] > FEW_FORECASTS or size["bytes"] > 8 * FEW_VALUES


def result_key(tournament: Tournament, *parts: object) -> str:
    """Return the key of a result that depends on these parts, and on the tournament and its boards as they are now."""
    boards = list(tournament.boards.values_list("scored_revision", "failed_at"))
    # Its time of creation tells it from another tournament with the same id.
    state = tournament.pk, tournament.created_at, tournament.revision, boards, parts
    return hashlib.sha256(repr(state).encode()).hexdigest()


def find_result(key: str) -> PreparedResult | None:
    """Return the result with this key, unless there is none or it reports a failure."""
    return PreparedResult.objects.filter(key=key, is_complete=True, failed_for=None).last()


def await_result(
    request: HttpRequest | Request, task: Task, key: str, arguments: dict[str, Any], seconds: float
) -> PreparedResult:
    """Queue a task and return the result that it stores under this key, or raise `Busy` after that many seconds."""
    admit(request, WAITING_FOR_THE_EXPORTER if task.name == "export" else WAITING_FOR_THE_REPORTER)
    results = PreparedResult.objects.filter(key=key, is_complete=True)
    own_failures = Q(failed_for=request.user.pk or ANONYMOUS)
    earlier_failures = list(results.filter(own_failures).values_list("pk", flat=True))
    awaited = results.filter(Q(failed_for=None) | own_failures).exclude(pk__in=earlier_failures)
    started, queue_after = time.monotonic(), 0.0
    while not (result := awaited.last()):
        waited = time.monotonic() - started
        if waited > seconds:
            raise Busy(None, NOT_READY, "unavailable")
        # A message can expire, or die with its worker. A repeat finds the result stored, and ends at once.
        if waited >= queue_after:
            _queue(task, key, arguments)
            queue_after = waited + QUEUE_AGAIN_SECONDS
        if not settings.USES_SQLITE:
            release_connection()
        time.sleep(min(max(waited / 10, SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS))
    return result


def _queue(task: Task, key: str, arguments: dict[str, Any]) -> None:
    try:
        task.apply_async([key], arguments, expires=MESSAGE_LIFE_SECONDS)
    except Exception as error:
        logger.warning("Could not queue %s: %s", task.name, error)
        raise Busy(None, NOT_READY, "unavailable") from error


def store_result(
    tournament: Tournament, key: str, content: bytes, details: dict[str, Any], failed_for: int | None = None
) -> None:
    result = PreparedResult.objects.create(
        tournament=tournament,
        revision=tournament.revision,
        key=key,
        size=len(content),
        details=details,
        failed_for=failed_for,
    )
    for start in range(0, len(content), PIECE_BYTES):
        PreparedPiece.objects.create(result=result, content=content[start : start + PIECE_BYTES])
    PreparedResult.objects.filter(pk=result.pk).update(is_complete=True)


def read_pieces(result: PreparedResult) -> Iterator[bytes]:
    """Yield a result's content, or raise `Busy` if it is deleted meanwhile."""
    size = 0
    for pk in result.pieces.order_by("pk").values_list("pk", flat=True):
        for (content,) in fetch_binary("SELECT content FROM scoring_preparedpiece WHERE id = %s", [pk]):
            size += len(content)
            yield content
    if size != result.size:
        raise Busy(None, NOT_READY, "unavailable")


def delete_old_results() -> None:
    """Delete the results whose tournament has changed, the old ones, and the oldest of any that do not fit."""
    now, kept_bytes = timezone.now(), 0
    rows = PreparedResult.objects.order_by("-pk").values_list(
        "pk", "created_at", "size", "revision", "tournament__revision"
    )
    for pk, created_at, size, revision, current_revision in rows:
        age = now - created_at
        is_useful = revision == current_revision and age < LONGEST_LIFE and kept_bytes + size <= MOST_BYTES
        if is_useful or age < SHORTEST_LIFE:
            kept_bytes += size
        else:
            PreparedResult.objects.filter(pk=pk).delete()
