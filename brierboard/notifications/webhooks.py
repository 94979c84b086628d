"""Outgoing webhooks, to programs and to chats.

They are signed as the Standard Webhooks specification describes. In a chat, questions that open or
resolve together make one message.
"""

import base64
import hmac
import json
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from functools import partial
from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet, Window
from django.db.models.functions import RowNumber
from django.urls import reverse
from django.utils import timezone

from brierboard.notifications.links import NO_ADDRESS, absolute_url, knows_own_address
from markets.domain.errors import Refused
from markets.domain.phrases import outcome_phrase
from markets.domain.plain_messages import MOST_ITEMS, Item, News, local_text
from markets.domain.times import iso
from markets.domain.validity import is_web_address
from markets.models import Delivery, Question, Resolution, Tournament, Webhook
from markets.storage.jobs import LeasedJob
from markets.venues.connectors import outbound

FIRST_RETRY = timedelta(seconds=30)
MOST_ATTEMPTS = 12
PER_WEBHOOK_PER_ROUND = 20
LEASE = timedelta(minutes=5)
DELIVERY_RETENTION = timedelta(days=7)


@transaction.atomic
def save_webhook(webhook: Webhook, **fields: Any) -> Webhook:
    """Check and save a webhook.

    A chat is greeted when it is connected, so that a wrong address shows at once.
    """
    stored = Webhook.objects.filter(pk=webhook.pk).first()
    for name, value in fields.items():
        setattr(webhook, name, value)
    if not is_web_address(webhook.url):
        raise Refused("url", "The address must start with http:// or https://.")
    if webhook.is_active:
        webhook.why_off = ""
    webhook.save()
    if stored and stored.sent_as != webhook.sent_as:
        _cancel_deliveries(webhook, "It was written before the format changed.")
    was_connected = stored and stored.is_active and (stored.url, stored.sent_as) == (webhook.url, webhook.sent_as)
    if webhook.is_active and not was_connected:
        _queue_for_chats([webhook], greeting)
    return webhook


def announce(
    tournament_id: int,
    event: str,
    subjects: Iterable[dict[str, Any]],
    news: Callable[[Tournament], News] | None = None,
) -> None:
    """Queue an event for each of the tournament's active webhooks.

    Call this inside the event's transaction. `subjects` and, for chats, `news` are read only if
    someone listens.
    """
    webhooks = list(Webhook.objects.filter(tournament=tournament_id, is_active=True).select_related("tournament"))
    if programs := [webhook for webhook in webhooks if not webhook.chat]:
        envelope = {"type": event, "timestamp": timezone.now(), "tournament": programs[0].tournament.slug}
        bodies = (json.dumps(envelope | {"data": subject}, default=iso) for subject in subjects)
        Delivery.objects.bulk_create(Delivery(webhook=webhook, body=body) for body in bodies for webhook in programs)
    if news:
        _queue_for_chats(webhooks, news)


def announce_opened(tournament_id: int, questions: Iterable[Question], **kwargs: Any) -> None:
    if opened := [question for question in questions if question.status == "open"]:
        subjects = (_question_json(question) | {"closes_at": question.closes_at} for question in opened)
        announce(tournament_id, "question.opened", subjects, partial(opened_news, questions=opened))


def announce_resolved(tournament_id: int, resolutions: Sequence[Resolution], **kwargs: Any) -> None:
    if resolutions:
        subjects = (
            _question_json(each.question) | {"outcome": each.outcome or None, "known_at": each.known_at}
            for each in resolutions
        )
        announce(tournament_id, "question.resolved", subjects, partial(resolved_news, resolutions=resolutions))


def announce_published(tournament_id: int, slug: str, version: int, **kwargs: Any) -> None:
    announce(tournament_id, "board.published", [{"board": slug, "version": version}])


def delete_old_deliveries() -> None:
    Delivery.objects.filter(created_at__lt=timezone.now() - DELIVERY_RETENTION).delete()


def _next_deliveries(due: QuerySet[Delivery]) -> Iterable[UUID]:
    ready = _in_order_for_chats(due.filter(webhook__is_active=True))
    numbered = ready.annotate(position=Window(RowNumber(), partition_by=F("webhook"), order_by="created_at"))
    return numbered.filter(position__lte=PER_WEBHOOK_PER_ROUND).order_by("position").values_list("pk", flat=True)


