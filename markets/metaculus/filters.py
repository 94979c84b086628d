"""Which posts a query string asks for, and in what order."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Q
from django.db.models.functions import Coalesce, Greatest
from rest_framework import serializers
from rest_framework.request import Request

from accounts.models import Viewer
from markets.domain.errors import Forbidden, Refused
from markets.domain.terms import Terms
from markets.metaculus.posts import STATUSES, offered_questions
from markets.metaculus.types import METACULUS_TYPES, OFFERED_KINDS, metaculus_type_for
from markets.models import Forecast, Question, Tournament
from markets.models.questions import QuestionQuerySet

TIMES = {
    "published_at": "shown_at",
    "published_time": "shown_at",
    "created_at": "created_at",
    "open_time": "open_time",
    "scheduled_close_time": "closes_at",
    "scheduled_resolve_time": "scheduled_end",
}
TIME_FILTERS = {f"{theirs}__{side}": f"{ours}__{side}" for theirs, ours in TIMES.items() for side in ("gt", "lt")}
LIST_FILTERS = ("tournaments", "forecast_type", "statuses", "forecaster_id", "not_forecaster_id")
# Bots ask for these as a matter of course, and no question here is one. A published question is open at once.
ABSENT_TYPES = ("conditional", "group_of_questions", "notebook")
ABSENT_STATUSES = ("upcoming",)
# Metaculus ranks by these too. They are sealed here or not kept, so all questions tie, and the newest comes first.
TIED_ORDERS = (
    "comment_count",
    "cp_reveal_time",
    "divergence",
    "forecasters_count",
    "forecasts_count",
    "hotness",
    "news_hotness",
    "score",
    "unread_comment_count",
    "user_last_forecasts_date",
    "vote_score",
    "weekly_movement",
)


def matching_questions(request: Request) -> QuestionQuerySet:
    """Return the questions that the request's query string asks for, in the order that it asks."""

    def listed(name: str) -> list[str]:
        parts = (part.strip() for value in request.query_params.getlist(name) for part in value.split(","))
        return [part for part in parts if part]

    viewer = request.user
    questions: QuestionQuerySet = offered_questions(viewer).alias(
        shown_at=Coalesce("released_at", "created_at"),
        open_time=Coalesce("opens_at", "shown_at"),
        # On SQLite, the greatest of a time and null is null.
        scheduled_end=Coalesce(Greatest("closes_at", "due_at"), "closes_at", "due_at"),
    )
    if names := listed("tournaments"):
        questions = questions.filter(tournament__in=_tournament_ids(viewer, names))
    if statuses := listed("statuses"):
        questions = _filter_by_status(questions, statuses)
    if user_ids := listed("forecaster_id"):
        questions = questions.filter(_answered_by(viewer, "forecaster_id", user_ids))
    if user_ids := listed("not_forecaster_id"):
        questions = questions.exclude(_answered_by(viewer, "not_forecaster_id", user_ids))
    for theirs, ours in TIME_FILTERS.items():
        if text := request.query_params.get(theirs):
            questions = questions.filter(**{ours: _parse_moment(theirs, text)})
    # Last, as it costs the most.
    if types := listed("forecast_type"):
        questions = _filter_by_type(questions, types)
    return questions.order_by(*_ordering(request.query_params.get("order_by", "")), "-id")


def _check_known(parameter: str, given: Sequence[str], known: Sequence[str]) -> None:
    for value in given:
        if value not in known:
            raise Refused(parameter, f"'{value[:100]}' is not one of {', '.join(known)}.")


def _tournament_ids(viewer: Viewer, names: list[str]) -> set[int]:
    """Return the ids of the tournaments that have these ids, slugs or aliases.

    One that is hidden from the viewer gets the same answer as one that does not exist.
    """
    visible = Tournament.objects.visible_to(viewer).filter(is_journal=False).values_list("pk", "slug", "aliases")
    ids = set()
    for name in set(names):
        named = {pk for pk, slug, aliases in visible if name in (str(pk), slug, *aliases)}
        if not named:
            raise Refused(
                "tournaments",
                f"No tournament that you can see is called '{name[:100]}'. Use your tournament's slug, or ask its "
                "organiser to add this name to its aliases. Join a private tournament first.",
                "not_found",
            )
        ids |= named
    return ids


def _filter_by_status(questions: QuestionQuerySet, names: list[str]) -> QuestionQuerySet:
    _check_known("statuses", names, [*STATUSES, *ABSENT_STATUSES])
    wanted = Q(pk__in=[])
    for status in {ours for theirs in names for ours in STATUSES.get(theirs, ())}:
        wanted |= Q(pk__in=Question.objects.with_status(status))
    return questions.filter(wanted)


def _answered_by(viewer: Viewer, parameter: str, user_ids: list[str]) -> Q:
    if not viewer.is_authenticated or set(user_ids) != {str(viewer.pk)}:
        raise Forbidden(parameter, "Give your own id, from users/me. What others have answered is sealed.", "sealed")
    return Q(pk__in=Forecast.objects.filter(participant__user=viewer.pk).values("question"))


def _parse_moment(parameter: str, text: str) -> datetime:
    try:
        return serializers.DateTimeField().run_validation(text)
    except serializers.ValidationError as error:
        raise serializers.ValidationError({parameter: error.detail}) from None


def _ordering(order: str) -> list[str]:
    name = order.removeprefix("-")
    if order:
        _check_known("order_by", [name], [*TIMES, *TIED_ORDERS])
    if name not in TIMES:
        return []
    return [f"-{TIMES[name]}" if order.startswith("-") else TIMES[name]]


def _filter_by_type(questions: QuestionQuerySet, names: list[str]) -> QuestionQuerySet:
    _check_known("forecast_type", names, [*(each.name for each in METACULUS_TYPES), *ABSENT_TYPES])

    def is_wanted(kind: str, edges: Sequence[float | str] = ()) -> bool:
        return metaculus_type_for(Terms("", type=kind, edges=tuple(edges))).name in names

    # The database cannot tell whether edges make a grid, so those questions are looked at one by one.
    with_edges = questions.exclude(edges=[]).values_list("pk", "type", "edges")
    wanted_ids = [pk for pk, kind, edges in with_edges if is_wanted(kind, edges)]
    wanted_kinds = [kind for kind in OFFERED_KINDS if is_wanted(kind)]
    return questions.filter(Q(pk__in=wanted_ids) | Q(edges=[], type__in=wanted_kinds))
