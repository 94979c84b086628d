"""What the views share: the query string, the tournament or question in the path, and who may change it."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework.exceptions import NotAuthenticated, PermissionDenied
from rest_framework.generics import GenericAPIView
from rest_framework.mixins import ListModelMixin
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from markets.domain.errors import Refused
from markets.models import Question, Tournament
from markets.web.api.protocol import LARGEST_BATCH, PageQuery


class ApiView(GenericAPIView):
    """An API view that refuses any query parameter that it would not act on.

    A list also takes its filters and paging.
    """

    query_shape: type[Serializer] = Serializer
    repeatable_parameters: Collection[str] = ()

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.query_params and request.method in self.allowed_methods:
            self._check_query(request)

    @cached_property
    def query(self) -> dict[str, Any]:
        return self._validated(self.query_shape)

    def get_object(self) -> Any:
        """Return the object, or None without a query set, since OPTIONS asks any view that takes PUT."""
        return None if self.queryset is None else super().get_object()

    def query_parameters(self) -> set[str]:
        filterset = getattr(self, "filterset_class", None)
        return {*self.query_shape().fields, *(filterset.base_filters if filterset else ())}

    def _check_query(self, request: Request) -> None:
        known = set()
        if request.method in SAFE_METHODS:
            known = self.query_parameters()
            if isinstance(self, ListModelMixin):
                self._validated(PageQuery)
                known.update(PageQuery().fields)
        for name, values in request.query_params.lists():
            if name not in known:
                advice = f"Use {', '.join(sorted(known))}." if known else "This request takes none."
                raise Refused(name[:100], f"There is no such query parameter. {advice}", "unknown")
            if len(values) > 1 and name not in self.repeatable_parameters:
                raise Refused(name, "Give this only once.")

    def _validated(self, shape: type[Serializer]) -> dict[str, Any]:
        serializer = shape(data=self.request.query_params)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data


class BatchView(ApiView):
    largest_batch = LARGEST_BATCH

    def validated_items(self) -> tuple[list[dict[str, Any]], bool]:
        """Return the body's validated objects, and whether they were sent as a list."""
        is_batch = isinstance(self.request.data, list)
        limits = {"many": True, "allow_empty": False, "max_length": self.largest_batch} if is_batch else {}
        serializer = self.get_serializer(data=self.request.data, **limits)
        serializer.is_valid(raise_exception=True)
        return (serializer.validated_data if is_batch else [serializer.validated_data]), is_batch


class TournamentView(ApiView):
    """A view of one tournament. Those who may not see it get a 404, and only its organisers write."""

    organisers_only = False

    @cached_property
    def tournament(self) -> Tournament:
        return get_object_or_404(Tournament.objects.visible_to(self.request.user), slug=self.kwargs["slug"])

    def check_permissions(self, request: Request) -> None:
        tournament = self.tournament
        if self.organisers_only or request.method not in SAFE_METHODS:
            if not request.user.is_authenticated:
                raise NotAuthenticated
            if not tournament.is_organised_by(request.user):
                raise PermissionDenied("Only this tournament's organisers may do that.")


class QuestionView(TournamentView):
    @cached_property
    def question(self) -> Question:
        questions = Question.objects.visible_to(self.request.user).select_related("tournament", "resolution")
        return get_object_or_404(questions, pk=self.kwargs["id"])

    @cached_property
    def tournament(self) -> Tournament:
        return self.question.tournament
