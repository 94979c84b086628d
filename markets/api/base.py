"""What the views share: finding the tournament or question in the path, and who may change it."""

from functools import cached_property
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework.exceptions import NotAuthenticated, PermissionDenied
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from markets.api.protocol import LARGEST_BATCH
from markets.models import Question, Tournament


class BatchView(GenericAPIView):
    def validated_items(self) -> tuple[list[dict[str, Any]], bool]:
        """The body's one object or list of them, and whether it was a list."""
        is_batch = isinstance(self.request.data, list)
        limits = {"many": True, "allow_empty": False, "max_length": LARGEST_BATCH} if is_batch else {}
        serializer = self.get_serializer(data=self.request.data, **limits)
        serializer.is_valid(raise_exception=True)
        return (serializer.validated_data if is_batch else [serializer.validated_data]), is_batch


class TournamentView(GenericAPIView):
    """Those who may not see the tournament get a 404. Only its organisers write."""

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
