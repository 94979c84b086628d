from django.contrib.auth.models import AbstractUser, AnonymousUser
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Lower
from django.http import HttpRequest
from django.utils import timezone

from accounts.names import BOARD_ROWS, OFFICIAL_NAMES, has_invisible_character, passes_for_any


class User(AbstractUser):
    is_staff = models.BooleanField(
        "may create tournaments",
        default=False,
        help_text="They become the organiser of those they create, and see no others in the admin.",
    )
    owner = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="bots", help_text="Set only for a bot."
    )
    is_primary_bot = models.BooleanField(default=False, help_text="Only one bot of each owner is ranked.")
    # A model's account only holds its tokens for one tournament, which stores its name. Nobody signs in to it.
    is_model = models.BooleanField(default=False, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["owner"], condition=models.Q(is_primary_bot=True), name="one_primary_bot_per_owner"
            ),
            models.UniqueConstraint(
                Lower("username"),
                name="one_account_per_name",
                violation_error_message="That username is taken.",
            ),
        ]

    def clean(self) -> None:
        super().clean()
        # A name that was given out before stays, so that the account can still be edited.
        if self.username and not User.objects.filter(pk=self.pk, username=self.username).exists():
            check_username(self.username, holder=self, official=self.owner_id is None)

    @property
    def may_create_tournaments(self) -> bool:
        return self.is_staff or self.is_superuser

    def household(self) -> models.QuerySet["User"]:
        """Return this account, then its bots."""
        return User.objects.filter(models.Q(pk=self.pk) | models.Q(owner=self)).order_by("id")


Viewer = User | AnonymousUser


def check_username(name: str, holder: User | None = None, official: bool = False) -> None:
    """Refuse a name that has invisible characters, or looks like a reserved or taken one.

    `official` allows the names that are reserved for whoever runs the site.
    """
    if has_invisible_character(name):
        raise ValidationError("That name has a character that cannot be seen.")
    if passes_for_any(name, BOARD_ROWS if official else BOARD_ROWS + OFFICIAL_NAMES):
        raise ValidationError("That name is reserved, or looks like one that is.")
    others = User.objects.exclude(pk=holder.pk) if holder else User.objects.all()
    if passes_for_any(name, others.values_list("username", flat=True)):
        raise ValidationError("That name is taken, or looks like one that is.")


def signed_in(request: HttpRequest) -> User:
    """Return the user of a request that has passed a login or permission check."""
    assert isinstance(request.user, User)
    return request.user


class Token(models.Model):
    """An API token. Only its hash is kept, so the secret is shown once."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"


class SentForm(models.Model):
    """The one-time key of a form that was sent."""

    digest = models.CharField(max_length=64, primary_key=True)
    # No foreign key, since the form may be the one that deletes the account.
    user_id = models.BigIntegerField(null=True, db_index=True)
    # The encrypted redirect, if the middleware has seen one. Empty if the form was saved without one.
    reply = models.BinaryField(null=True)
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.digest
