import uuid
from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from markets.domain.rounds import Candidate, Rule, StatedRule, round_name, running_notices
from markets.models.tournaments import Tournament


class RoundRule(models.Model):
    """A stored rule by which a benchmark draws its rounds.

    It is never edited: a change ends it, and states another.
    """

    tournament = models.ForeignKey(Tournament, models.CASCADE, related_name="round_rules")
    number = models.PositiveIntegerField()
    terms = models.JSONField()
    # The same for all of a tournament's rules, so that restating one draws nothing new.
    seed = models.CharField(max_length=64)
    first_round_at = models.DateTimeField()
    next_round_at = models.DateTimeField()
    stated_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["tournament", "number"], name="one_rule_per_number")]

    def __str__(self) -> str:
        return f"Rule {self.number}"

    @property
    def rule(self) -> Rule:
        return Rule(**self.terms)

    @property
    def hours_apply_from(self) -> datetime:
        """When rounds begin to give this rule's time to answer.

        That is at once, unless the time is shorter than before, which takes notice.
        """
        notices = running_notices(stated_rules(self.tournament)[: self.number], self.stated_at)
        return notices[-1].until if notices else self.stated_at

    def latest_scheduled_time(self, moment: datetime) -> datetime:
        """Return the last of the rule's scheduled times at or before the moment."""
        interval: timedelta = self.rule.interval
        return self.first_round_at + interval * ((moment - self.first_round_at) // interval)


def stated_rules(tournament: Tournament) -> list[StatedRule]:
    """Return every rule that the tournament has had, oldest first."""
    return [StatedRule(stated.stated_at, stated.rule) for stated in tournament.round_rules.all()]


class Round(models.Model):
    """A set of markets that are asked together.

    It waits for its pool, then for its questions, and is then open. Only open rounds are public.
    """

    LARGE_FIELDS = ("search", "pool", "drawn")

    tournament = models.ForeignKey(Tournament, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    is_hand_picked = models.BooleanField()
    # Null for a round that is made of the markets at `addresses`.
    rule = models.ForeignKey(RoundRule, models.RESTRICT, null=True, related_name="rounds")
    addresses = models.JSONField(default=list)
    scheduled_at = models.DateTimeField()
    # How far the search for its pool had got when a venue failed.
    search = models.JSONField(default=dict)
    # When the search that gave its pool began.
    pooled_at = models.DateTimeField(null=True)
    pool = models.JSONField(default=list)
    pool_size = models.PositiveIntegerField(default=0)
    # The drawn markets in full, until they have become questions.
    drawn = models.JSONField(default=list)
    # Each venue, address or drawn market that was left out of the round, with the reason.
    left_out = models.JSONField(default=dict)
    opens_at = models.DateTimeField(null=True)
    closes_at = models.DateTimeField(null=True)
    # Opened by a release that let a round give less time than the rule, so `verify` only reports that.
    predates_notice = models.BooleanField(default=False)
    # Null once it is open, or has been given up.
    next_try_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    # An organiser has seen this error. It is shown again if it changes.
    is_dismissed = models.BooleanField(default=False)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["tournament", "is_hand_picked", "number"], name="one_round_per_number")
        ]

    def __str__(self) -> str:
        return f"Round {self.name}"

    @property
    def name(self) -> str:
        return round_name(self.number, self.is_hand_picked)

    @property
    def tag(self) -> str:
        return f"round:{self.name}"

    @property
    def chosen(self) -> str:
        if self.rule_id is None:
            return "addresses"
        return "by_hand" if self.is_hand_picked else "by_rule"

    @property
    def status(self) -> str:
        if self.opens_at and self.closes_at:
            return "open" if timezone.now() <= self.closes_at else "closed"
        if self.next_try_at is None:
            return "failed"
        return "retrying" if self.failures else "opening"

    @property
    def candidates(self) -> list[Candidate]:
        return [Candidate.from_json(row) for row in self.pool]


class PriceLookup(models.Model):
    """A round's question whose price at the deadline has still to be read from the venue's history."""

    question = models.OneToOneField("markets.Question", models.CASCADE, primary_key=True, related_name="+")
    next_try_at = models.DateTimeField(db_index=True)
    failures = models.PositiveIntegerField(default=0)
    # Those of the failures in which the venue answered, with an empty history.
    empty_replies = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"The price of question {self.pk}"


class PoolPreview(models.Model):
    """A search for the markets that meet a rule that is being tried out, which a worker runs."""

    # It cannot be guessed, since one for a new benchmark has no tournament to guard it.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    tournament = models.ForeignKey(Tournament, models.CASCADE, null=True, related_name="+")
    terms = models.JSONField()
    # The form's fields as a query string, so that the page can show them again.
    typed = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # Null once it has its result.
    next_try_at = models.DateTimeField(null=True, default=timezone.now)
    result = models.JSONField(null=True)
    is_collected = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Preview {self.pk}"
