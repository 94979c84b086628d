"""A user's own latest forecasts, and the checks that pages make against them."""

from collections.abc import Iterable

from django.db.models import OuterRef, Subquery

from accounts.models import User
from markets.domain.errors import Conflict
from markets.models import Forecast, Question


def latest_forecasts(user: User, questions: Iterable[Question]) -> dict[int, Forecast]:
    """Return the user's latest forecast or withdrawal on each question, by question id."""
    newest_first = Forecast.objects.filter(question=OuterRef("pk"), participant__user=user).in_order().reverse()
    asked = Question.objects.filter(pk__in=[question.pk for question in questions])
    ids = asked.annotate(latest=Subquery(newest_first.values("pk")[:1])).values("latest")
    latest = Forecast.objects.filter(pk__in=ids).select_related("rationale", "guesses")
    return {each.question_id: each for each in latest}


def check_not_withdrawn(question: Question, user: User) -> None:
    """Refuse a second withdrawal from a page that was opened before the first.

    Only pages check this: a program may withdraw twice.
    """
    latest = latest_forecasts(user, [question]).get(question.pk)
    if latest and not latest.stated:
        raise Conflict(None, "You have already withdrawn your forecast, so nothing more was saved.", "withdrawn")


def has_scored_journal_forecast(question: Question, user: User) -> bool:
    """Say whether a journal already has the forecast that it scores on this question."""
    if not question.tournament.is_journal or question.closes_at is None:
        return False
    return question.forecasts.filter(participant__user=user).exists()


def check_not_fixed_in_journal(question: Question, user: User) -> None:
    if has_scored_journal_forecast(question, user):
        raise Conflict(None, "A journal keeps your first forecast, so this was not saved.", "frozen")
