"""The part of Metaculus's API that bots use, over the same services as the native one."""

from abc import ABC, abstractmethod
from typing import Any, NoReturn

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.arrival import arrival_time
from accounts.models import signed_in
from markets.domain.errors import Refused, batch_item
from markets.domain.types.ordered import MOST_OPTIONS
from markets.forecasts.notes import add_note
from markets.forecasts.submitting import Submission, sign_forecast_receipts, submit_forecasts
from markets.metaculus.filters import LIST_FILTERS, TIME_FILTERS, matching_questions
from markets.metaculus.posts import as_posts, offered_questions
from markets.metaculus.types import FORECAST_FIELDS, metaculus_type_for
from markets.models import Forecast, Question
from markets.models.forecasts import LONGEST_NOTE
from markets.web.api.base import ApiView, BatchView
from markets.web.api.fields import Flag, Id, KnownFieldsOnly, Number


class NullOnly(serializers.Field):
    """A field that Metaculus acts on and Brierboard cannot, so any value is refused."""

    def __init__(self, reason: str) -> None:
        super().__init__(required=False, allow_null=True)
        self.reason = reason

    def to_internal_value(self, data: Any) -> NoReturn:
        raise serializers.ValidationError(self.reason, "unsupported")


class PredictionSerializer(KnownFieldsOnly):
    question = Id()
    end_time = NullOnly(
        "A forecast cannot expire here: it stands until you replace it or post to questions/withdraw/. Leave this out."
    )
    source = serializers.ChoiceField(["api"], required=False)  # type: ignore[assignment]
    # Bots send null in the two that they do not use.
    continuous_cdf = serializers.ListField(child=Number(), default=None, allow_null=True, max_length=MOST_OPTIONS)
    probability_yes = Number(default=None, allow_null=True)
    probability_yes_per_category = serializers.DictField(child=Number(), default=None, allow_null=True)


class WithdrawalSerializer(KnownFieldsOnly):
    question = Id()
    withdraw_at = NullOnly("A withdrawal takes effect when it arrives, and cannot be scheduled. Leave this out.")


class CommentSerializer(KnownFieldsOnly):
    on_post = Id()
    text = serializers.CharField(max_length=LONGEST_NOTE)
    is_private = Flag(default=False)
    # A comment always stands beside its forecast, and never answers another.
    included_forecast = Flag(required=False)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and data.get("parent") is None:
            data = {name: value for name, value in data.items() if name != "parent"}
        return super().to_internal_value(data)


class MetaculusView(ApiView):
    schema = None

    def query_parameters(self) -> set[str]:
        """Return the parameters that are accepted and ignored.

        They ask for more of each post, and bots already get all that there is.
        """
        return {"with_cp", "include_conditional_cps", "include_description", "include_descriptions"}


class Posts(MetaculusView, ListModelMixin):
    repeatable_parameters = LIST_FILTERS

    def query_parameters(self) -> set[str]:
        return {*super().query_parameters(), *LIST_FILTERS, *TIME_FILTERS, "order_by"}

    def get(self, request: Request) -> Response:
        page: list[Question] = list(self.paginate_queryset(matching_questions(request)) or ())
        return self.get_paginated_response(as_posts(page, request.user))


class Post(MetaculusView):
    def get(self, request: Request, id: int) -> Response:
        return Response(as_posts([get_object_or_404(offered_questions(request.user), pk=id)], request.user)[0])


class SubmissionsView(MetaculusView, BatchView, ABC):
    @abstractmethod
    def values(self, question: Question, item: dict[str, Any]) -> list[float] | None: ...

    def post(self, request: Request) -> Response:
        items, _ = self.validated_items()
        questions = offered_questions(request.user).in_bulk([item["question"] for item in items])
        submissions = []
        for index, item in enumerate(items):
            with batch_item(index):
                if (question := questions.get(item["question"])) is None:
                    raise Refused("question", f"There is no question {item['question']} open to you through this API.")
                submissions.append(Submission(question.pk, self.values(question, item)))
        accepted = submit_forecasts(signed_in(request), submissions, arrived_at=arrival_time(request))
        return Response([{"receipt": each} for each in sign_forecast_receipts(accepted)], 201)


class Predictions(SubmissionsView):
    serializer_class = PredictionSerializer

    def values(self, question: Question, item: dict[str, Any]) -> list[float]:
        terms = question.terms
        metaculus_type = metaculus_type_for(terms)
        field = metaculus_type.forecast_field
        if item[field] is None:
            raise Refused(field, f"A {metaculus_type.name} question needs this.")
        for other in sorted(FORECAST_FIELDS - {field}):
            if item[other] not in (None, [], {}):
                raise Refused(other, f"A {metaculus_type.name} question takes only {field}.")
        return metaculus_type.read_forecast(terms, item[field])


class Withdrawals(SubmissionsView):
    serializer_class = WithdrawalSerializer

    def values(self, question: Question, item: dict[str, Any]) -> None:
        return None


class Comments(MetaculusView):
    def post(self, request: Request) -> Response:
        comment = CommentSerializer(data=request.data)
        comment.is_valid(raise_exception=True)
        post, text = comment.validated_data["on_post"], comment.validated_data["text"]
        forecast = Forecast.objects.filter(question=post, participant__user=signed_in(request)).in_order().last()
        if forecast is None:
            raise Refused("on_post", "A comment is kept with your forecast, so forecast first.")
        note = add_note(forecast, text, comment.validated_data["is_private"])
        return Response({"id": note.pk, "on_post": post, "is_private": note.is_private}, 201)


class Me(MetaculusView):
    permission_classes = [IsAuthenticated]

    def get(self, request: Request) -> Response:
        user = signed_in(request)
        name = user.participations.get().name if user.is_model else user.username
        return Response({"id": user.pk, "username": name, "is_bot": user.is_model or user.owner_id is not None})
