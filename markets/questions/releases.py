"""Showing a hidden question: at its scheduled time, or when an organiser says so.

A scheduled question is a draft with a `release_at`, so whatever hides drafts hides it. Releasing is a write, which a
worker does.
"""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from markets.domain.errors import Conflict, Refused
from markets.domain.rounds import hours_phrase, least_time
from markets.models import Question, Tournament
from markets.models.rounds import stated_rules
from markets.storage.changes import lock_questions, lock_tournament, record_change
from markets.storage.signals import questions_published

MOST_AT_ONCE = 1000


def check_not_finished(tournament: Tournament) -> None:
    if tournament.finished_at:
        raise Conflict(None, "This tournament has finished, so it takes no new question.", "finished")


def check_time_to_answer(question: Question) -> None:
    """Refuse a question that leaves less time than a benchmark's rule gives a round.

    It would share the rounds' boards.
    """
    if question.round_id or question.closes_at is None or not (question.published or question.release_at):
        return
    now = timezone.now()
    seen_from = now if question.published else max(now, question.release_at or now)
    owed = least_time(stated_rules(question.tournament), seen_from)
    if owed and question.closes_at < seen_from + owed:
        raise Refused(
            "closes_at", f"Under this benchmark's rule, entrants get at least {hours_phrase(owed)} to answer."
        )


def apply_release_time(question: Question, changed: Collection[str], was_hidden: bool) -> None:
    """Make a new or edited question's visibility agree with its release time. The caller saves it.

    A new release time overrules `published`, and otherwise a change of `published` overrules the release time.
    """
    now = timezone.now()
    if "release_at" in changed and question.release_at:
        question.published = question.release_at <= now
    elif "published" in changed and not question.published:
        question.release_at = None
    if question.published and was_hidden:
        # An opening that is backdated in the same edit is deliberate, as it is on a new question.
        _release(question, now, keep_opening="opens_at" in changed and not question.release_at)
    if not question.published:
        question.released_at = None
        _check_schedule(question)
    elif "opens_at" in changed and question.release_at:
        _check_opens_once_seen(question, question.released_at)


@transaction.atomic
def publish_questions(questions: QuerySet[Question]) -> list[Question]:
    """Publish all of the questions or none, and return those that were still hidden."""
    hidden = questions.filter(published=False)
    if hidden.count() > MOST_AT_ONCE:
        raise Refused(None, f"At most {MOST_AT_ONCE:,} questions can be published at once.")
    locked = lock_questions(hidden)
    for tournament_id in sorted({question.tournament_id for question in locked}):
        tournament = lock_tournament(tournament_id)
        check_not_finished(tournament)
        own = [question for question in locked if question.tournament_id == tournament_id]
        _release_all(tournament, own, timezone.now())
        for question in own:
            check_time_to_answer(question)
    return locked


def release_due_questions() -> None:
    """Publish the scheduled questions whose time has come.

    It is safe to run twice, even at the same time.
    """
    due = Question.objects.awaiting_release().filter(release_at__lte=timezone.now())
    for tournament_id in set(due.order_by().values_list("tournament", flat=True)):
        with transaction.atomic():
            locked = lock_questions(due.filter(tournament=tournament_id))
            tournament, now = lock_tournament(tournament_id), timezone.now()
            # While this waited for the locks, the tournament may have finished, or a deadline passed.
            in_time = [question for question in locked if not question.has_missed_release(now)]
            if in_time and not tournament.finished_at:
                _release_all(tournament, in_time, now)


def _release_all(tournament: Tournament, questions: list[Question], now: datetime) -> None:
    for question in questions:
        question.tournament = tournament
        _release(question, now)
    written = ["published", "release_at", "released_at", "opens_at", "edited_at"]
    Question.objects.bulk_update(questions, written, batch_size=100)
    record_change(tournament.pk, questions)
    questions_published.send(Question, tournament_id=tournament.pk, questions=questions)


def _release(question: Question, now: datetime, keep_opening: bool = False) -> None:
    """Mark a hidden question as published now. The caller saves it.

    Nobody could see it until now, so its opening is moved up and no earlier time is scored.
    """
    if question.has_missed_release(now):
        raise Conflict("closes_at", f"The deadline of “{question}” passed while it was hidden. Give it a new one.")
    question.published, question.released_at = True, now
    if question.release_at and question.release_at > now:
        question.release_at = None
    is_over = question.closes_at is not None and question.closes_at <= now
    if question.opens_at and question.opens_at < now and not (is_over or keep_opening):
        question.opens_at = question.edited_at = now


def _check_schedule(question: Question) -> None:
    if question.release_at and question.closes_at and question.closes_at <= question.release_at:
        raise Refused("release_at", "The question must be released before its deadline.")
    _check_opens_once_seen(question, question.release_at)


def _check_opens_once_seen(question: Question, seen_from: datetime | None) -> None:
    if question.opens_at and seen_from and question.opens_at < seen_from:
        raise Refused("opens_at", "It cannot open before its release: it would be scored while nobody could see it.")
