"""Who gets the digest of reminders, and when."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from allauth.account.models import EmailAddress
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from brierboard.notifications.links import NO_ADDRESS, knows_own_address
from markets.models import Reminder, Subscription

BETWEEN_DIGESTS = timedelta(hours=24)
LONGEST_RETRY = timedelta(hours=6)
MOST_PER_SWEEP = 200

# By topic, each question's id and moment.
Contents = Mapping[Reminder.Topic, Sequence[tuple[int, datetime]]]


def why_none_are_sent() -> str:
    if not settings.SENDS_EMAIL:
        return "whoever runs this site has not set EMAIL_URL to a mail server"
    return "" if knows_own_address() else f"{NO_ADDRESS}, which the links in them need"


def check_interval() -> timedelta:
    return timedelta(seconds=settings.REMINDER_SECONDS)


def confirmed_address(user: User) -> str | None:
    return _confirmed_addresses().filter(user=user).order_by("-primary", "id").values_list("email", flat=True).first()


def set_wanted(user: User, is_wanted: bool) -> None:
    Subscription.objects.get_or_create(user=user, defaults={"is_wanted": is_wanted})
    changing = Subscription.objects.filter(user=user).exclude(is_wanted=is_wanted)
    changing.update(is_wanted=is_wanted, wanted_since=timezone.now(), failures=0)


def subscribe_the_newly_confirmed() -> None:
    users = _confirmed_addresses().filter(user__subscription=None).values_list("user", flat=True).distinct()
    new = [Subscription(user_id=user_id) for user_id in users[:MOST_PER_SWEEP]]
    Subscription.objects.bulk_create(new, ignore_conflicts=True)


def next_subscriptions(due: QuerySet[Subscription]) -> Iterable[int]:
    wanted = due.filter(is_wanted=True, user__in=_confirmed_addresses().values("user"))
    return wanted.order_by("next_look_at").values_list("pk", flat=True)[:MOST_PER_SWEEP]


@transaction.atomic
def record_digest(subscription: Subscription, contents: Contents, sent_at: datetime) -> bool:
    """Record a digest as sent, and return whether the caller may send it.

    Call this before sending, so that a crash loses a digest rather than repeats it. It returns
    False if another worker has sent one since `subscription` was read, or if it was turned off.
    """
    unchanged = Subscription.objects.filter(pk=subscription.pk, is_wanted=True, last_sent_at=subscription.last_sent_at)
    if not unchanged.update(last_sent_at=sent_at, next_look_at=sent_at + BETWEEN_DIGESTS, failures=0):
        return False
    reminders = [
        Reminder(subscription=subscription, topic=topic, question_id=question_id, moment=moment, sent_at=sent_at)
        for topic, questions in contents.items()
        for question_id, moment in questions
    ]
    Reminder.objects.bulk_create(reminders, batch_size=500)
    return True


@transaction.atomic
def undo_digest(subscription: Subscription, sent_at: datetime) -> None:
    """Undo the record of a digest that the mail server certainly lacks, and schedule a retry."""
    Subscription.objects.filter(pk=subscription.pk).update(last_sent_at=subscription.last_sent_at)
    subscription.reminders.filter(sent_at=sent_at).delete()
    try_again_later(subscription)


def try_again_later(subscription: Subscription) -> None:
    # The power is capped so that years of failures cannot overflow it.
    wait = min(check_interval() * 2 ** min(subscription.failures, 20), LONGEST_RETRY)
    unsent = Subscription.objects.filter(pk=subscription.pk, last_sent_at=subscription.last_sent_at)
    unsent.update(next_look_at=timezone.now() + wait, failures=subscription.failures + 1)


def _confirmed_addresses() -> QuerySet[EmailAddress]:
    """Return people's confirmed addresses, leaving out bots, models and closed accounts."""
    return EmailAddress.objects.filter(verified=True, user__is_active=True, user__owner=None, user__is_model=False)
