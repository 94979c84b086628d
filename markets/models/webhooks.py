import base64
import secrets
import uuid

from django.db import models
from django.utils import timezone
from django.utils.text import Truncator

from markets.domain.plain_messages import CHATS, Chat, chat_for_url
from markets.models.tournaments import Tournament


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}"


class Webhook(models.Model):
    class Format(models.TextChoices):
        AUTOMATIC = "", "Tell from the address"
        SLACK = "slack", "Slack"
        DISCORD = "discord", "Discord"
        JSON = "json", "Signed JSON"

    tournament = models.ForeignKey(Tournament, models.CASCADE, related_name="webhooks")
    url = models.CharField(
        "address",
        max_length=1000,
        help_text="A Slack or Discord webhook's, or your own program's. It is told when questions open and resolve.",
    )
    format = models.CharField(
        max_length=10,
        choices=Format,
        blank=True,
        default=Format.AUTOMATIC,
        help_text="Unless you choose, an address that is not Slack's or Discord's gets signed JSON.",
    )
    secret = models.CharField(max_length=64, default=new_secret, editable=False)
    is_active = models.BooleanField("active", default=True)
    # Why it was turned off, if that was because its receiver said that it is gone.
    why_off = models.CharField(max_length=200, blank=True, default="", editable=False)

    def __str__(self) -> str:
        """Return only the start of the address, since the rest of a chat's is a password."""
        return Truncator(self.url.partition("://")[2]).chars(32)

    @property
    def sent_as(self) -> Format:
        return self.Format(self.format or chat_for_url(self.url) or self.Format.JSON)

    @property
    def chat(self) -> Chat | None:
        return CHATS.get(self.sent_as)


class Delivery(models.Model):
    """One message to a webhook, with its attempts.

    It is written in its event's transaction, so that none is lost and none tells of a change that
    was undone.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    body = models.TextField()
    attempts = models.PositiveIntegerField(default=0)
    # Null once it is delivered or given up.
    next_attempt_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return str(self.id)
