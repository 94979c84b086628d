"""Sending each person's digest of reminders, at most once."""

import logging
import time

from django.conf import settings
from django.core.cache import caches
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend
from django.utils import timezone

from accounts.mail import MAIL_ERRORS, REFUSALS, log_failure, mail_connection
from brierboard.notifications import subscriptions
from brierboard.notifications.digest_mail import digest_mail
from brierboard.notifications.reminders import forget_old_reminders, unsent_reminders
from brierboard.notifications.subscriptions import Contents
from markets.models import Reminder, Subscription
from markets.storage.leasing import LeasedJob
from scoring.pipeline.rescoring import boards_behind

logger = logging.getLogger(__name__)

# Stops a slow mail server from filling the worker, which sources and webhooks share. The next sweep
# carries on.
SECONDS_PER_SWEEP = 10


def send_due_digests() -> None:
    forget_old_reminders()
    if obstacle := subscriptions.why_none_are_sent():
        _log_why_none_are_sent(obstacle)
        return
    subscriptions.subscribe_the_newly_confirmed()
    stops_at = time.monotonic() + SECONDS_PER_SWEEP
    for subscription_id in DIGESTS.claim():
        DIGESTS.run(subscription_id)
        if time.monotonic() > stops_at:
            return


def _send_to(subscription_id: int) -> None:
    if subscription := Subscription.objects.filter(pk=subscription_id).select_related("user").first():
        send_digest(subscription)


def send_digest(subscription: Subscription) -> None:
    address, contents = subscriptions.confirmed_address(subscription.user), _digest_contents(subscription)
    if not address or not contents or _is_still_being_resolved(contents):
        return
    message = digest_mail(subscription, address, contents)
    try:
        with mail_connection() as connection:
            _record_and_send(subscription, contents, message, connection)
    except MAIL_ERRORS as error:
        log_failure(error)
        subscriptions.try_again_later(subscription)


def _record_and_send(
    subscription: Subscription, contents: Contents, message: EmailMessage, connection: BaseEmailBackend
) -> None:
    """Record the digest and send it. If the mail server refuses it, undo the record."""
    sent_at = timezone.now()
    if not subscriptions.record_digest(subscription, contents, sent_at):
        return
    try:
        connection.send_messages([message])
    except REFUSALS as error:
        log_failure(error)
        subscriptions.undo_digest(subscription, sent_at)
    except MAIL_ERRORS as error:
        logger.error("Mail could not be sent, or went unacknowledged. This digest will not be tried again: %r", error)


def _digest_contents(subscription: Subscription) -> Contents:
    questions = {topic: unsent_reminders(subscription, topic) for topic in Reminder.Topic}
    # A result waits for its score, unless scoring has failed.
    being_scored = boards_behind().filter(error="").values("tournament")
    questions[Reminder.Topic.RESOLVED] = questions[Reminder.Topic.RESOLVED].exclude(tournament__in=being_scored)
    found = {topic: list(own) for topic, own in questions.items()}
    return {topic: rows for topic, rows in found.items() if rows}


def _is_still_being_resolved(contents: Contents) -> bool:
    """Say whether the digest's results are all so recent that it should wait.

    That gives an organiser time to finish a run of resolutions, and to correct a slip.
    """
    moments = [moment for _, moment in contents.get(Reminder.Topic.RESOLVED, ())]
    return bool(moments) and min(moments) > timezone.now() - subscriptions.check_interval()


def _log_why_none_are_sent(obstacle: str) -> None:
    """Log why no reminders are sent, once a day, if the operator has set up mail."""
    if settings.SENDS_EMAIL and caches["memory"].add("told-why-no-reminders", True, timeout=86_400):
        logger.warning("No reminders are sent, because %s.", obstacle)


DIGESTS = LeasedJob(
    Subscription, "next_look_at", subscriptions.check_interval, subscriptions.next_subscriptions, _send_to
)
