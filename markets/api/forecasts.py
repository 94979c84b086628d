from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics
from rest_framework.exceptions import PermissionDenied
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from accounts.models import signed_in
from markets.api.base import BatchView, QuestionView
from markets.api.errors import items_named_if
from markets.api.fields import LARGEST_ID
from markets.api.receipts import ReceiptShape
from markets.api.schema import one_or_many
from markets.api.serializers import ForecastSerializer, NotedForecastSerializer, NoteSerializer
from markets.errors import Refused
from markets.models import Forecast, Question
from markets.services.forecasts import Submission, submit_forecasts
from markets.services.notes import add_note
from markets.services.receipts import receipts_for

LONGEST_KEY = 255
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description=f"Any text of up to {LONGEST_KEY} characters. A retry with the same key stores nothing new.",
)


class AcceptedForecastShape(ForecastSerializer):
    receipt = ReceiptShape()


class OwnForecastFilter(filters.FilterSet):
    question = filters.NumberFilter("question_id", min_value=0, max_value=LARGEST_ID, decimal_places=0)
    tournament = filters.CharFilter("question__tournament__slug")


class OwnForecasts(BatchView, generics.ListAPIView):
    """Your own forecasts, oldest first."""

    serializer_class = NotedForecastSerializer
    filterset_class = OwnForecastFilter
    permission_classes = [IsAuthenticated]
    queryset = Forecast.objects.none()

    def get_queryset(self) -> QuerySet[Forecast]:
        own = Forecast.objects.filter(participant__user=signed_in(self.request))
        return own.for_display().order_by("id")

    @extend_schema(
        request=one_or_many(ForecastSerializer),
        responses={201: one_or_many(AcceptedForecastShape)},
        parameters=[IDEMPOTENCY_KEY],
    )
    def post(self, request: Request) -> Response:
        """Submit one forecast, or a list of them: all or none. An update is just another forecast."""
        items, is_batch = self.validated_items()
        key = request.headers.get(IDEMPOTENCY_KEY.name, "")
        if len(key) > LONGEST_KEY or not key.isprintable():
            raise Refused(IDEMPOTENCY_KEY.name, f"Use at most {LONGEST_KEY} printable characters.")
        submissions = [Submission(item["question_id"], item["stated"], item["shown_rationale"] or "") for item in items]
        with items_named_if(is_batch):
            forecasts = submit_forecasts(signed_in(request), submissions, key)
        shown = ForecastSerializer(forecasts, many=True).data
        data = [each | {"receipt": receipt} for each, receipt in zip(shown, receipts_for(forecasts), strict=True)]
        return Response(data if is_batch else data[0], status=201)


class QuestionForecasts(QuestionView, generics.ListAPIView):
    """Everyone's forecasts, oldest first, once the question has closed or first resolved."""

    serializer_class = NotedForecastSerializer
    queryset = Forecast.objects.none()

    def get_queryset(self) -> QuerySet[Forecast]:
        if not Question.objects.with_forecasts_visible_to(self.request.user).filter(pk=self.question.pk).exists():
            raise PermissionDenied("Forecasts are sealed until this question closes or resolves.", "sealed")
        return Forecast.objects.filter(question=self.question).for_display().order_by("id")


class Notes(generics.CreateAPIView):
    """Add a dated note to a forecast of your own. It is sealed with the forecast."""

    serializer_class = NoteSerializer

    def perform_create(self, serializer: BaseSerializer) -> None:
        forecast = get_object_or_404(Forecast, pk=self.kwargs["id"], participant__user=signed_in(self.request))
        serializer.instance = add_note(forecast, serializer.validated_data["text"])
