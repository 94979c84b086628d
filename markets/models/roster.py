import secrets

from django.db import models
from django.urls import reverse

from markets.domain.terms import LONGEST_NAME
from markets.models.tournaments import Participant, Tournament


def new_invitation_code() -> str:
    return secrets.token_urlsafe(18)


class RosterEntry(models.Model):
    """A person on a tournament's roster, with a personal invitation. Only organisers see it."""

    class Mail(models.TextChoices):
        UNSENT = "unsent", "Not emailed"
        QUEUED = "queued", "Email waiting"
        # It stays so if the worker dies meanwhile, since nobody can tell whether the message went.
        SENDING = "sending", "Email unconfirmed"
        SENT = "sent", "Emailed"
        FAILED = "failed", "Email failed"

    tournament = models.ForeignKey(Tournament, models.CASCADE, related_name="roster")
    email = models.EmailField(blank=True)
    name = models.CharField(max_length=LONGEST_NAME, blank=True)
    # An id that the organiser uses, such as a student number.
    external_id = models.CharField(max_length=LONGEST_NAME, blank=True)
    team = models.CharField(max_length=LONGEST_NAME, blank=True)
    # Their team was set here before the first forecast fixed the teams.
    is_founder = models.BooleanField(default=False)
    # Set once they have joined.
    participant = models.OneToOneField(Participant, models.SET_NULL, null=True, related_name="roster_entry")
    # The secret in their invitation link, which lets one account join.
    code = models.CharField(max_length=40, unique=True, default=new_invitation_code)
    mail_state = models.CharField(max_length=10, choices=Mail, default=Mail.UNSENT, db_index=True)
    # Where the link in the message leads. The worker has no request to learn that from.
    mail_site = models.CharField(max_length=300, blank=True)
    mail_error = models.CharField(max_length=200, blank=True)
    mailed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name or self.email or self.external_id

    @property
    def invitation_path(self) -> str:
        return reverse("join", args=[self.code])
