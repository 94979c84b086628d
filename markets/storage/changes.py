"""Locks and revisions.

To rule out deadlocks, a transaction locks questions first, in order of id, and their tournament last.
On SQLite the locks are no-ops: its transactions start by taking the one write lock.
"""

from collections.abc import Iterable

from django.db.models import F, QuerySet
from django.utils import timezone

from markets.models import Question, TeamMember, Tournament
from markets.storage.signals import tournament_changed


def lock_questions(questions: QuerySet[Question]) -> list[Question]:
    return list(questions.select_for_update(no_key=True, of=["self"]).order_by("id"))


def lock_question(question: Question) -> Question:
    [locked] = lock_questions(Question.objects.filter(pk=question.pk))
    return locked


def lock_tournament(tournament_id: int) -> Tournament:
    return Tournament.objects.select_for_update(no_key=True).get(pk=tournament_id)


def record_change(tournament_id: int, questions: Iterable[Question] = ()) -> None:
    """Raise the revision of the tournament and of the given questions, so that they are rescored.

    The caller has locked the questions.
    """
    Question.objects.filter(pk__in=[question.pk for question in questions]).update(revision=F("revision") + 1)
    Tournament.objects.filter(pk=tournament_id).update(revision=F("revision") + 1, changed_at=timezone.now())
    tournament_changed.send(Tournament, tournament_id=tournament_id)


def has_begun(tournament: Tournament) -> bool:
    """Say whether the tournament has had its first forecast, which fixes its settings and teams."""
    return tournament.questions.filter(frozen_at__isnull=False).exists()


def freeze(questions: Iterable[Question]) -> None:
    """Freeze the questions that are getting their first forecast from an entrant.

    If one of them has weight, its tournament's boards freeze too.
    """
    fresh = [question for question in questions if question.frozen_at is None]
    if not fresh:
        return
    now = timezone.now()
    Question.objects.filter(pk__in=[question.pk for question in fresh]).update(frozen_at=now)
    for tournament_id in sorted({question.tournament_id for question in fresh}):
        tournament = lock_tournament(tournament_id)
        _drop_removed_from_teams(tournament, fresh)
        weighted = any(question.weight > 0 for question in fresh if question.tournament_id == tournament_id)
        if weighted and tournament.boards_frozen_at is None:
            tournament.boards_frozen_at = now
            if tournament.questions_at_start is None:
                tournament.questions_at_start = Question.objects.filter(tournament=tournament).weighted().count()
            tournament.save(update_fields=["boards_frozen_at", "questions_at_start"])


def _drop_removed_from_teams(tournament: Tournament, fresh: list[Question]) -> None:
    """Delete removed participants from their teams, if this is the tournament's first forecast.

    They have no losses to leave in their team.
    """
    removed = TeamMember.objects.of(tournament.pk).exclude(participant__removed_at=None)
    frozen_before = tournament.questions.exclude(frozen_at=None).exclude(pk__in=[question.pk for question in fresh])
    if removed.exists() and not frozen_before.exists():
        removed.delete()
        record_change(tournament.pk)
