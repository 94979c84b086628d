"""Locks the questions of a submission, reading in full only those that changed since this process last did."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from django.db import connection

from markets.domain.history import Amended, terms_at
from markets.domain.receipts import terms_digest
from markets.domain.terms import Terms
from markets.models import Amendment, Question
from markets.storage.bulk import fetch_binary, listed

MOST_CACHED = 5000


class KnownQuestion(NamedTuple):
    """A cached question with its terms. It is shared between requests, so it must not be changed."""

    question: Question
    terms: Terms
    digest: str
    tournament: str
    amendments: list[Amended]

    def as_of(self, moment: datetime) -> "KnownQuestion":
        """Return the question with any later extension of its deadline, or mend of its title, undone."""
        if all(each.created_at <= moment for each in self.amendments):
            return self
        terms = terms_at(moment, self.terms, self.amendments)
        return self._replace(terms=terms, digest=terms_digest(terms))


def read_questions(question_ids: Collection[int]) -> dict[int, KnownQuestion]:
    amendments = Amendment.objects.filter(question__in=question_ids).by_question()
    known = {}
    for question in Question.objects.filter(pk__in=question_ids).select_related("tournament"):
        terms, slug = question.terms, question.tournament.slug
        known[question.pk] = KnownQuestion(question, terms, terms_digest(terms), slug, amendments[question.pk])
    return known


_cache: dict[tuple, KnownQuestion] = {}


def lock_published(question_ids: Collection[int]) -> dict[int, KnownQuestion]:
    """Lock the published questions among these, and return them, from the cache where possible.

    Every change to a question raises its revision or freezes it, so both are in the cache key. So
    is its time of creation, which tells it from another question with a reused id.
    """
    lock = "FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""
    states = fetch_binary(
        f"SELECT id, revision, frozen_at IS NULL, created_at FROM markets_question "
        f"WHERE id IN ({listed(question_ids)}) AND published ORDER BY id {lock}"
    )
    known = {state[0]: found for state in states if (found := _cache.get(state))}
    if unknown := {state[0]: state for state in states if state[0] not in known}:
        if len(_cache) > MOST_CACHED:
            _cache.clear()
        for pk, asked in read_questions(unknown).items():
            known[pk] = _cache[unknown[pk]] = asked
    return known
