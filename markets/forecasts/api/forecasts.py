"""The API for forecasts: submitting them by id or by key, listing them, notes and receipts."""

from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from accounts.arrival import arrival_time
from accounts.models import signed_in
from markets.domain.errors import Refused, batch_item
from markets.domain.receipts import Receipt
from markets.domain.signing import fingerprint
from markets.domain.terms import TEXT_LIMITS
from markets.forecasts.api.pagination import NotedPagination
from markets.forecasts.notes import add_note
from markets.forecasts.submitting import (
    Accepted,
    Submission,
    fresh_receipt,
    instance_signer,
    sign_forecast_receipts,
    submit_forecasts,
)
from markets.models import Forecast, Question, Tournament
from markets.web.api.base import ApiView, BatchView, QuestionView
from markets.web.api.errors import number_items_if
from markets.web.api.fields import LARGEST_ID
from markets.web.api.protocol import LARGEST_BATCH
from markets.web.api.schema import one_or_many
from markets.web.api.serializers import (
    ForecastSerializer,
    NotedForecastSerializer,
    NoteSerializer,
)

LONGEST_KEY = 255
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description=f"Any text of up to {LONGEST_KEY} characters. A retry with the same key stores nothing new.",
)


class ContextShape(serializers.Serializer):
    stored_at = serializers.DateTimeField(help_text="After any wait for the database.")
    kind = serializers.CharField()
    secondary_bot = serializers.BooleanField()
    sole_name = serializers.BooleanField(help_text="Nobody else in the tournament has, or will have, a name like it.")


class ReceiptShape(serializers.Serializer):
    version = serializers.IntegerField()
    tournament = serializers.CharField()
    question = serializers.CharField(help_text="Its key.")
    terms = serializers.CharField(help_text="The SHA-256 of its frozen terms.")
    entrant = serializers.IntegerField()
    forecaster = serializers.CharField()
    forecast = serializers.ListField(child=serializers.FloatField(), help_text="Empty for a withdrawal.")
    submitted_at = serializers.DateTimeField()
    context = ContextShape()  # type: ignore[assignment]
    path = serializers.ListField(child=serializers.CharField())
    signature = serializers.CharField()


class KeyShape(serializers.Serializer):
    algorithm = serializers.CharField()
    public_key = serializers.CharField()
    fingerprint = serializers.CharField()


class Key(ApiView):
    @extend_schema(responses=KeyShape)
    def get(self, request: Request) -> Response:
        """Get the public key that signs receipts and audit bundles."""
        public_key = instance_signer().public_key
        return Response({"algorithm": "Ed25519", "public_key": public_key, "fingerprint": fingerprint(public_key)})


class OneReceipt(ApiView):
    permission_classes = [IsAuthenticated]

    @extend_schema(responses=ReceiptShape)
    def get(self, request: Request, id: int) -> Response:
        """Get a fresh receipt for a forecast of your own.

        It shows only what the server holds now.
        """
        return Response(fresh_receipt(signed_in(request), id))


class AcceptedForecastShape(ForecastSerializer):
    too_late = imported = None  # type: ignore[assignment]
    receipt = ReceiptShape()


class OwnForecastFilter(filters.FilterSet):
    question = filters.NumberFilter("question_id", min_value=0, max_value=LARGEST_ID, decimal_places=0)
    tournament = filters.CharFilter("question__tournament__slug")


class OwnForecasts(BatchView, generics.ListAPIView):
    """Your own forecasts, oldest first."""

    serializer_class = NotedForecastSerializer
    pagination_class = NotedPagination
    filterset_class = OwnForecastFilter
    permission_classes = [IsAuthenticated]
    queryset = Forecast.objects.none()

    def get_queryset(self) -> QuerySet[Forecast]:
        own = Forecast.objects.filter(participant__user=signed_in(self.request))
        return own.for_display(self.request.user).in_order()

    @extend_schema(
        request=one_or_many(ForecastSerializer),
        responses={201: one_or_many(AcceptedForecastShape)},
        parameters=[IDEMPOTENCY_KEY],
    )
    def post(self, request: Request) -> Response:
        """Submit one forecast, or a list of them: all or none. An update is just another forecast."""
        submissions, is_batch = self._submissions()
        with number_items_if(is_batch):
            data = submit_from_request(request, submissions)
        return Response(data if is_batch else data[0], status=201)

    def _submissions(self) -> tuple[list[Submission], bool]:
        """Return the request's submissions, and whether they came as a list.

        The serializer takes longer than storing a forecast does, so plainly valid bodies skip it.
        """
        is_batch = isinstance(self.request.data, list)
        items: Any = self.request.data if is_batch else [self.request.data]
        if 0 < len(items) <= LARGEST_BATCH and all(map(_needs_no_serializer, items)):
            return [Submission(item["question"], [item["forecast"]]) for item in items], is_batch
        items, _ = self.validated_items()
        return [
            Submission(item["question_id"], item["stated"], item["shown_rationale"] or "") for item in items
        ], is_batch


