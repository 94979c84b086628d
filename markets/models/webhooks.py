import base64
import secrets
import uuid

from django.db import models
from django.utils import timezone

from markets.models.tournaments import Tournament


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}"


class Webhook(models.Model):
    tournament = models.ForeignKey(Tournament, models.CASCADE, related_name="webhooks")
    url = models.CharField(
        "address", max_length=1000, help_text="Told when a question opens or resolves, or a board is published."
    )
    secret = models.CharField(max_length=64, default=new_secret, editable=False)
    is_active = models.BooleanField("active", default=True)

    def __str__(self) -> str:
        return self.url


class Delivery(models.Model):
    """Written in the transaction of its event, so that none is lost and none tells of a change that was undone."""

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