def deliver(delivery_id: UUID) -> None:
    waiting = Delivery.objects.filter(pk=delivery_id, next_attempt_at__isnull=False)
    delivery = waiting.select_related("webhook").first()
    if delivery is None:
        return
    now, attempts = timezone.now(), delivery.attempts + 1
    timestamp, key = str(int(now.timestamp())), base64.b64decode(delivery.webhook.secret.removeprefix("whsec_"))
    signature = hmac.digest(key, f"{delivery.pk}.{timestamp}.{delivery.body}".encode(), "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": str(delivery.pk),
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        outbound.post(delivery.webhook.url, delivery.body.encode(), headers)
        waiting.update(attempts=attempts, next_attempt_at=None, error="")
    except outbound.FetchError as error:
        wait = max(FIRST_RETRY * 2**delivery.attempts, timedelta(seconds=error.retry_after or 0))
        waiting.update(
            attempts=attempts, next_attempt_at=now + wait if attempts < MOST_ATTEMPTS else None, error=str(error)
        )
        if _says_it_is_gone(delivery.webhook, error):
            _turn_off(delivery.webhook, error)


def _in_order_for_chats(due: QuerySet[Delivery]) -> QuerySet[Delivery]:
    """Leave out each chat message that has an earlier one still untried.

    Workers send side by side, and a chat must not read a correction before what it corrects. A
    message that has failed holds back no other, since it may never be taken.
    """
    chats = [webhook for webhook in Webhook.objects.filter(pk__in=due.values("webhook")) if webhook.chat]
    untried = Delivery.objects.filter(attempts=0, next_attempt_at__isnull=False)
    earlier = untried.filter(webhook=OuterRef("webhook"), created_at__lt=OuterRef("created_at"))
    return due.exclude(Exists(earlier), webhook__in=chats)


def _queue_for_chats(webhooks: Iterable[Webhook], news: Callable[[Tournament], News]) -> None:
    for webhook in webhooks:
        if webhook.chat:
            Delivery.objects.create(webhook=webhook, body=json.dumps(webhook.chat.body(news(webhook.tournament))))


def _says_it_is_gone(webhook: Webhook, error: outbound.FetchError) -> bool:
    """Say whether the reply means that the webhook's address is gone for good.

    A chat's webhook that has been deleted answers 404. A program's may do so for a moment, while it
    is deployed.
    """
    return error.status == HTTPStatus.GONE or (error.status == HTTPStatus.NOT_FOUND and webhook.chat is not None)


@transaction.atomic
def _turn_off(webhook: Webhook, error: outbound.FetchError) -> None:
    reason = f"Its address answered on {local_text(timezone.now(), webhook.tournament.zone)} that it is gone"
    # If the address has been changed meanwhile, the answer was not the new one's.
    unchanged = Webhook.objects.filter(pk=webhook.pk, url=webhook.url)
    if unchanged.update(is_active=False, why_off=f"{reason} (HTTP {error.status})."):
        _cancel_deliveries(webhook, "The webhook was turned off.")


def _cancel_deliveries(webhook: Webhook, reason: str) -> None:
    webhook.deliveries.exclude(next_attempt_at=None).update(next_attempt_at=None, error=reason)


def _question_json(question: Question) -> dict[str, Any]:
    path = question.get_absolute_url()
    about = {"id": question.pk, "key": question.key, "title": question.title, "url": absolute_url(path) or path}
    return about if knows_own_address() else about | {"url_note": f"The url is only a path, because {NO_ADDRESS}."}


DELIVERIES = LeasedJob(Delivery, "next_attempt_at", lambda: LEASE, _next_deliveries, deliver)


def greeting(tournament: Tournament) -> News:
    heading = f"This channel will be told when questions open and resolve in {tournament}."
    return _news(heading, [], 0, "Leaderboard:", tournament.get_absolute_url())


def opened_news(tournament: Tournament, questions: Sequence[Question]) -> News:
    items = [_item(question, _deadline_text(question, tournament)) for question in questions[:MOST_ITEMS]]
    path = reverse("to_forecast", args=[tournament.slug])
    return _news(f"Now open in {tournament}:", items, len(questions), "Forecast:", path)


def resolved_news(tournament: Tournament, resolutions: Sequence[Resolution]) -> News:
    # An import can bring a question's whole history, of which only the end is news.
    latest = list({resolution.question_id: resolution for resolution in resolutions}.values())
    items = [_item(resolution.question, _outcome_text(resolution)) for resolution in latest[:MOST_ITEMS]]
    return _news(f"Resolved in {tournament}:", items, len(latest), "Leaderboard:", tournament.get_absolute_url())


def _deadline_text(question: Question, tournament: Tournament) -> str:
    return f"closes {local_text(question.closes_at, tournament.zone)}" if question.closes_at else "no deadline"


def _outcome_text(resolution: Resolution) -> str:
    return outcome_phrase(resolution.question.terms, resolution.outcome) if resolution.outcome else "taken back"


def _item(question: Question, detail: str) -> Item:
    return Item(question.title or question.key, detail, absolute_url(question.get_absolute_url()))


def _news(heading: str, items: Sequence[Item], total: int, label: str, path: str) -> News:
    footer = label if knows_own_address() else f"There are no links, because {NO_ADDRESS}."
    return News(heading, items, total, footer, absolute_url(path))
