"""Rescoring, as a task. The database says which boards are stale; a message only says when to look."""

from functools import partial
from typing import Any

from celery import shared_task
from django.conf import settings
from django.db import transaction

from markets.storage.jobs import queue_now
from scoring.pipeline.rescoring import rescore, wait_out_a_burst


@shared_task(name="rescore", time_limit=settings.SCORING_SECONDS)
def rescore_tournament(tournament_id: int) -> None:
    """Rescore once. Changes that arrive meanwhile are queued again, behind other tournaments."""
    wait_out_a_burst(tournament_id)
    if rescore(tournament_id, partial(_call_for_help, tournament_id)):
        queue_rescore(tournament_id)


def _call_for_help(tournament_id: int) -> None:
    """Queue the rescore for other workers, each of which does the same if it finds work.

    It is queued twice, since one message may come back to the caller's own host.
    """
    if not settings.USES_SQLITE:
        queue_rescore(tournament_id)
        queue_rescore(tournament_id)


def queue_rescore(tournament_id: int) -> None:
    queue_now(rescore_tournament, tournament_id)


def queue_rescore_on_commit(tournament_id: int, **kwargs: Any) -> None:
    transaction.on_commit(partial(queue_rescore, tournament_id))
