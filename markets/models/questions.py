from datetime import datetime
from typing import Any

from django.apps import apps
from django.db import models
from django.db.models import OuterRef, Q, Subquery
from django.db.models.functions import Coalesce, Length
from django.urls import reverse
from django.utils import timezone

from accounts.models import User, Viewer
from markets.domain.history import is_in_time
from markets.domain.terms import NON_OUTCOMES, TERM_NAMES, TEXT_LIMITS, Terms
from markets.domain.types import TYPES, QuestionType, type_named
from markets.domain.validity import status_of
from markets.models.tournaments import Tournament

HIDDEN_STATUSES = ("draft", "scheduled")
STATUSES = (*HIDDEN_STATUSES, "open", "closed", "resolved", "annulled", "disputed")
# For a question from before origins were recorded. Until someone forecasts it here, any bundle can claim it.
UNKNOWN_ORIGIN = "unknown"


def unsealed() -> Q:
    """Return a filter for the questions that have closed or ever resolved, which ends the seal."""
    return Q(first_resolved_at__isnull=False) | Q(closes_at__lt=timezone.now())


def asked_at(created_at: datetime, released_at: datetime | None, edited_at: datetime | None) -> datetime:
    """Return the moment from which entrants could read a published question as it now stands."""
    return max(filter(None, (created_at, released_at, edited_at)))


class QuestionQuerySet(models.QuerySet["Question"]):
    def visible_to(self, viewer: Viewer) -> "QuestionQuerySet":
        return self.filter(
            Q(published=True, tournament__in=Tournament.objects.visible_to(viewer))
            | Q(tournament__in=Tournament.objects.organised_by(viewer))
        )

    def with_forecasts_visible_to(self, viewer: Viewer) -> "QuestionQuerySet":
        """Keep the questions on which the viewer may see other people's forecasts."""
        overseen = Tournament.objects.organised_by(viewer).filter(organisers_compete=False, models_compete=False)
        return self.visible_to(viewer).filter(unsealed() | Q(tournament__open_crowd=True) | Q(tournament__in=overseen))

    def weighted(self) -> "QuestionQuerySet":
        return self.filter(published=True, weight__gt=0)

    def unsettled(self) -> "QuestionQuerySet":
        return self.filter(Q(resolution__isnull=True) | Q(resolution__outcome__in=["", "disputed"]), published=True)

    def with_status(self, status: str) -> "QuestionQuerySet":
        if status in HIDDEN_STATUSES:
            return self.filter(published=False, release_at__isnull=status == "draft")
        if status == "open":
            return self.filter(~unsealed(), published=True)
        if status == "closed":
            undecided = Q(resolution__isnull=True) | Q(resolution__outcome="")
            return self.filter(unsealed(), undecided, published=True)
        if status == "resolved":
            return self.filter(resolution__isnull=False).exclude(resolution__outcome__in=["", *NON_OUTCOMES])
        return self.filter(resolution__outcome=status)

    def awaiting_release(self) -> "QuestionQuerySet":
        """Keep the scheduled questions that can still be released."""
        return self.with_status("scheduled").filter(closes_at__gt=timezone.now(), tournament__finished_at=None)

    def unanswered_by(self, user: User) -> "QuestionQuerySet":
        """Keep the open questions that the user may answer, and has no standing forecast on."""
        forecasts = apps.get_model("markets", "Forecast").objects
        own = forecasts.filter(question=OuterRef("pk"), participant__user=user).in_order().reverse()
        size = Subquery(own.annotate(size=Length("packed_values")).values("size")[:1])
        enterable = self.filter(tournament__in=Tournament.objects.enterable_by(user))
        return enterable.with_status("open").alias(standing=Coalesce(size, 0)).filter(standing=0)

    def awaiting_resolution(self) -> "QuestionQuerySet":
        proposed = apps.get_model("markets", "Proposal").objects.filter(is_pending=True).values("question")
        return self.with_status("closed") | self.with_status("disputed") | self.filter(pk__in=proposed)


