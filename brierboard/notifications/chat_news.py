"""The messages that a Slack or Discord channel gets.

Questions that open or resolve together make one message.
"""

from collections.abc import Sequence

from django.urls import reverse

from brierboard.notifications.links import NO_ADDRESS, absolute_url, knows_own_address
from markets.domain.chat import MOST_ITEMS, Item, News
from markets.domain.lines import local_text
from markets.domain.phrases import outcome_phrase
from markets.models import Question, Resolution, Tournament


def greeting(tournament: Tournament) -> News:
    heading = f"This channel will be told when questions open and resolve in {tournament}."
    return _news(heading, [], 0, "Leaderboard:", tournament.get_absolute_url())


def opened_news(tournament: Tournament, questions: Sequence[Question]) -> News:
    items = [_item(question, _deadline_text(question, tournament)) for question in questions[:MOST_ITEMS]]
    path = reverse("to_forecast", args=[tournament.slug])
    return _news(f"Now open in {tournament}:", items, len(questions), "Forecast:", path)


def resolved_news(tournament: Tournament, resolutions: Sequence[Resolution]) -> News:
    # An import can bring a question's whole history, of which only the end is news.
    latest = list({resolution.question_id: resolution for resolution in resolutions}.values())
    items = [_item(resolution.question, _outcome_text(resolution)) for resolution in latest[:MOST_ITEMS]]
    return _news(f"Resolved in {tournament}:", items, len(latest), "Leaderboard:", tournament.get_absolute_url())


def _deadline_text(question: Question, tournament: Tournament) -> str:
    return f"closes {local_text(question.closes_at, tournament.zone)}" if question.closes_at else "no deadline"


def _outcome_text(resolution: Resolution) -> str:
    return outcome_phrase(resolution.question.terms, resolution.outcome) if resolution.outcome else "taken back"


def _item(question: Question, detail: str) -> Item:
    return Item(question.title or question.key, detail, absolute_url(question.get_absolute_url()))


def _news(heading: str, items: Sequence[Item], total: int, label: str, path: str) -> News:
    footer = label if knows_own_address() else f"There are no links, because {NO_ADDRESS}."
    return News(heading, items, total, footer, absolute_url(path))
