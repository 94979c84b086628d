"""The worker's tasks. The database says what is behind; a message only says when to look."""

from functools import partial
from typing import Any

from celery import shared_task
from django.conf import settings
from django.db import transaction

from markets.queueing import queue_now
from markets.services.releases import release_due_questions
from scoring.pipeline.heartbeat import record_sweep
from scoring.pipeline.rescoring import rescore, tournaments_behind, wait_out_a_burst
from scoring.services.digests import send_due_digests
from scoring.services.uploads import queued_uploads, run_import


@shared_task(name="rescore")
def rescore_tournament(tournament_id: int) -> None:
    rescore(tournament_id, partial(wait_out_a_burst, tournament_id), partial(_call_for_help, tournament_id))


def _call_for_help(tournament_id: int) -> None:
    """Each helper that finds work calls again. Two calls, since one may come back to the caller's own host."""
    if not settings.USES_SQLITE:
        nudge(tournament_id)
        nudge(tournament_id)


@shared_task(name="import", queue="imports")
def import_upload(upload_id: int) -> None:
    run_import(upload_id)


@shared_task(name="sweep")
def sweep() -> None:
    record_sweep()
    release_due_questions()
    for tournament_id in tournaments_behind():
        rescore_tournament.delay(tournament_id)
    for upload_id in queued_uploads():
        import_upload.delay(upload_id)


@shared_task(name="remind", queue="outbound")
def remind() -> None:
    send_due_digests()


def nudge(tournament_id: int) -> None:
    queue_now(rescore_tournament, tournament_id)


def nudge_on_commit(tournament_id: int, **kwargs: Any) -> None:
    transaction.on_commit(partial(nudge, tournament_id))


def start_import_on_commit(upload_id: int, **kwargs: Any) -> None:
    transaction.on_commit(partial(queue_now, import_upload, upload_id))
