from django.db import models
from django.utils import timezone

from markets.models.questions import Question


class Source(models.Model):
    """Where a question's outcome is read from, and how that is going."""

    class Kind(models.TextChoices):
        MANIFOLD = "manifold"
        POLYMARKET = "polymarket"
        KALSHI = "kalshi"
        JSON = "json", "Any JSON address"

    question = models.OneToOneField(Question, models.CASCADE, related_name="connected_source")
    kind = models.CharField(max_length=12, choices=Kind)
    market = models.CharField(max_length=200, blank=True, help_text="The market's id or, at Kalshi, its ticker.")
    yes_means = models.CharField(max_length=200, blank=True, help_text="For Polymarket outcomes other than Yes and No.")
    url = models.CharField("address", max_length=1000, blank=True)
    expression = models.CharField(max_length=500, blank=True, help_text="JMESPath, such as daily.rain[0].")
    comparison = models.CharField(
        max_length=2,
        blank=True,
        choices=[(sign, sign) for sign in (">", ">=", "<", "<=", "=", "!=")],
        help_text="For a yes-or-no question: it is yes if the value compares so with the threshold.",
    )
    threshold = models.CharField(
        max_length=200, blank=True, help_text="A number or, with = and !=, text, true or false."
    )
    read_from = models.DateTimeField(null=True, blank=True)
    time_expression = models.CharField(
        max_length=500, blank=True, help_text="Picks when the outcome became knowable. If empty, the time to read from."
    )
    auto_confirm = models.BooleanField(
        "confirm automatically", default=False, help_text="Only plain outcomes. Anything doubtful still waits for you."
    )
    # Null once there is no more to learn.
    next_poll_at = models.DateTimeField(null=True, default=timezone.now, editable=False, db_index=True)
    polled_at = models.DateTimeField(null=True, editable=False)
    failures = models.PositiveIntegerField(default=0, editable=False)
    last_report = models.TextField(blank=True, editable=False)

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.market}" if self.is_market else "The JSON source"

    @property
    def is_market(self) -> bool:
        return self.kind != self.Kind.JSON


class Proposal(models.Model):
    """What a source said, for an admin to confirm."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="proposals")
    outcome = models.CharField(max_length=200, blank=True)
    known_at = models.DateTimeField(null=True)
    # When recorded prices settled on this outcome, if that was earlier.
    pinned_at = models.DateTimeField(null=True)
    summary = models.TextField()
    raw_reply = models.TextField()
    # The source has changed its answer, or contradicts the question's resolution.
    is_alert = models.BooleanField(default=False)
    is_pending = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["question"], condition=models.Q(is_pending=True), name="pending_proposals")]

    def __str__(self) -> str:
        return self.summary

    @property
    def is_plain(self) -> bool:
        """Whether it can be confirmed as it stands, with no decision by an organiser."""
        return bool(self.outcome and self.known_at and not self.is_alert)


class HostTurn(models.Model):
    """A host's rate limit: when it may next be sent a request.

    It is in the database so that all workers share it.
    """

    host = models.CharField(max_length=300, primary_key=True)
    free_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.host
