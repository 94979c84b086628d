"""The worker's tasks. The database says what is behind; a message only says when to look."""

import logging
from functools import partial
from typing import Any

from celery import shared_task
from django.db import transaction

from scoring.services.heartbeat import record_sweep
from scoring.services.rescoring import rescore, tournaments_behind

logger = logging.getLogger(__name__)


@shared_task(name="rescore")
def rescore_tournament(tournament_id: int) -> None:
    rescore(tournament_id)


@shared_task(name="sweep")
def sweep() -> None:
    record_sweep()
    for tournament_id in tournaments_behind():
        nudge(tournament_id)


def nudge(tournament_id: int) -> None:
    try:
        rescore_tournament.delay(tournament_id)
    except Exception as error:
        # The change is committed, so this is not the caller's failure.
        logger.warning("Could not queue tournament %s; the sweep will find it: %s", tournament_id, error)


def nudge_on_commit(tournament_id: int, **kwargs: Any) -> None:
    transaction.on_commit(partial(nudge, tournament_id))
