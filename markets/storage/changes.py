"""Locks, how long a transaction waits for them, and revisions.

To rule out deadlocks, a transaction locks questions first, in order of id, and their tournament
last. On SQLite the locks are no-ops: its transactions start by taking the one write lock.

A forecast bears the time at which it arrived, so it waits for a lock rather than be lost, but not
for ever.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TypeVar

from django.conf import settings
from django.db import InternalError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from psycopg.errors import DeadlockDetected, IdleInTransactionSessionTimeout, LockNotAvailable

from markets.domain.errors import Busy
from markets.domain.history import LONGEST_WAIT
from markets.models import Question, TeamMember, Tournament
from markets.storage.signals import tournament_changed

Result = TypeVar("Result")

TIME_TO_COMMIT = timedelta(seconds=15)
LONGEST_PAUSE_SECONDS = 10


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


@contextmanager
def brief_transaction(lock_milliseconds: int | None = None) -> Iterator[None]:
    """Open a transaction that PostgreSQL ends, freeing its locks, if this process freezes in it.

    Use it for one that others wait on. `lock_milliseconds` limits its own wait for each lock there.
    """
    limits = {} if lock_milliseconds is None else {"lock_timeout": f"{lock_milliseconds}ms"}
    if not connection.in_atomic_block:
        limits["idle_in_transaction_session_timeout"] = f"{LONGEST_PAUSE_SECONDS}s"
    try:
        with transaction.atomic():
            if limits and connection.vendor == "postgresql":
                _execute("; ".join(f"SET LOCAL {name} = '{value}'" for name, value in limits.items()))
            yield
    except InternalError as error:
        if isinstance(error.__cause__, IdleInTransactionSessionTimeout):
            raise OperationalError(*error.args) from error
        raise


def commit_with_retries(write: Callable[[], Result], arrived_at: datetime) -> Result:
    """Run `write` in a transaction, and retry whenever it times out on a lock or deadlocks.

    Raise `Busy`, with nothing stored, once it is too long after `arrived_at`.
    """
    last_moment = arrived_at + LONGEST_WAIT - TIME_TO_COMMIT
    while (seconds_left := (last_moment - timezone.now()).total_seconds()) > 0:
        try:
            result = _attempt(write, min(seconds_left, settings.LOCK_SECONDS), last_moment)
        except OperationalError as error:
            if not _is_lock_failure(error):
                raise
        else:
            return result
    raise _busy_error()


def _attempt(write: Callable[[], Result], lock_seconds: float, last_moment: datetime) -> Result:
    milliseconds = max(1, round(1000 * lock_seconds))
    if connection.vendor == "sqlite":
        _execute(f"PRAGMA busy_timeout = {milliseconds}")
    with brief_transaction(milliseconds):
        result = write()
        if timezone.now() > last_moment:
            raise _busy_error()
        return result


def _execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)


def _is_lock_failure(error: OperationalError) -> bool:
    cause = error.__cause__
    is_busy = isinstance(cause, sqlite3.Error) and cause.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return is_busy or isinstance(cause, LockNotAvailable | DeadlockDetected)


def _busy_error() -> Busy:
    return Busy(None, "The database was busy for too long, so nothing was stored. Send it again.", "unavailable")
