"""What organisers did: a question's two append-only logs, hidden texts, and recorded acts."""

from collections import defaultdict

from django.db import models
from django.utils import timezone

from markets.domain.history import Amended, Extension
from markets.domain.phrases import outcome_phrase
from markets.domain.terms import LONGEST_REASON, TEXT_LIMITS
from markets.models.forecasts import Forecast
from markets.models.questions import Question
from markets.models.tournaments import Participant, Tournament


class Resolution(models.Model):
    """A decision on a question's outcome, in an append-only log.

    The latest row decides. A correction is a new row, and one with no outcome takes the resolution
    back.
    """

    question = models.ForeignKey(Question, models.PROTECT, related_name="resolutions")
    outcome = models.CharField(max_length=200, blank=True)
    # Null where there is no outcome, or where an imported one was known at some time after the close.
    known_at = models.DateTimeField(null=True)
    evidence = models.TextField()
    # Null for an import from the command line.
    author = models.ForeignKey(Participant, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return outcome_phrase(self.question.terms, self.outcome) or "taken back"


class AmendmentQuerySet(models.QuerySet["Amendment"]):
    def extensions(self) -> dict[int, list[Extension]]:
        """Return each question's extensions of its deadline, oldest first, by question id."""
        found = defaultdict(list)
        rows = self.exclude(closes_at=None).values_list("question", "created_at", "earlier_closes_at", "closes_at")
        for question_id, *times in rows:
            found[question_id].append(Extension(*times))
        return found

    def by_question(self) -> dict[int, list[Amended]]:
        """Return each question's amendments, oldest first, by question id."""
        found = defaultdict(list)
        for question_id, *fields in self.values_list("question", *Amended._fields):
            found[question_id].append(Amended(*fields))
        return found


class Amendment(models.Model):
    """A dated change to a question, in an append-only log.

    It is a clarification or, where it has deadlines, an extension and its reason. Either may also
    mend the title.
    """

    question = models.ForeignKey(Question, models.PROTECT, related_name="amendments")
    text = models.TextField()
    earlier_closes_at = models.DateTimeField(null=True)
    closes_at = models.DateTimeField(null=True)
    earlier_title = models.CharField(max_length=TEXT_LIMITS["title"], blank=True, default="", db_default="")
    title = models.CharField(max_length=TEXT_LIMITS["title"], blank=True, default="", db_default="")
    author = models.ForeignKey(Participant, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = AmendmentQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.heading

    @property
    def heading(self) -> str:
        return Amended(*(getattr(self, name) for name in Amended._fields)).heading


class Hiding(models.Model):
    """When a forecast's text was hidden, so that its author can be told. The text itself holds the reason."""

    forecast = models.OneToOneField(Forecast, models.CASCADE, primary_key=True, related_name="+")
    hidden_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Hiding of forecast {self.pk}"


class RecordedAct(models.Model):
    """An entry of the public record, for an act that leaves no other history. See `markets.domain.public_record`."""

    tournament = models.ForeignKey(Tournament, models.CASCADE, related_name="recorded_acts")
    made_at = models.DateTimeField(default=timezone.now)
    act = models.CharField(max_length=20)
    what = models.TextField()
    reason = models.CharField(max_length=LONGEST_REASON, blank=True)
    question = models.ForeignKey(Question, models.CASCADE, null=True, related_name="+")
    people = models.ManyToManyField(Participant, related_name="recorded_acts")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.act} at {self.made_at}"
