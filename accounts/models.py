from django.contrib.auth.models import AbstractUser, AnonymousUser
from django.db import models
from django.db.models.functions import Lower
from django.http import HttpRequest
from django.utils import timezone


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

    @property
    def may_create_tournaments(self) -> bool:
        return self.is_staff or self.is_superuser

    def household(self) -> models.QuerySet["User"]:
        """This account, then its bots."""
        return User.objects.filter(models.Q(pk=self.pk) | models.Q(owner=self)).order_by("id")


Viewer = User | AnonymousUser


def signed_in(request: HttpRequest) -> User:
    """The user behind a request that has passed a login or permission check."""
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
