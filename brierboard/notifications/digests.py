"""Writing each person's digest of reminders, and sending it at most once.

The email is plain text, and no header holds anything that a user wrote.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.conf import settings
from django.core.cache import caches
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend
from django.urls import reverse
from django.utils import timezone

from accounts.mail import MAIL_ERRORS, REFUSALS, log_failure, mail_connection
from accounts.models import User
from brierboard.notifications import subscriptions
from brierboard.notifications.links import absolute_url
from brierboard.notifications.reminders import forget_old_reminders, unsent_reminders
from brierboard.notifications.subscriptions import Contents
from markets.domain.plain_messages import local_text, one_line
from markets.models import Question, Reminder, Subscription, Tournament
from markets.storage.jobs import LeasedJob
from scoring.pipeline.rescoring import boards_behind
from scoring.presenting.formats import counted
from scoring.services.own_results import OwnResults

logger = logging.getLogger(__name__)

# Stops a slow mail server from filling the worker, which sources and webhooks share. The next sweep
# carries on.
SECONDS_PER_SWEEP = 10
MOST_LISTED = 10


def send_due_digests() -> None:
    forget_old_reminders()
    if obstacle := subscriptions.why_none_are_sent():
        _log_why_none_are_sent(obstacle)
        return
    subscriptions.subscribe_the_newly_confirmed()
    stops_at = time.monotonic() + SECONDS_PER_SWEEP
    for subscription_id in DIGESTS.claim():
        DIGESTS.run(subscription_id)
        if time.monotonic() > stops_at:
            return


def _send_to(subscription_id: int) -> None:
    if subscription := Subscription.objects.filter(pk=subscription_id).select_related("user").first():
        send_digest(subscription)


def send_digest(subscription: Subscription) -> None:
    address, contents = subscriptions.confirmed_address(subscription.user), _digest_contents(subscription)
    if not address or not contents or _is_still_being_resolved(contents):
        return
    message = digest_mail(subscription, address, contents)
    try:
        with mail_connection() as connection:
            _record_and_send(subscription, contents, message, connection)
    except MAIL_ERRORS as error:
        log_failure(error)
        subscriptions.try_again_later(subscription)


def _record_and_send(
    subscription: Subscription, contents: Contents, message: EmailMessage, connection: BaseEmailBackend
) -> None:
    """Record the digest and send it. If the mail server refuses it, undo the record."""
    sent_at = timezone.now()
    if not subscriptions.record_digest(subscription, contents, sent_at):
        return
    try:
        connection.send_messages([message])
    except REFUSALS as error:
        log_failure(error)
        subscriptions.undo_digest(subscription, sent_at)
    except MAIL_ERRORS as error:
        logger.error("Mail could not be sent, or went unacknowledged. This digest will not be tried again: %r", error)


def _digest_contents(subscription: Subscription) -> Contents:
    questions = {topic: unsent_reminders(subscription, topic) for topic in Reminder.Topic}
    # A result waits for its score, unless scoring has failed.
    being_scored = boards_behind().filter(error="").values("tournament")
    questions[Reminder.Topic.RESOLVED] = questions[Reminder.Topic.RESOLVED].exclude(tournament__in=being_scored)
    found = {topic: list(own) for topic, own in questions.items()}
    return {topic: rows for topic, rows in found.items() if rows}


def _is_still_being_resolved(contents: Contents) -> bool:
    """Say whether the digest's results are all so recent that it should wait.

    That gives an organiser time to finish a run of resolutions, and to correct a slip.
    """
    moments = [moment for _, moment in contents.get(Reminder.Topic.RESOLVED, ())]
    return bool(moments) and min(moments) > timezone.now() - subscriptions.check_interval()


def _log_why_none_are_sent(obstacle: str) -> None:
    """Log why no reminders are sent, once a day, if the operator has set up mail."""
    if settings.SENDS_EMAIL and caches["memory"].add("told-why-no-reminders", True, timeout=86_400):
        logger.warning("No reminders are sent, because %s.", obstacle)


DIGESTS = LeasedJob(
    Subscription, "next_look_at", subscriptions.check_interval, subscriptions.next_subscriptions, _send_to
)


class Section(NamedTuple):
    """How one topic of reminders is worded in a digest."""

    heading: str
    # The subject line has a count of `noun`, followed by `summary`.
    noun: str
    summary: str
    # Writes the paragraphs about one tournament's questions.
    paragraphs: Callable[[User, Tournament, Sequence[Question]], list[str]]
    # The URL name of the page that lists all of this topic's questions.
    route: str


def digest_mail(subscription: Subscription, address: str, contents: Contents) -> EmailMessage:
    user, unsubscribe = subscription.user, absolute_url(reverse("unsubscribe", args=[subscription.secret]))
    summaries, paragraphs = [], [f"Hello {one_line(user.username)},"]
    for topic, rows in contents.items():
        section = SECTIONS[topic]
        summaries.append(f"{counted(len(rows), section.noun)} {section.summary}")
        paragraphs += _section_paragraphs(section, user, [question_id for question_id, _ in rows])
    paragraphs.append(f"-- \nYou get at most one of these a day. To stop them:\n{unsubscribe}\n")
    headers = {
        # RFC 8058: a mail program may unsubscribe by posting to the address, with no page between.
        "List-Unsubscribe": f"<{unsubscribe}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        "Auto-Submitted": "auto-generated",
    }
    subject = settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + ", ".join(summaries)
    return EmailMessage(subject, "\n\n".join(paragraphs), to=[address], headers=headers)


def _section_paragraphs(section: Section, user: User, ids: list[int]) -> list[str]:
    listed = ids[:MOST_LISTED]
    questions = Question.objects.filter(pk__in=listed).select_related("tournament", "resolution")
    by_tournament = defaultdict(list)
    for question in sorted(questions, key=lambda question: listed.index(question.pk)):
        by_tournament[question.tournament].append(question)
    paragraphs = [f"{section.heading}\n{'=' * len(section.heading)}"]
    for tournament, own in by_tournament.items():
        paragraphs += section.paragraphs(user, tournament, own)
    if len(ids) > len(listed):
        paragraphs.append(f"And {len(ids) - len(listed):,} more: {absolute_url(reverse(section.route))}")
    return paragraphs


def _closing_paragraphs(user: User, tournament: Tournament, questions: Sequence[Question]) -> list[str]:
    items = [
        _list_item(question, [f"Closes {_deadline_text(question)}."], question.get_absolute_url())
        for question in questions
    ]
    return [_tournament_heading(tournament), *items]


def _resolved_paragraphs(user: User, tournament: Tournament, questions: Sequence[Question]) -> list[str]:
    results = OwnResults(tournament.participants.get(user=user), questions)
    items = [_list_item(question, results.on(question), question.get_absolute_url()) for question in questions]
    if standing := results.standing():
        report = absolute_url(results.report_path())
        return [
            _tournament_heading(tournament),
            *items,
            f"Overall, {standing}. Lower is better. Your report card:\n{report}",
        ]
    return [_tournament_heading(tournament), *items]


def _journal_paragraphs(user: User, tournament: Tournament, questions: Sequence[Question]) -> list[str]:
    items = [_list_item(question, [f"Due {_deadline_text(question)}."]) for question in questions]
    return [*items, f"Say what happened: {absolute_url(reverse('journal'))}"]


def _waiting_paragraphs(user: User, tournament: Tournament, questions: Sequence[Question]) -> list[str]:
    queue = reverse("admin:scoring_queuedquestion_changelist", query={"of": tournament.slug})
    items = [_list_item(question, [_why_waiting(question)]) for question in questions]
    in_all = tournament.questions.awaiting_resolution().count()
    return [
        _tournament_heading(tournament),
        *items,
        f"The queue has {counted(in_all, 'question')}: {absolute_url(queue)}",
    ]


def _why_waiting(question: Question) -> str:
    if question.proposals.filter(is_pending=True).exists():
        return "Its source has given an answer, for you to check."
    return "It is disputed." if question.outcome == "disputed" else "Its answer is due."


def _tournament_heading(tournament: Tournament) -> str:
    return f"In {one_line(tournament.title)}:"


def _deadline_text(question: Question) -> str:
    return local_text(question.closes_at, question.tournament.zone) if question.closes_at else "at no set time"


def _list_item(question: Question, sentences: list[str], path: str = "") -> str:
    lines = [*sentences, absolute_url(path)] if path else sentences
    return "\n  ".join([f"* {one_line(question.title or question.key)}", *lines])


SECTIONS = {
    Reminder.Topic.CLOSING: Section(
        "Closing soon, without your forecast", "question", "closing soon", _closing_paragraphs, "to_forecast"
    ),
    Reminder.Topic.RESOLVED: Section("How you did", "result", "in", _resolved_paragraphs, "home"),
    Reminder.Topic.JOURNAL: Section("Due in your journal", "journal forecast", "due", _journal_paragraphs, "journal"),
    Reminder.Topic.WAITING: Section(
        "For you to resolve", "question", "to resolve", _waiting_paragraphs, "admin:scoring_queuedquestion_changelist"
    ),
}