class Question(models.Model):
    tournament = models.ForeignKey(Tournament, models.CASCADE, related_name="questions")
    key = models.CharField(
        max_length=TEXT_LIMITS["key"],
        blank=True,
        help_text="Its name in files. Made from the title if empty.",
    )
    title = models.CharField(max_length=TEXT_LIMITS["title"], blank=True, help_text="The question, in full.")
    criteria = models.TextField(
        max_length=TEXT_LIMITS["criteria"],
        blank=True,
        help_text="What exactly counts, so that two strangers would resolve it the same way.",
    )
    source_name = models.CharField(max_length=TEXT_LIMITS["source_name"], blank=True)
    source_url = models.CharField("source address", max_length=TEXT_LIMITS["source_url"], blank=True)
    source_instructions = models.TextField(
        "what to read there", max_length=TEXT_LIMITS["source_instructions"], blank=True
    )
    source_fallback = models.TextField("if the source fails", max_length=TEXT_LIMITS["source_fallback"], blank=True)
    type = models.CharField(max_length=12, choices=[(name, name) for name in TYPES], default="binary")
    options = models.JSONField(default=list, blank=True)
    edges = models.JSONField(default=list, blank=True)
    quantiles = models.JSONField(default=list, blank=True)
    unit = models.CharField(max_length=TEXT_LIMITS["unit"], blank=True)
    scale = models.FloatField(
        null=True,
        blank=True,
        help_text="Its loss is divided by this, so that different units can share a board.",
    )
    opens_at = models.DateTimeField(null=True, blank=True)
    closes_at = models.DateTimeField("deadline", null=True, blank=True)
    due_at = models.DateTimeField(null=True, blank=True)
    baseline = models.JSONField(default=list, blank=True)
    baseline_source = models.CharField(
        max_length=TEXT_LIMITS["baseline_source"],
        blank=True,
        help_text="Where the baseline came from: which past cases, and by what rule.",
    )
    weight = models.FloatField(default=1, help_text="0 marks practice questions and those used for tuning.")
    weight_reason = models.CharField(
        max_length=TEXT_LIMITS["weight_reason"],
        blank=True,
        help_text="Public. Needed unless the weight is 1.",
    )
    group = models.CharField(
        max_length=TEXT_LIMITS["group"],
        blank=True,
        help_text="Questions that stand or fall together share a group, and count as one piece of evidence.",
    )
    tags = models.JSONField(default=list, blank=True)
    published = models.BooleanField(
        default=True, help_text="A published question takes forecasts at once. Only organisers see a draft."
    )
    # A draft with a release time is a scheduled question.
    release_at = models.DateTimeField(null=True, blank=True)
    # When it stopped being hidden, if it ever was.
    released_at = models.DateTimeField(null=True, editable=False)
    round = models.ForeignKey("markets.Round", models.RESTRICT, null=True, editable=False, related_name="questions")
    # The key and slug of the tournament whose bundle brought it. Only that one's later bundles may add to it.
    copied_from = models.CharField(max_length=150, blank=True, editable=False)
    # Other keys and wordings that files have given it, by which a later import finds it.
    imported_as = models.JSONField(default=list, editable=False)
    # When its terms last changed. A forecast that was already on its way answers another question.
    edited_at = models.DateTimeField(null=True, editable=False)
    frozen_at = models.DateTimeField(null=True, editable=False)
    first_resolved_at = models.DateTimeField(null=True, editable=False)
    has_imported_forecasts = models.BooleanField(default=False, editable=False)
    # The date of the newest data that was read for it, under the tournament's rule for revisions.
    newest_version = models.DateField(null=True, editable=False)
    # The latest row of the resolution log.
    resolution = models.ForeignKey("markets.Resolution", models.PROTECT, null=True, editable=False, related_name="+")
    # Raised by anything that can change this question's scores.
    revision = models.PositiveBigIntegerField(default=1, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = QuestionQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["tournament", "key"], name="one_question_per_key")]
        indexes = [models.Index(fields=["release_at"], condition=Q(published=False), name="scheduled_questions")]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("question", args=[self.tournament.slug, self.pk])

    @property
    def terms(self) -> Terms:
        stored = {name: getattr(self, name) for name in TERM_NAMES}
        terms: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
        }
        # Only edges can be dates, and fetching the tournament may cost a query.
        return Terms(**terms, zone=self.tournament.zone) if self.edges else Terms(**terms)

    @property
    def kind(self) -> QuestionType:
        return type_named(self.type)

    @property
    def is_frozen(self) -> bool:
        """Whether its terms are fixed: by a forecast, by a resolution, or by being in a round.

        A round's questions are frozen from the start, or its draw could be undone.
        """
        return bool(self.frozen_at or self.first_resolved_at or self.round_id)

    @property
    def outcome(self) -> str:
        return self.resolution.outcome if self.resolution else ""

    @property
    def known_at(self) -> datetime | None:
        return self.resolution.known_at if self.resolution else None

    @property
    def status(self) -> str:
        if not self.published:
            return "scheduled" if self.release_at else "draft"
        if self.outcome:
            return status_of(self.outcome)
        return "open" if self.takes_forecasts_at(timezone.now()) else "closed"

    @property
    def visible_since(self) -> datetime:
        return self.released_at or self.created_at

    def has_missed_release(self, moment: datetime | None = None) -> bool:
        """Say whether the question was scheduled, but its deadline came before its release."""
        is_waiting = self.release_at is not None and self.released_at is None
        return is_waiting and self.closes_at is not None and self.closes_at <= (moment or timezone.now())

    def takes_forecasts_at(self, moment: datetime) -> bool:
        return self.first_resolved_at is None and self.took_forecasts_at(moment)

    def took_forecasts_at(self, moment: datetime) -> bool:
        """Say whether the question took forecasts at that moment, even if it has resolved since."""
        return self.published and is_in_time(moment, self.closes_at, self.first_resolved_at)
