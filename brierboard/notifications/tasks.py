from celery import shared_task

from brierboard.notifications import webhooks
from brierboard.notifications.digests import send_due_digests


@shared_task(name="deliver", queue="outbound")
def deliver_webhook(delivery_id: str) -> None:
    webhooks.deliver(delivery_id)


@shared_task(name="remind", queue="outbound")
def remind() -> None:
    send_due_digests()
