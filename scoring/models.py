import json
from dataclasses import fields
from typing import NamedTuple

from django.db import models
from django.urls import reverse
from django.utils import timezone

from markets.models import Participant, Question, Tournament
from markets.models.addresses import AddressField
from scoring.core.metrics.log import DEFAULT_CLIP
from scoring.core.metrics.transforms import NO_TRANSFORM
from scoring.core.outputs import Progress, Standings, TeamStandings
from scoring.core.rules import CHOICES, DEFAULT_MIN_ANSWERED, Rules

RULE_NAMES = tuple(field.name for field in fields(Rules))


def _choice(name: str, default: str, help_text: str = "") -> models.CharField:
    choices = [(value, value) for value in CHOICES[name]]
    return models.CharField(max_length=12, choices=choices, default=default, help_text=help_text)


class Board(models.Model):
    tournament = models.ForeignKey(Tournament, models.CASCADE, related_name="boards")
    slug = AddressField(max_length=80, blank=True, help_text="Its address. Made from the rules if empty.")
    title = models.CharField(max_length=100, blank=True, help_text="Made from the rules if empty.")
    is_primary = models.BooleanField("primary", default=False, help_text="The board that decides the tournament.")
    metric = _choice("metric", "brier", "brier and log score probabilities; interval and wis score ranges.")
    horizon = models.CharField(
        max_length=20,
        default="window",
        help_text="window, close, open, or an offset such as close-7d or open+24h.",
    )
    missing = _choice(
        "missing",
        "baseline",
        "baseline: it stands in for missing forecasts. common: only questions everyone answered. "
        "adjusted: an estimate, for entrants who join at different times.",
    )
    min_coverage = models.FloatField(default=0, help_text="From 0 to 1. Entrants who cover less are unranked.")
    reference = models.ForeignKey(
        Participant,
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Measure skill against this forecaster, who is then not ranked.",
    )
    brier_scale = _choice("brier_scale", "half", "half runs from 0 to 1, full from 0 to 2.")
    log_base = _choice("log_base", "e")
    clip = models.FloatField(
        null=True, blank=True, default=DEFAULT_CLIP, help_text="For log loss. If empty, 0% can cost infinity."
    )
    level = models.FloatField(default=0.9, help_text="The central interval that numeric boards look at.")
    bins = _choice("bins", "deciles", "How calibration is tabulated.")
    tag = models.JSONField(default=list, blank=True)
    transform = _choice(
        "transform",
        NO_TRANSFORM,
        "For interval and wis. log1p scores log(1 + x), so that the largest numbers do not decide.",
    )
    needs_price = models.BooleanField(
        default=False, help_text="Leave out each question on which the reference has no forecast."
    )
    min_active_coverage = models.FloatField(
        default=0, help_text="For adjusted, from 0 to 1. Entrants who cover less of their own stay are unranked."
    )
    min_answered = models.PositiveIntegerField(
        null=True,
        blank=True,
        help_text=f"For adjusted: the independent answers that a rank takes, {DEFAULT_MIN_ANSWERED} for a new board. "
        "For those still playing, half the busiest entrant's are enough.",
    )
    after_the_fact = models.BooleanField(default=False, editable=False)
    # Raised when the rules change, which voids the stored per-question results.
    revision = models.PositiveBigIntegerField(default=1, editable=False)
    # The tournament's revision that `published` reflects.
    scored_revision = models.PositiveBigIntegerField(default=0, editable=False)
    published = models.ForeignKey("BoardVersion", models.SET_NULL, null=True, editable=False, related_name="+")
    # Noted by the sweep, so that a stream of changes cannot hide how long the board has been behind.
    behind_since = models.DateTimeField(null=True, editable=False)
    # When the next question that ended early falls due, and so joins the claims.
    next_due_at = models.DateTimeField(null=True, editable=False)
    error = models.TextField(blank=True, editable=False)
    failed_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["tournament_id", "-is_primary", "id"]
        constraints = [
            models.UniqueConstraint(fields=["tournament", "slug"], name="one_board_per_slug"),
            models.UniqueConstraint(
                fields=["tournament"], condition=models.Q(is_primary=True), name="one_primary_board"
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        if self.is_primary:
            return self.tournament.get_absolute_url()
        return reverse("board", args=[self.tournament.slug, self.slug])

    @property
    def rules(self) -> Rules:
        rules = Rules(**{name: getattr(self, name) for name in RULE_NAMES})
        rules.check_reference(self.reference_id is not None)
        return rules

    @property
    def is_against_a_market(self) -> bool:
        return self.reference is not None and self.reference.kind == Participant.Kind.MARKET

    @property
    def is_stale(self) -> bool:
        return self.scored_revision < self.tournament.revision

    @property
    def why_stale(self) -> str | None:
        """Why the board is out of date, in words for readers. The error itself is only for organisers."""
        if not self.is_stale:
            return None
        if self.error:
            return "Rescoring failed, and will be tried again."
        return "A recent change is waiting to be rescored."


class ScoredQuestion(NamedTuple):
    """A question as a version scored it. It is stored as a JSON list, so the order of these fields is fixed."""

    question_id: int
    resolution_id: int
    # In microseconds, or the core's NO_OPENING.
    opens_at: int


class BoardVersion(models.Model):
    """A published board. It is written once, whole, and names people only by participant id."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    published_at = models.DateTimeField(default=timezone.now)
    # Both are JSON, kept as text because PostgreSQL's jsonb would reorder keys and rewrite numbers.
    standings = models.TextField()
    # A list of ScoredQuestion. With the forecasts up to
    # `last_forecast_id`, that is enough to account for any score of this version.
    scored_questions = models.TextField()
    last_forecast_id = models.BigIntegerField()
    # JSON: each entrant's rank before the scores last changed, which gives their movement.
    earlier_ranks = models.TextField(default="null")
    # JSON: the leaders' scores over the season.
    progress = models.TextField(default="null")
    # JSON: the teams' standings, if there are teams.
    teams = models.TextField(default="null")
    digest = models.CharField(max_length=64)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["board", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"Version {self.number}"

    def read_standings(self) -> Standings:
        return json.loads(self.standings)

    def read_progress(self) -> Progress | None:
        return json.loads(self.progress)

    def read_teams(self) -> TeamStandings | None:
        return json.loads(self.teams)

    def read_scored_questions(self) -> list[ScoredQuestion]:
        return [ScoredQuestion(*stored) for stored in json.loads(self.scored_questions)]


class ScoredPart(models.Model):
    """The packed results of some questions on one board. Derived: deleting these rows only costs time."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="+")
    stamp = models.CharField(max_length=64)
    # The id and revision of each question.
    keys = models.BinaryField()
    summaries = models.BinaryField()
    cells = models.BinaryField()
    ranges = models.BinaryField()
    crowd_statements = models.BinaryField()
    gaps = models.BinaryField(default=b"")
    retimed_cells = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return f"Part {self.pk} of board {self.board_id}"


class PreparedResult(models.Model):
    """Something expensive that a worker made for readers, such as a report card. Deleting it only costs time."""

    tournament = models.ForeignKey(Tournament, models.CASCADE, related_name="+")
    # The tournament's, when the work began.
    revision = models.PositiveBigIntegerField()
    key = models.CharField(max_length=64, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)
    size = models.PositiveBigIntegerField()
    # For a reply, its status and headers.
    details = models.JSONField()
    is_complete = models.BooleanField(default=False)
    # A refusal or a failure is only for the reader with this id, and only while they wait for it.
    failed_for = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return f"Prepared result {self.pk}"


class PreparedPiece(models.Model):
    """A part of a prepared result's content. The parts are in order of id."""

    result = models.ForeignKey(PreparedResult, models.CASCADE, related_name="pieces")
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"Piece {self.pk} of prepared result {self.result_id}"


class Heartbeat(models.Model):
    """One row, which says when a worker last ran the scheduler's sweep."""

    swept_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Swept at {self.swept_at}"


class QueuedQuestion(Question):
    """A proxy that gives the resolution queue its own page in the admin."""

    class Meta:
        proxy = True
        verbose_name = "question to resolve"
        verbose_name_plural = "resolution queue"


class MarketQuestion(Question):
    """A proxy that gives drafting from a market its own page in the admin."""

    class Meta:
        proxy = True
        verbose_name_plural = "question from a market"
