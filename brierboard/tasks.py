"""The periodic tasks. The database says what is due; a message only says when to look."""

from functools import partial
from typing import Any

from celery import shared_task
from django.conf import settings
from django.db import transaction

from brierboard.importing.tasks import import_upload
from brierboard.importing.uploads import queued_uploads
from brierboard.notifications import webhooks
from brierboard.notifications.digests import send_due_digests
from markets.people import invitation_mail
from markets.people.tasks import mail_invitations
from markets.questions.releases import release_due_questions
from markets.rounds import closing_prices, opening, pool_previews, rules
from markets.storage.jobs import queue_now
from markets.venues import polling
from scoring.pipeline.rescoring import record_sweep, tournaments_behind
from scoring.services.prepared_results import delete_old_results
from scoring.tasks import rescore_tournament

JOBS = {
    "poll": polling.POLLS,
    "deliver": webhooks.DELIVERIES,
    "open_round": opening.ROUNDS,
    "preview": pool_previews.PREVIEWS,
    "look_up_price": closing_prices.PRICE_LOOKUPS,
}


@shared_task(name="sweep", time_limit=settings.SCORING_SECONDS)
def sweep() -> None:
    record_sweep()
    # Slow hosts can fill the worker that usually does this.
    release_due_questions()
    for tournament_id in tournaments_behind():
        rescore_tournament.delay(tournament_id)
    for upload_id in queued_uploads():
        import_upload.delay(upload_id)


@shared_task(name="release")
def release() -> None:
    release_due_questions()


@shared_task(name="dispatch")
def dispatch() -> None:
    """Start the jobs that wait on other people's servers.

    This task has its own queue, so that it cannot delay a rescore.
    """
    webhooks.delete_old_deliveries()
    pool_previews.delete_old_previews()
    delete_old_results()
    rules.schedule_due_rounds()
    for name, job in JOBS.items():
        for key in job.claim():
            run_job.delay(name, key)
    if invitation_mail.waiting_invitations().exists():
        mail_invitations.delay()


@shared_task(name="run_job")
def run_job(name: str, key: Any) -> None:
    JOBS[name].run(key)


@shared_task(name="remind")
def remind() -> None:
    send_due_digests()


def dispatch_on_commit(**kwargs: Any) -> None:
    transaction.on_commit(partial(queue_now, dispatch))
