"""Asks a worker to start on something that is already stored, so that a lost message only delays it."""

import logging

from celery import Task
from django.core.cache import caches

logger = logging.getLogger(__name__)

BROKER_DOWN = "broker-away"


def queue_now(task: Task, *row_ids: int) -> None:
    """Queue a task for work that is already stored.

    If the broker is down, this only logs it, since the sweep will find the work.
    """
    # Each attempt on a hung broker takes a second or two, which a run of resolutions must not pay every time.
    if caches["memory"].get(BROKER_DOWN):
        return
    try:
        task.delay(*row_ids)
    except Exception as error:
        # The change is committed, so this is not the caller's failure.
        caches["memory"].set(BROKER_DOWN, True, timeout=30)
        logger.warning("Could not queue %s of %s; the sweep will find it: %s", task.name, list(row_ids), error)
