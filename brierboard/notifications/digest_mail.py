"""The email that carries a digest.

It is plain text, and no header holds anything that a user wrote.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.conf import settings
from django.core.mail import EmailMessage
from django.urls import reverse

from accounts.models import User
from brierboard.notifications.links import absolute_url
from brierboard.notifications.subscriptions import Contents
from markets.domain.lines import local_text, one_line
from markets.models import Question, Reminder, Subscription, Tournament
from scoring.presenting.formats import counted
from scoring.services.own_results import OwnResults

MOST_LISTED = 10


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
