"""Tasks that wait on other people's servers. They have a queue of their own, so they never delay rescoring."""

from functools import partial
from typing import Any

from celery import shared_task
from django.db import transaction

from markets.queueing import queue_now
from markets.services import closing_prices, invitation_mail, polling, pool_previews, round_rules, rounds, webhooks


@shared_task(name="dispatch", queue="outbound")
def dispatch() -> None:
    for source_id in polling.claim_due_sources():
        poll_source.delay(source_id)
    for delivery_id in webhooks.claim_due_deliveries():
        deliver_webhook.delay(delivery_id)
    round_rules.schedule_due_rounds()
    for round_id in rounds.claim_due_rounds():
        open_round.delay(round_id)
    for preview_id in pool_previews.claim_due_previews():
        run_preview.delay(str(preview_id))
    for question_id in closing_prices.claim_due_lookups():
        look_up_price.delay(question_id)
    if invitation_mail.waiting_invitations().exists():
        mail_invitations.delay()


@shared_task(name="poll", queue="outbound")
def poll_source(source_id: int) -> None:
    polling.poll(source_id)


@shared_task(name="deliver", queue="outbound")
def deliver_webhook(delivery_id: str) -> None:
    webhooks.deliver(delivery_id)


@shared_task(name="open_round", queue="outbound")
def open_round(round_id: int) -> None:
    rounds.open_round(round_id)


@shared_task(name="run_preview", queue="outbound")
def run_preview(preview_id: str) -> None:
    pool_previews.run_preview(preview_id)


@shared_task(name="look_up_price", queue="outbound")
def look_up_price(question_id: int) -> None:
    closing_prices.look_up_price(question_id)


@shared_task(name="mail_invitations", queue="outbound")
def mail_invitations() -> None:
    invitation_mail.send_waiting_invitations()


def dispatch_on_commit(**kwargs: Any) -> None:
    transaction.on_commit(partial(queue_now, dispatch))
