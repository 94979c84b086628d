"""Locks the questions of a submission, reading in full only those that changed since this process last did."""

from collections.abc import Collection
from typing import NamedTuple

from django.db import connection

from markets.models import Question
from markets.receipts import terms_digest
from markets.services.bulk import fetch_binary, listed
from markets.terms import Terms

MOST_REMEMBERED = 5000


class KnownQuestion(NamedTuple):
    """Shared between requests, so its question must not be changed."""

    question: Question
    terms: Terms
    digest: str
    tournament: str

    @classmethod
    def of(cls, question: Question, terms: Terms) -> "KnownQuestion":
        return cls(question, terms, terms_digest(terms), question.tournament.slug)


_remembered: dict[tuple, KnownQuestion] = {}


def lock_published(question_ids: Collection[int]) -> dict[int, KnownQuestion]:
    """Every change to a question raises its revision or freezes it. Its creation tells it from a reused id."""
    lock = "FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""
    states = fetch_binary(
        f"SELECT id, revision, frozen_at IS NULL, created_at FROM markets_question "
        f"WHERE id IN ({listed(question_ids)}) AND published ORDER BY id {lock}"
    )
    known = {state[0]: found for state in states if (found := _remembered.get(state))}
    if unknown := {state[0]: state for state in states if state[0] not in known}:
        if len(_remembered) > MOST_REMEMBERED:
            _remembered.clear()
        for question in Question.objects.filter(pk__in=unknown).select_related("tournament"):
            known[question.pk] = _remembered[unknown[question.pk]] = KnownQuestion.of(question, question.terms)
    return known