def submit_from_request(request: Request, submissions: list[Submission]) -> list[dict[str, Any]]:
    """Store a request's submissions, and return the JSON reply for each."""
    key = request.headers.get(IDEMPOTENCY_KEY.name, "")
    if len(key) > LONGEST_KEY or not key.isprintable():
        raise Refused(IDEMPOTENCY_KEY.name, f"Use at most {LONGEST_KEY} printable characters.")
    forecasts = submit_forecasts(signed_in(request), submissions, key, arrival_time(request))
    return [_accepted_json(*each) for each in zip(forecasts, sign_forecast_receipts(forecasts), strict=True)]


def _needs_no_serializer(item: Any) -> bool:
    """Say whether an item holds only a question's id and one number, so needs no serializer."""
    is_pair = type(item) is dict and len(item) == 2 and type(item.get("forecast")) is float
    return is_pair and type(item.get("question")) is int and 0 <= item["question"] <= LARGEST_ID


def _accepted_json(forecast: Accepted, receipt: Receipt) -> dict[str, Any]:
    values = forecast.values
    return {
        "id": forecast.id,
        "question": forecast.known.question.id,
        "forecaster": receipt["forecaster"],
        "forecast": values[0] if len(values) == 1 else values or "withdrawn",
        "rationale": forecast.rationale,
        "submitted_at": receipt["submitted_at"],
        "receipt": receipt,
    }


class QuestionForecasts(QuestionView, generics.ListAPIView):
    """Everyone's forecasts, oldest first, once the question has closed or first resolved."""

    serializer_class = NotedForecastSerializer
    pagination_class = NotedPagination
    queryset = Forecast.objects.none()

    def get_queryset(self) -> QuerySet[Forecast]:
        if not Question.objects.with_forecasts_visible_to(self.request.user).filter(pk=self.question.pk).exists():
            raise PermissionDenied("Forecasts are sealed until this question closes or resolves.", "sealed")
        return Forecast.objects.filter(question=self.question).for_display(self.request.user).in_order()


class Notes(ApiView, generics.CreateAPIView):
    """Add a dated note to a forecast of your own. It is sealed with the forecast."""

    serializer_class = NoteSerializer

    def perform_create(self, serializer: BaseSerializer) -> None:
        forecast = get_object_or_404(Forecast, pk=self.kwargs["id"], participant__user=signed_in(self.request))
        serializer.instance = add_note(forecast, **serializer.validated_data)


class KeyedForecastSerializer(ForecastSerializer):
    key = serializers.CharField(max_length=TEXT_LIMITS["key"])
    question = None  # type: ignore[assignment]


class AcceptedKeyedForecastSerializer(AcceptedForecastShape):
    key = serializers.CharField()


class ForecastsByKey(BatchView):
    serializer_class = KeyedForecastSerializer
    permission_classes = [IsAuthenticated]

    @cached_property
    def tournament(self) -> Tournament:
        visible = Tournament.objects.visible_to(self.request.user, arrival_time(self.request))
        return get_object_or_404(visible, slug=self.kwargs["slug"])

    @extend_schema(
        request=one_or_many(KeyedForecastSerializer),
        responses={201: one_or_many(AcceptedKeyedForecastSerializer)},
        parameters=[IDEMPOTENCY_KEY],
    )
    def post(self, request: Request, slug: str) -> Response:
        """Submit one forecast, or a list of them: all or none. As forecasts/, with `key` in place of `question`."""
        published = self.tournament.questions.filter(published=True)
        items, is_batch = self.validated_items()
        keys = [item["key"] for item in items]
        ids = dict(published.filter(key__in=keys).values_list("key", "pk"))
        with number_items_if(is_batch):
            submissions = []
            for index, item in enumerate(items):
                with batch_item(index):
                    if item["key"] not in ids:
                        raise Refused("key", f"This tournament has no question '{item['key']}'.", "not_found")
                submissions.append(Submission(ids[item["key"]], item["stated"], item["shown_rationale"] or ""))
            try:
                accepted = submit_from_request(request, submissions)
            except Refused as refusal:
                if refusal.field == "question":
                    refusal.field = "key"
                raise
        data = [forecast | {"key": key} for forecast, key in zip(accepted, keys, strict=True)]
        return Response(data if is_batch else data[0], status=201)
