import struct
from collections.abc import Sequence

from django.db import models
from django.db.models import F, Prefetch, Q
from django.db.models.functions import Left
from django.utils import timezone
from django.utils.functional import cached_property

from accounts.models import User, Viewer
from markets.domain.history import is_in_time, last_moment_in_time
from markets.domain.later_options import NOT_OFFERED, to_plain_forecast
from markets.domain.terms import LONGEST_REASON
from markets.models.questions import Question
from markets.models.tournaments import Participant, Tournament

# Bots post whole research reports.
LONGEST_NOTE = 200_000
NOTES_ON_A_PAGE, LONGEST_EXCERPT = 10, 5000


def pack(values: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(values)}d", *values)


def too_late(question: Question) -> Q:
    """Return a filter for the forecasts that the question's resolution leaves too late to score."""
    last_moment = last_moment_in_time(question.closes_at, question.known_at)
    return Q(submitted_at__gt=last_moment) if last_moment else Q(pk__in=[])


class ForecastQuerySet(models.QuerySet["Forecast"]):
    def in_order(self) -> "ForecastQuerySet":
        """Sort by time of submission, oldest first.

        Ids will not do: a forecast that waited for a lock can have a higher id than a later one.
        """
        return self.order_by(F("submitted_at").asc(nulls_first=True), "id")

    def for_display(self, viewer: Viewer) -> "ForecastQuerySet":
        """Load what showing the forecasts takes, with only the notes that the viewer may read.

        The caller has checked that the forecasts are not sealed from the viewer.
        """
        return self._load_for_display(Prefetch("notes", Note.objects.readable_by(viewer), "loaded_notes"))

    def for_display_with_excerpts(self, viewer: Viewer) -> "ForecastQuerySet":
        """Load what `for_display` does, but only an `excerpt` of each of the latest notes.

        One note more than a page shows is loaded, to tell whether there are earlier ones.
        """
        excerpts = Note.objects.readable_by(viewer).defer("text").annotate(excerpt=Left("text", LONGEST_EXCERPT + 1))
        return self._load_for_display(
            Prefetch("notes", excerpts.order_by("-id")[: NOTES_ON_A_PAGE + 1], "loaded_notes")
        )

    def _load_for_display(self, notes: Prefetch) -> "ForecastQuerySet":
        return self.select_related("question__resolution", "participant", "rationale").prefetch_related(notes)


class Forecast(models.Model):
    """One forecast, in an append-only log. An update or a withdrawal is a new row."""

    question = models.ForeignKey(Question, models.PROTECT, related_name="forecasts")
    participant = models.ForeignKey(Participant, models.PROTECT, related_name="forecasts")
    # Null only for an imported forecast without a time, which stands for the whole window.
    submitted_at = models.DateTimeField(null=True)
    # Later than `submitted_at` by any wait for a lock. Null for imports, and for forecasts from before it was kept.
    stored_at = models.DateTimeField(null=True)
    # Little-endian doubles, so that millions of rows reach numpy unparsed. Empty for a withdrawal.
    packed_values = models.BinaryField()
    is_imported = models.BooleanField(default=False)

    objects = ForecastQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["participant", "question"], name="forecasts_of_one_on_one")]

    def __str__(self) -> str:
        return f"Forecast {self.pk}"

    @property
    def stated(self) -> tuple[float, ...]:
        """The forecast's numbers, which are empty for a withdrawal."""
        values = struct.unpack(f"<{len(self.packed_values) // 8}d", self.packed_values)
        # Only a forecast with an option that was not offered costs a query for its question.
        return (
            to_plain_forecast(self.question.terms, values, self.question.outcome) if NOT_OFFERED in values else values
        )

    @property
    def guessed(self) -> list[float | str]:
        guesses = getattr(self, "guesses", None)
        return guesses.values if guesses else []

    @property
    def is_too_late(self) -> bool:
        if self.submitted_at is None:
            return False
        return not is_in_time(self.submitted_at, self.question.closes_at, self.question.known_at)

    @property
    def shown_rationale(self) -> str:
        rationale = getattr(self, "rationale", None)
        return rationale.text if rationale and not rationale.is_hidden else ""

    @property
    def has_hidden_text(self) -> bool:
        return any(each and each.is_hidden for each in (getattr(self, "rationale", None), *self.loaded_notes))

    @property
    def hidden_reason(self) -> str:
        """Why its text was hidden.

        It is empty if none is hidden, or if that was done before a reason was needed.
        """
        texts = (getattr(self, "rationale", None), *self.loaded_notes)
        return next((text.hidden_reason for text in texts if text and text.is_hidden), "")

    @property
    def shown_notes(self) -> list["Note"]:
        return sorted((note for note in self.loaded_notes if not note.is_hidden), key=lambda note: note.pk)

    @property
    def latest_notes(self) -> list["Note"]:
        return self.shown_notes[-NOTES_ON_A_PAGE:]

    @property
    def has_earlier_notes(self) -> bool:
        return len(self.shown_notes) > NOTES_ON_A_PAGE

    @cached_property
    def loaded_notes(self) -> list["Note"]:
        """The forecast's notes. `for_display` presets this to those that its viewer may read."""
        return list(self.notes.all())


class Rationale(models.Model):
    """A forecast's reasoning, stored apart from the log so that it can be erased."""

    forecast = models.OneToOneField(Forecast, models.CASCADE, primary_key=True, related_name="rationale")
    text = models.TextField()
    is_hidden = models.BooleanField(default=False)
    hidden_reason = models.CharField(max_length=LONGEST_REASON, blank=True, db_default="")

    def __str__(self) -> str:
        return f"Rationale of forecast {self.pk}"


class Guesses(models.Model):
    """The low, middle and high guess that a forecast was made from. Only their author sees them."""

    forecast = models.OneToOneField(Forecast, models.CASCADE, primary_key=True, related_name="guesses")
    # Numbers, options' names, or dates and times in the tournament's zone.
    values = models.JSONField()

    class Meta:
        verbose_name_plural = "guesses"

    def __str__(self) -> str:
        return f"Guesses behind forecast {self.pk}"


class NoteQuerySet(models.QuerySet["Note"]):
    def readable_by(self, viewer: Viewer) -> "NoteQuerySet":
        readable = Q(is_private=False)
        if isinstance(viewer, User):
            readable |= Q(forecast__participant__user=viewer)
            readable |= Q(forecast__participant__tournament__in=Tournament.objects.organised_by(viewer))
        return self.filter(readable)


class Note(models.Model):
    """A dated remark by a forecast's author, added after it and sealed with it."""

    forecast = models.ForeignKey(Forecast, models.CASCADE, related_name="notes")
    text = models.TextField(max_length=LONGEST_NOTE)
    is_hidden = models.BooleanField(default=False)
    hidden_reason = models.CharField(max_length=LONGEST_REASON, blank=True, db_default="")
    # Only its author and the organisers read it, even once the forecast is unsealed.
    is_private = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = NoteQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Note on forecast {self.forecast_id}"


class SubmissionKey(models.Model):
    """An idempotency key, with what was stored under it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=255)
    fingerprint = models.CharField(max_length=64)
    forecast_ids = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_submission_per_key")]

    def __str__(self) -> str:
        return self.key


class SigningKey(models.Model):
    """The key that signs receipts and bundles.

    Its one row is in the database so that every host signs alike and every backup has it.
    """

    secret = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "The signing key"
