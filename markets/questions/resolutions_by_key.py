"""Many resolutions at once, from a program that may well send its whole list again on every run."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction

from accounts.models import User
from markets.domain.answers import read_outcome, status_of
from markets.domain.errors import Refused, batch_item
from markets.domain.moments import read_moment
from markets.models import Question, Resolution, Tournament
from markets.people.participants import acting_organiser
from markets.questions.resolutions import append_resolutions, check_replaces, draft_resolution
from markets.storage.changes import lock_questions

MOST_RESOLUTIONS_AT_ONCE = 5000
# These mean another moment each time that they are sent.
MOVING_TIMES = ("now", "today")


class Ruling(NamedTuple):
    """One item of a list of resolutions: a question's key, and the arguments of `resolve`."""

    key: str
    outcome: str
    known_at: str | None
    evidence: str
    replaces: int | None = None


@transaction.atomic
def resolve_by_key(tournament: Tournament, author: User | None, rulings: Sequence[Ruling]) -> list[Resolution]:
    """Resolve all of the questions or none, and return the resolution that then stands on each."""
    locked = lock_questions(tournament.questions.filter(key__in=[ruling.key for ruling in rulings]))
    questions, histories = {question.key: question for question in locked}, _histories(locked)
    standing: dict[str, Resolution] = {}
    for index, ruling in enumerate(rulings):
        with batch_item(index):
            if ruling.key not in questions:
                raise Refused("key", f"This tournament has no question '{ruling.key}'.", "not_found")
            if ruling.key in standing:
                raise Refused("key", f"'{ruling.key}' is in the list twice.", "unique")
            standing[ruling.key] = _standing_or_draft(ruling, questions[ruling.key], histories[ruling.key])
    if drafts := [resolution for resolution in standing.values() if resolution.pk is None]:
        organiser = acting_organiser(tournament.pk, author) if author else None
        for draft in drafts:
            draft.author = organiser
        append_resolutions(tournament.pk, drafts)
    return list(standing.values())


def _histories(questions: list[Question]) -> dict[str, list[Resolution]]:
    """Return each question's resolutions, oldest first, by key.

    Each question is also given its standing resolution, which saves a query.
    """
    by_id, histories = {question.pk: question for question in questions}, defaultdict(list)
    for resolution in Resolution.objects.filter(question__in=list(by_id)).select_related("author").order_by("id"):
        question = resolution.question = by_id[resolution.question_id]
        if resolution.pk == question.resolution_id:
            question.resolution = resolution
        histories[question.key].append(resolution)
    return histories


def _standing_or_draft(ruling: Ruling, question: Question, history: list[Resolution]) -> Resolution:
    """Return the standing resolution if the ruling was sent before, or else an unsaved one."""
    if question.resolution and _was_sent_before(ruling, question, history):
        return question.resolution
    check_replaces(question, ruling.replaces)
    return draft_resolution(question, ruling.outcome, ruling.known_at, ruling.evidence)


def _was_sent_before(ruling: Ruling, question: Question, history: list[Resolution]) -> bool:
    """Say whether a ruling repeats any resolution in the question's history.

    The whole history counts, so that an old list does not undo a correction. Going back takes new
    evidence.
    """
    outcome = ruling.outcome and read_outcome(question.terms, ruling.outcome)
    alike = [each for each in history if (each.outcome, each.evidence) == (outcome, ruling.evidence.strip())]
    if status_of(outcome) != "resolved":
        return bool(alike)
    if not ruling.known_at:
        return any(each.known_at is None for each in alike)
    if ruling.known_at.strip().lower() in MOVING_TIMES:
        return bool(alike) or outcome == question.outcome
    known_at = read_moment(ruling.known_at, "known_at", question.tournament.zone, question.closes_at)
    return any(each.known_at == known_at for each in alike)
