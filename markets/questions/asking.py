"""Creating, editing and deleting questions."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from markets.domain.errors import Conflict, Refused, batch_item
from markets.domain.terms import TYPED_TIMES
from markets.domain.times import read_moment
from markets.domain.types import QUANTILE_TYPES
from markets.domain.types.ordered import read_edges
from markets.domain.validity import check_due_at, check_terms, check_units
from markets.models import Participant, Question, Tournament
from markets.models.questions import UNKNOWN_ORIGIN
from markets.questions.amendments import move_deadline
from markets.questions.releases import apply_release_time, check_not_finished, check_time_to_answer
from markets.storage.changes import lock_question, lock_tournament, record_change
from markets.storage.signals import frozen_question_retagged, numeric_question_saved, questions_published

EDITABLE_WHEN_FROZEN = ("tags",)


@transaction.atomic
def create_questions(tournament: Tournament, drafts: Sequence[dict[str, Any]]) -> list[Question]:
    """Create all of the questions or none.

    Times may be given as text, which is read in the tournament's zone.
    """
    tournament = lock_tournament(tournament.pk)
    keys = set(tournament.questions.values_list("key", flat=True))
    questions, has_rule = [], tournament.round_rules.exists()
    for index, draft in enumerate(drafts):
        with batch_item(index):
            question = Question(tournament=tournament, **_parse_typed_times(tournament, draft))
            _fill_in_and_check(question, keys)
            if question.closes_at is None:
                raise Refused("closes_at", "A question needs a deadline.", "required")
            check_due_at(question.terms)
            if question.release_at:
                apply_release_time(question, ["release_at"], was_hidden=True)
            if has_rule:
                check_time_to_answer(question)
        keys.add(question.key)
        questions.append(question)
    questions_published.send(Question, tournament_id=tournament.pk, questions=store_questions(tournament, questions))
    return questions


def store_questions(tournament: Tournament, questions: list[Question]) -> list[Question]:
    check_not_finished(tournament)
    Question.objects.bulk_create(questions, batch_size=500)
    if any(question.kind.takes_quantiles for question in questions):
        _check_numeric_questions(tournament)
    record_change(tournament.pk)
    return questions


@transaction.atomic
def update_question(question: Question, *, is_imported: bool = False, **fields: Any) -> Question:
    question = lock_question(question)
    tournament = lock_tournament(question.tournament_id)
    was_hidden = not question.published
    changes = {
        name: value
        for name, value in _parse_typed_times(tournament, fields).items()
        if getattr(question, name) != value
    }
    for name, value in changes.items():
        if question.is_frozen and name not in EDITABLE_WHEN_FROZEN:
            raise Conflict(
                name,
                "This question is frozen. You can clarify it, mend its title, extend its deadline or annul it.",
                "frozen",
            )
        if name == "tags" and question.is_frozen:
            frozen_question_retagged.send(Question, question=question, tags=value)
        if name == "published" or (name == "release_at" and value):
            check_not_finished(tournament)
        if name == "type" and (hasattr(question, "connected_source") or question.forecasts.exists()):
            raise Conflict(name, "A question with a source, or recorded prices, keeps its type.", "frozen")
        if name == "closes_at" and value is None:
            raise Refused("closes_at", "A question needs a deadline.", "required")
        if name == "closes_at":
            move_deadline(question, value)
        setattr(question, name, value)
    _fill_in_and_check(question, set(tournament.questions.exclude(pk=question.pk).values_list("key", flat=True)))
    if "due_at" in changes and not is_imported:
        check_due_at(question.terms)
    apply_release_time(question, changes, was_hidden)
    if changes.keys() - {"tags"} and not is_imported:
        check_time_to_answer(question)
    if changes and not question.is_frozen:
        question.edited_at = timezone.now()
    question.save()
    if question.kind.takes_quantiles:
        _check_numeric_questions(tournament)
    record_change(tournament.pk, [question])
    if was_hidden:
        questions_published.send(Question, tournament_id=tournament.pk, questions=[question])
    return question


@transaction.atomic
def delete_question(question: Question) -> None:
    question = lock_question(question)
    if not is_deletable(question):
        raise Conflict(None, "This question has a history, so it stays. You can annul it.", "frozen")
    # The database lets recorded prices go only from a draft.
    Question.objects.filter(pk=question.pk).update(published=False)
    question.forecasts.all().delete()
    question.delete()
    record_change(question.tournament_id)


def is_deletable(question: Question) -> bool:
    """Say whether a question has no history, and so may be deleted.

    The prices recorded from a market are nobody's forecasts, and go with the question.
    """
    forecasts = question.forecasts.exclude(participant__kind=Participant.Kind.MARKET, is_imported=False)
    return not (question.is_frozen or forecasts.exists() or question.amendments.exists())


def check_baseline_given(question: Question) -> None:
    """Refuse a numeric question that has no baseline, except in a journal.

    A journal has nobody to rank, so its ranges need no baseline, nor its units a common scale.
    """
    is_missing = question.kind.takes_quantiles and not question.baseline and not question.terms.lacks_baseline
    if is_missing and not question.tournament.is_journal:
        raise Refused(
            "baseline",
            f"The numeric question '{question}' needs a baseline, to stand in for missing forecasts.",
            "required",
        )


def _parse_typed_times(tournament: Tournament, fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields with their typed times and edges read in the tournament's zone."""
    edges = {"edges": read_edges(fields["edges"], tournament.zone)} if "edges" in fields else {}
    return (
        fields
        | edges
        | {
            name: read_moment(fields[name], name, tournament.zone) if fields[name] else None
            for name in TYPED_TIMES
            if isinstance(fields.get(name), str)
        }
    )


def _fill_in_and_check(question: Question, taken_keys: set[str]) -> None:
    """Fill in a question's missing title, key and defaults, and check its terms."""
    if not question.title and not question.key:
        raise Refused("title", "A question needs its wording.", "required")
    if question.key in taken_keys:
        raise Conflict("key", f"This tournament already has a question '{question.key}'.", "unique")
    question.title = question.title or question.key
    question.key = question.key or _free_key(question.title, taken_keys)
    for name, default in question.kind.defaults.items():
        setattr(question, name, getattr(question, name) or list(default))
    check_terms(question.terms)
    check_baseline_given(question)
    if question.weight != 1 and not question.weight_reason:
        raise Refused("weight_reason", "A weight other than 1 needs a reason, which is published.", "required")


def _free_key(title: str, taken_keys: set[str]) -> str:
    stem = slugify(title, allow_unicode=True)[:60].strip("-") or "question"
    key, number = stem, 1
    while key in taken_keys:
        number += 1
        key = f"{stem}-{number}"
    return key


def _check_numeric_questions(tournament: Tournament) -> None:
    """Check that the numeric questions can share a board, and signal their quantiles."""
    numeric = list(tournament.questions.filter(type__in=QUANTILE_TYPES))
    if not tournament.is_journal:
        # A copy's scales were fixed in its original.
        frozen = {each.key for each in numeric if each.is_frozen or each.copied_from not in ("", UNKNOWN_ORIGIN)}
        check_units([question.terms for question in numeric], frozen)
    numeric_question_saved.send(Question, tournament=tournament, quantiles={tuple(each.quantiles) for each in numeric})
