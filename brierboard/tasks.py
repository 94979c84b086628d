"""The periodic tasks. The database says what is due; a message only says when to look."""

from functools import partial
from typing import Any

from celery import shared_task
from django.db import transaction

from brierboard.importing.tasks import import_upload
from brierboard.importing.uploads import queued_uploads
from brierboard.notifications import webhooks
from brierboard.notifications.tasks import deliver_webhook
from markets.people import invitation_mail
from markets.people.tasks import mail_invitations
from markets.questions.releases import release_due_questions
from markets.rounds import closing_prices, opening, pool_previews, rules
from markets.rounds.tasks import look_up_price, open_round, run_preview
from markets.storage.queueing import queue_now
from markets.venues import polling
from markets.venues.tasks import poll_source
from scoring.pipeline.heartbeat import record_sweep
from scoring.pipeline.rescoring import tournaments_behind
from scoring.tasks import rescore_tournament


@shared_task(name="sweep")
def sweep() -> None:
    record_sweep()
    release_due_questions()
    for tournament_id in tournaments_behind():
        rescore_tournament.delay(tournament_id)
    for upload_id in queued_uploads():
        import_upload.delay(upload_id)


@shared_task(name="dispatch", queue="outbound")
def dispatch() -> None:
    """Starts the work that waits on other people's servers. Its own queue keeps it from delaying a rescore."""
    for source_id in polling.claim_due_sources():
        poll_source.delay(source_id)
    for delivery_id in webhooks.claim_due_deliveries():
        deliver_webhook.delay(delivery_id)
    rules.schedule_due_rounds()
    for round_id in opening.claim_due_rounds():
        open_round.delay(round_id)
    for preview_id in pool_previews.claim_due_previews():
        run_preview.delay(str(preview_id))
    for question_id in closing_prices.claim_due_lookups():
        look_up_price.delay(question_id)
    if invitation_mail.waiting_invitations().exists():
        mail_invitations.delay()


def dispatch_on_commit(**kwargs: Any) -> None:
    transaction.on_commit(partial(queue_now, dispatch))
