import secrets

from django.db import models
from django.utils import timezone

from accounts.models import User
from markets.models.questions import Question


def new_unsubscribe_secret() -> str:
    return secrets.token_hex(16)


class Subscription(models.Model):
    """Whether and when someone gets the digest of reminders."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="subscription")
    is_wanted = models.BooleanField(default=True)
    # The secret in the unsubscribe link, which can do nothing but turn the digest off.
    secret = models.CharField(max_length=32, unique=True, default=new_unsubscribe_secret, editable=False)
    # What resolved before this is not news.
    wanted_since = models.DateTimeField(default=timezone.now)
    next_look_at = models.DateTimeField(default=timezone.now, db_index=True)
    last_sent_at = models.DateTimeField(null=True)
    # How many tries in a row the mail server has not taken.
    failures = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"Reminders of {self.user}"


class Reminder(models.Model):
    """Something that a digest has told someone, kept until it is too old to be told again."""

    class Topic(models.TextChoices):
        CLOSING = "closing"
        RESOLVED = "resolved"
        JOURNAL = "journal"
        WAITING = "waiting"

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="reminders", db_index=False)
    # With a constraint, PostgreSQL would lock the questions, for which forecasts and resolutions queue.
    question = models.ForeignKey(Question, models.CASCADE, related_name="+", db_constraint=False)
    topic = models.CharField(max_length=10, choices=Topic)
    # The deadline or the resolution that it was about. A later one is news again.
    moment = models.DateTimeField(db_index=True)
    sent_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["subscription", "question", "topic", "moment"], name="one_reminder_of_each")
        ]

    def __str__(self) -> str:
        return f"Reminder {self.pk}"
