"""Questions in the shape of Metaculus's posts. A post and its question share one id."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import F, Window
from django.db.models.functions import RowNumber

from accounts.models import Viewer
from markets.domain.times import iso
from markets.metaculus.types import OFFERED_KINDS, MetaculusType, metaculus_type_for
from markets.models import Forecast, Question
from markets.models.questions import QuestionQuerySet

STATUSES = {"open": ["open"], "closed": ["closed", "disputed"], "resolved": ["resolved", "annulled"]}
LONGEST_HISTORY = 100


def offered_questions(viewer: Viewer) -> QuestionQuerySet:
    published = Question.objects.visible_to(viewer).filter(published=True, tournament__is_journal=False)
    questions = published.filter(type__in=OFFERED_KINDS)
    return questions.select_related("tournament", "resolution").prefetch_related("amendments")


def as_posts(questions: Sequence[Question], viewer: Viewer) -> list[dict[str, Any]]:
    histories = defaultdict(list)
    if viewer.is_authenticated:
        own = Forecast.objects.filter(question__in=questions, participant__user=viewer.pk)
        newest_first = [F("submitted_at").desc(nulls_last=True), F("id").desc()]
        age = Window(RowNumber(), partition_by="question", order_by=newest_first)
        for forecast in own.annotate(age=age).filter(age__lte=LONGEST_HISTORY).in_order():
            histories[forecast.question_id].append(forecast)
    return [_post(question, histories[question.pk]) for question in questions]


def _post(question: Question, forecasts: list[Forecast]) -> dict[str, Any]:
    tournament, terms = question.tournament, question.terms
    metaculus_type = metaculus_type_for(terms)
    project = {"id": tournament.pk, "slug": tournament.slug, "name": tournament.title}
    closes_at = question.closes_at and iso(question.closes_at)
    resolves_at = terms.scheduled_end and iso(terms.scheduled_end)
    history = _history(question, metaculus_type, forecasts)
    source = [question.source_name, question.source_url, question.source_instructions, question.source_fallback]
    shared = {
        "id": question.pk,
        "title": question.title,
        "status": next(theirs for theirs, ours in STATUSES.items() if question.status in ours),
        "open_time": iso(question.opens_at or question.visible_since),
        "scheduled_close_time": closes_at,
        "scheduled_resolve_time": resolves_at,
    }
    return shared | {
        "published_at": iso(question.visible_since),
        "projects": {"default_project": project, "tournament": [project]},
        "question": shared
        | {
            "type": metaculus_type.name,
            "description": "",
            "resolution_criteria": question.criteria,
            "fine_print": "\n".join(filter(None, [*source, *(each.text for each in question.amendments.all())])),
            "options": None,
            "unit": question.unit,
            "group_variable": "Outcome",
            "question_weight": question.weight,
            "resolution": _resolution(question, metaculus_type),
            "actual_resolve_time": question.known_at and iso(question.known_at),
            "my_forecasts": {"history": history, "latest": history[-1] if history else None},
        }
        | metaculus_type.question_fields(terms),
    }


def _resolution(question: Question, metaculus_type: MetaculusType) -> str | None:
    if question.status == "resolved":
        return metaculus_type.resolution(question.terms, question.outcome)
    return question.outcome if question.status in STATUSES["resolved"] else None


def _history(question: Question, metaculus_type: MetaculusType, forecasts: list[Forecast]) -> list[dict[str, Any]]:
    times = [(forecast.submitted_at or question.created_at).timestamp() for forecast in forecasts]
    return [
        {
            "start_time": start,
            "end_time": end,
            "forecast_values": metaculus_type.forecast_values(stated),
        }
        for forecast, start, end in zip(forecasts, times, [*times[1:], None], strict=False)
        if (stated := forecast.stated)
    ]
