"""Finding the questions that someone has yet to be reminded of.

Each topic has a finder, which annotates its questions with the `moment` that makes them news.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from markets.models import Forecast, Participant, Proposal, Question, Reminder, Subscription
from markets.models.questions import QuestionQuerySet

# Twice the time between digests, so that a day's notice is left even for someone who has just had one.
CLOSING_SOON = timedelta(hours=48)
NEWS_FOR = timedelta(days=7)

Topic = Reminder.Topic


def unsent_reminders(subscription: Subscription, topic: Topic) -> QuerySet[Question, tuple[int, datetime]]:
    """Return the id and moment of each question not yet sent on this topic, earliest first."""
    now = timezone.now()
    told = subscription.reminders.filter(topic=topic, question=OuterRef("pk"), moment=OuterRef("moment"))
    recent = FINDERS[topic](subscription, now).filter(Q(moment__gt=now - NEWS_FOR))
    return recent.filter(~Exists(told)).order_by(F("moment"), "id").values_list("pk", F("moment"))


def forget_old_reminders() -> None:
    # The extra day allows for hosts whose clocks differ.
    old = Reminder.objects.filter(moment__lt=timezone.now() - NEWS_FOR - timedelta(days=1))
    if old.exists():
        old.delete()


def _closing_soon(subscription: Subscription, now: datetime) -> QuestionQuerySet:
    competes = Q(has_organised=False) | Q(tournament__organisers_compete=True)
    participations = _participations(subscription).filter(competes, disqualification="", tournament__is_journal=False)
    soon = _questions_in(participations).filter(closes_at__lte=now + CLOSING_SOON)
    return soon.unanswered_by(subscription.user).annotate(moment=F("closes_at"))


def _newly_resolved(subscription: Subscription, now: datetime) -> QuestionQuerySet:
    """Return the questions that they forecast here, and that resolved since they subscribed.

    A history that was imported under their name is no news to them.
    """
    participations = _participations(subscription).filter(tournament__is_journal=False)
    own = Forecast.objects.filter(question=OuterRef("pk"), participant__user=subscription.user, is_imported=False)
    decided = _questions_in(participations).filter(resolution__created_at__gte=subscription.wanted_since)
    decided = decided.exclude(resolution__outcome__in=["", "disputed"])
    return decided.filter(Exists(own)).annotate(moment=F("resolution__created_at"))


def _due_in_journal(subscription: Subscription, now: datetime) -> QuestionQuerySet:
    participations = _participations(subscription).filter(tournament__is_journal=True)
    return _questions_in(participations).unsettled().filter(closes_at__lte=now).annotate(moment=F("closes_at"))


def _waiting_to_be_resolved(subscription: Subscription, now: datetime) -> QuestionQuerySet:
    """Return the questions that wait for them, as an organiser, to resolve.

    A question can close months before its answer is due. Until then, only a source's answer makes
    it news.
    """
    participations = _participations(subscription).filter(is_organiser=True, tournament__is_journal=False)
    proposals = Proposal.objects.filter(question=OuterRef("pk"), is_pending=True).order_by("-id")
    moment = Coalesce(Subquery(proposals.values("created_at")[:1]), "due_at", "closes_at")
    return _questions_in(participations).awaiting_resolution().annotate(moment=moment).filter(Q(moment__lte=now))


def _participations(subscription: Subscription) -> QuerySet[Participant]:
    return Participant.objects.filter(user=subscription.user, removed_at=None, tournament__is_simulated=False)


def _questions_in(participations: QuerySet[Participant]) -> QuestionQuerySet:
    return Question.objects.filter(published=True, tournament__in=participations.values("tournament"))


FINDERS: dict[Topic, Callable[[Subscription, datetime], QuestionQuerySet]] = {
    Topic.CLOSING: _closing_soon,
    Topic.RESOLVED: _newly_resolved,
    Topic.JOURNAL: _due_in_journal,
    Topic.WAITING: _waiting_to_be_resolved,
}
