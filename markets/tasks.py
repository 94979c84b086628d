"""Tasks that wait on other people's servers. They have a queue of their own, so they never delay rescoring."""

from celery import shared_task

from markets.services import polling, webhooks


@shared_task(name="dispatch", queue="outbound")
def dispatch() -> None:
    for source_id in polling.claim_due_sources():
        poll_source.delay(source_id)
    for delivery_id in webhooks.claim_due_deliveries():
        deliver_webhook.delay(delivery_id)


@shared_task(name="poll", queue="outbound")
def poll_source(source_id: int) -> None:
    polling.poll(source_id)


@shared_task(name="deliver", queue="outbound")
def deliver_webhook(delivery_id: str) -> None:
    webhooks.deliver(delivery_id)
