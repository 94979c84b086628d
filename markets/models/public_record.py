from django.db import models
from django.utils import timezone

from markets.domain.terms import LONGEST_REASON
from markets.models.questions import Question
from markets.models.tournaments import Participant, Tournament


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
