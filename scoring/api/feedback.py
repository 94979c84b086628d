"""What a forecaster said on each resolved question, and how that scored."""

from collections import Counter
from typing import Any

from django.db.models import Count, Prefetch, QuerySet, Sum
from django.db.models.functions import Coalesce, Length
from drf_spectacular.utils import extend_schema_field
from rest_framework import generics, serializers
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request

from accounts.models import signed_in
from markets.forecasts.api.pagination import NotedPagination
from markets.models import Forecast, Note, Question
from markets.models.forecasts import ForecastQuerySet
from markets.web.api.base import TournamentView
from markets.web.api.fields import NUMBER
from markets.web.api.serializers import NotedForecastSerializer, QuestionSerializer
from scoring.services.own_results import OwnResults

LATEST_FORECASTS = 100
# About how many characters a forecast takes to send, besides its text.
BARE_FORECAST = 1000


def _own_forecasts(request: Request) -> ForecastQuerySet:
    return Forecast.objects.filter(participant__user=signed_in(request))


@extend_schema_field({"oneOf": [NUMBER, {"type": "string", "enum": ["Infinity"]}]})
class Loss(serializers.ReadOnlyField):
    pass


class FeedbackSerializer(QuestionSerializer):
    """A resolved question, with your forecasts and your loss. The figures are null unless a board has scored it."""

    resolved_at = serializers.DateTimeField(source="resolution.created_at", read_only=True)
    evidence = serializers.CharField(source="resolution.evidence", read_only=True)
    forecasts = NotedForecastSerializer(
        source="own.forecasts", many=True, read_only=True, help_text=f"Your latest {LATEST_FORECASTS}, oldest first."
    )
    board = serializers.CharField(source="own.board.slug", read_only=True, allow_null=True)
    reference = serializers.CharField(source="own.board.reference.name", read_only=True, allow_null=True)
    loss = Loss(source="own.line.loss", allow_null=True)
    baseline_loss = Loss(source="own.line.baseline_loss", allow_null=True, help_text="The reference's, if any.")
    coverage = serializers.FloatField(source="own.line.coverage", read_only=True, allow_null=True)

    class Meta(QuestionSerializer.Meta):
        fields = [
            *QuestionSerializer.Meta.fields,
            *("resolved_at", "evidence", "forecasts", "board", "reference", "loss", "baseline_loss", "coverage"),
        ]


class FeedbackPagination(NotedPagination):
    def text_lengths(self, ids: list[int], request: Request) -> dict[int, int]:
        """Return how much the caller has written on each of these questions."""
        own = _own_forecasts(request).filter(question__in=ids).order_by()
        size = Coalesce(Sum(Length("rationale__text")), 0) + BARE_FORECAST * Count("pk")
        lengths = Counter(dict(own.values_list("question").annotate(length=size)))
        notes = Note.objects.filter(forecast__in=own).order_by()
        lengths.update(dict(notes.values_list("forecast__question").annotate(length=Sum(Length("text")))))
        return lengths


class Feedback(TournamentView, generics.ListAPIView):
    """The resolved questions that you forecast, the latest resolved first, with what you said and what it lost."""

    serializer_class = FeedbackSerializer
    pagination_class = FeedbackPagination
    queryset = Question.objects.none()

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if not request.user.is_authenticated:
            raise NotAuthenticated

    def get_queryset(self) -> QuerySet[Question]:
        own = _own_forecasts(self.request)
        latest = own.for_display(self.request.user).in_order().reverse()[:LATEST_FORECASTS]
        questions = self.tournament.questions.with_status("resolved").filter(pk__in=own.values("question"))
        questions = questions.select_related("tournament", "resolution").order_by("-resolution__created_at", "-pk")
        return questions.prefetch_related("amendments", Prefetch("forecasts", latest, "latest_forecasts"))

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        questions = list(super().paginate_queryset(queryset) or ())
        if not questions:
            return []
        scored = OwnResults(questions[0].latest_forecasts[0].participant, questions).scored
        for question in questions:
            result = scored[question.pk]._asdict() if question.pk in scored else {}
            question.own = {"forecasts": question.latest_forecasts[::-1], **result}
        return questions
