from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from accounts.models import signed_in
from markets.domain.terms import TEXT_LIMITS
from markets.models import Amendment, Question, Resolution
from markets.models.questions import STATUSES, QuestionQuerySet
from markets.questions.amendments import amend
from markets.questions.asking import create_questions, delete_question, update_question
from markets.questions.resolutions import MOST_RESOLUTIONS_AT_ONCE, KeyedResolution, resolve, resolve_by_key
from markets.web.api.base import BatchView, QuestionView, TournamentView
from markets.web.api.errors import number_items_if
from markets.web.api.fields import LARGEST_ID
from markets.web.api.schema import one_or_many
from markets.web.api.serializers import AmendmentSerializer, QuestionSerializer, ResolutionSerializer


class QuestionFilter(filters.FilterSet):
    status = filters.ChoiceFilter(choices=[(status, status) for status in STATUSES], method="with_status")
    round = filters.NumberFilter(field_name="round_id", min_value=0, max_value=LARGEST_ID, help_text="A round's id.")
    unanswered = filters.ChoiceFilter(
        # Python's clients write True. A BooleanFilter would ignore a value that it does not know.
        choices=[(each, each) for each in ("true", "false", "True", "False")],
        method="by_answer",
        help_text="True keeps the open questions on which you have no standing forecast, and false the rest.",
    )

    class Meta:
        model = Question
        fields = ["key", "type"]

    def with_status(self, queryset: QuestionQuerySet, name: str, value: str) -> QuestionQuerySet:
        return queryset.with_status(value)

    def by_answer(self, queryset: QuestionQuerySet, name: str, value: str) -> QuestionQuerySet:
        if not self.request.user.is_authenticated:
            raise NotAuthenticated
        unanswered = queryset.unanswered_by(self.request.user)
        return unanswered if value.lower() == "true" else queryset.exclude(pk__in=unanswered.values("pk"))


class Questions(TournamentView, BatchView, generics.ListAPIView):
    """A tournament's questions.

    A question with status `open` takes forecasts, even before its `opens_at`. A `scheduled` one is
    hidden.
    """

    serializer_class = QuestionSerializer
    filterset_class = QuestionFilter
    queryset = Question.objects.none()

    def get_queryset(self) -> QuerySet[Question]:
        questions = Question.objects.visible_to(self.request.user).filter(tournament=self.tournament)
        return questions.select_related("tournament", "resolution").prefetch_related("amendments")

    @extend_schema(request=one_or_many(QuestionSerializer), responses={201: one_or_many(QuestionSerializer)})
    def post(self, request: Request, slug: str) -> Response:
        """Create one question, or a list of them: all or none."""
        drafts, is_batch = self.validated_items()
        with number_items_if(is_batch):
            created = create_questions(self.tournament, drafts)
        data = self.get_serializer(self.get_queryset().filter(pk__in=[each.pk for each in created]), many=True).data
        return Response(data if is_batch else data[0], status=201)


class OneQuestion(QuestionView, generics.RetrieveUpdateDestroyAPIView):
    """One question, which can be changed or deleted until its first forecast."""

    serializer_class = QuestionSerializer

    def get_object(self) -> Question:
        return self.question

    def perform_update(self, serializer: BaseSerializer) -> None:
        serializer.instance = update_question(self.question, **serializer.validated_data)

    def perform_destroy(self, instance: Question) -> None:
        delete_question(instance)


class Resolutions(QuestionView, generics.ListCreateAPIView):
    """A question's resolutions, oldest first. A later one corrects the one before."""

    serializer_class = ResolutionSerializer
    queryset = Resolution.objects.none()

    def get_queryset(self) -> QuerySet[Resolution]:
        return self.question.resolutions.select_related("author")

    def perform_create(self, serializer: BaseSerializer) -> None:
        fields = serializer.validated_data
        serializer.instance = resolve(
            self.question,
            signed_in(self.request),
            fields["outcome"] or "",
            fields.get("known_at"),
            fields["evidence"],
            fields.get("replaces"),
        )


class KeyedResolutionSerializer(ResolutionSerializer):
    key = serializers.CharField(source="question.key", max_length=TEXT_LIMITS["key"])

    class Meta(ResolutionSerializer.Meta):
        fields = ["key", *ResolutionSerializer.Meta.fields]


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
            KeyedResolution(
                item["question"]["key"],
                item["outcome"] or "",
                item.get("known_at"),
                item["evidence"],
                item.get("replaces"),
            )
            for item in items
        ]
        with number_items_if(is_batch):
            standing = resolve_by_key(self.tournament, signed_in(request), rulings)
        data = self.get_serializer(standing, many=True).data
        return Response(data if is_batch else data[0], status=201)


class Amendments(QuestionView, generics.ListCreateAPIView):
    """Dated clarifications, mended titles and deadline extensions."""

    serializer_class = AmendmentSerializer
    queryset = Amendment.objects.none()

    def get_queryset(self) -> QuerySet[Amendment]:
        return self.question.amendments.all()

    def perform_create(self, serializer: BaseSerializer) -> None:
        fields = serializer.validated_data
        serializer.instance = amend(
            self.question,
            signed_in(self.request),
            fields["text"],
            fields.get("closes_at") or "",
            fields.get("title", ""),
        )
