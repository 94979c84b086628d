"""Brings a tournament's boards up to its revision. Safe to run twice, at once or out of order."""

import gc
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from markets.models import Tournament
from scoring.models import Board, Heartbeat
from scoring.pipeline.publishing import publish
from scoring.pipeline.scored_parts import Superseded, refresh_parts
from scoring.pipeline.snapshot import Snapshot, take_snapshot

logger = logging.getLogger(__name__)

RETRY_AFTER_FAILURE = timedelta(seconds=15)
BURST, LULL, LONGEST_WAIT = timedelta(seconds=1), timedelta(seconds=0.3), timedelta(seconds=5)


def boards_behind() -> QuerySet[Board]:
    return Board.objects.filter(scored_revision__lt=F("tournament__revision"))


def notice_questions_falling_due() -> None:
    """Raise the revision of each tournament in which a question has just fallen due.

    A question that ended early joins the claims when its scheduled end passes, which no write
    marks.
    """
    boards = Board.objects.filter(next_due_at__lte=timezone.now(), scored_revision=F("tournament__revision"))
    for tournament_id in set(boards.values_list("tournament", flat=True)):
        Tournament.objects.filter(pk=tournament_id).update(revision=F("revision") + 1)


def tournaments_behind() -> list[int]:
    notice_questions_falling_due()
    boards_behind().filter(behind_since=None).update(behind_since=timezone.now())
    return list(_boards_to_score().order_by("tournament_id").values_list("tournament_id", flat=True).distinct())


def _boards_to_score() -> QuerySet[Board]:
    return boards_behind().exclude(failed_at__gt=timezone.now() - RETRY_AFTER_FAILURE)


def rescore(tournament_id: int, call_for_help: Callable[[], None] = lambda: None) -> bool:
    """Score and publish one revision, less what other workers are doing. Return whether more is left."""
    notice_questions_falling_due()
    stale_boards = boards_behind().filter(tournament=tournament_id)
    if not stale_boards.exists():
        return False
    try:
        with _collector_paused():
            snapshot = take_snapshot(tournament_id)
            # Whoever finishes a piece looks for more, so the last one publishes.
            while refresh_parts(snapshot, call_for_help) and publish(snapshot, call_for_help):
                if _has_changed_since(snapshot) or not stale_boards.exists():
                    break
    except Superseded:
        return True
    except Tournament.DoesNotExist:
        return False
    except Exception as error:
        logger.exception("Rescoring tournament %s failed", tournament_id)
        stale_boards.update(error=f"{type(error).__name__}: {error}"[:2000], failed_at=timezone.now())
        return False
    return _has_changed_since(snapshot)


def _has_changed_since(snapshot: Snapshot) -> bool:
    return not Tournament.objects.filter(pk=snapshot.tournament_id, revision=snapshot.revision).exists()


def wait_out_a_burst(tournament_id: int) -> None:
    """Wait for a lull if a version has just come out, so that a burst of changes becomes few publications."""
    if not boards_behind().filter(_just_published(), tournament=tournament_id).exists():
        return
    changes = Tournament.objects.filter(pk=tournament_id)
    others = _boards_to_score().exclude(tournament=tournament_id)
    give_up_at = time.monotonic() + LONGEST_WAIT.total_seconds()
    while time.monotonic() < give_up_at and changes.filter(changed_at__gt=timezone.now() - LULL).exists():
        # SQLite has one worker, which must not sit idle while another tournament needs it.
        if settings.USES_SQLITE and others.exclude(_just_published()).exists():
            return
        time.sleep(LULL.total_seconds() / 4)


def _just_published() -> Q:
    return Q(published__published_at__gt=timezone.now() - BURST)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the garbage collector.

    Scoring makes many small objects and no cycles, and searching them takes a quarter of the time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def record_sweep() -> None:
    Heartbeat.objects.update_or_create(pk=1, defaults={"swept_at": timezone.now()})


def seconds_since_sweep() -> float:
    heartbeat = Heartbeat.objects.first()
    return (timezone.now() - heartbeat.swept_at).total_seconds() if heartbeat else math.inf
