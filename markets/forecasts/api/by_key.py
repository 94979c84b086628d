"""Forecasts and resolutions in bulk, for programs that know a tournament's questions by their keys."""

from functools import cached_property

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.arrival import arrival_of
from accounts.models import signed_in
from markets.domain.errors import Refused, batch_item
from markets.forecasts.api.forecasts import IDEMPOTENCY_KEY, AcceptedForecastShape, submit_from_request
from markets.forecasts.submitting import Submission
from markets.models import Question, Tournament
from markets.questions.resolutions_by_key import MOST_RESOLUTIONS_AT_ONCE, Ruling, resolve_by_key
from markets.web.api.base import BatchView, TournamentView
from markets.web.api.errors import items_named_if
from markets.web.api.schema import one_or_many
from markets.web.api.serializers import ForecastSerializer, ResolutionSerializer

LONGEST_QUESTION_KEY = Question._meta.get_field("key").max_length


class KeyedForecastSerializer(ForecastSerializer):
    key = serializers.CharField(max_length=LONGEST_QUESTION_KEY)
    question = None  # type: ignore[assignment]


class AcceptedKeyedForecastSerializer(AcceptedForecastShape):
    key = serializers.CharField()


class KeyedResolutionSerializer(ResolutionSerializer):
    key = serializers.CharField(source="question.key", max_length=LONGEST_QUESTION_KEY)

    class Meta(ResolutionSerializer.Meta):
        fields = ["key", *ResolutionSerializer.Meta.fields]


class ForecastsByKey(BatchView):
    serializer_class = KeyedForecastSerializer
    permission_classes = [IsAuthenticated]

    @cached_property
    def tournament(self) -> Tournament:
        visible = Tournament.objects.visible_to(self.request.user, arrival_of(self.request))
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
        with items_named_if(is_batch):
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


class ResolutionsByKey(TournamentView, BatchView):
    serializer_class = KeyedResolutionSerializer
    largest_batch = MOST_RESOLUTIONS_AT_ONCE

    @extend_schema(
        request=one_or_many(KeyedResolutionSerializer), responses={201: one_or_many(KeyedResolutionSerializer)}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Resolve one question, or a list of them: all or none. What was sent before is not stored again.

        The reply has the resolution that now stands on each.
        """
        items, is_batch = self.validated_items()
        rulings = [
            Ruling(
                item["question"]["key"],
                item["outcome"] or "",
                item.get("known_at"),
                item["evidence"],
                item.get("replaces"),
            )
            for item in items
        ]
        with items_named_if(is_batch):
            standing = resolve_by_key(self.tournament, signed_in(request), rulings)
        data = self.get_serializer(standing, many=True).data
        return Response(data if is_batch else data[0], status=201)
