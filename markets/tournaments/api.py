from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.exceptions import NotAuthenticated, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from accounts.models import signed_in
from markets.domain.errors import Refused
from markets.models import Participant, Tournament
from markets.people.entry import readmit_member, remove_member, was_removed
from markets.people.participants import (
    add_member,
    answer_request_to_organise,
    find_user,
    get_or_create_participant,
    update_participant,
)
from markets.tournaments.deleting import delete_tournament
from markets.tournaments.running import create_tournament, finish_tournament, update_tournament
from markets.web.api.base import ApiView, TournamentView
from markets.web.api.fields import Flag, KnownFieldsOnly
from markets.web.api.serializers import ParticipantSerializer, TournamentSerializer


class Tournaments(ApiView, generics.ListCreateAPIView):
    """The tournaments you may see. Creating one makes you its organiser."""

    serializer_class = TournamentSerializer

    def get_queryset(self) -> QuerySet[Tournament]:
        return Tournament.objects.visible_to(self.request.user)

    def perform_create(self, serializer: BaseSerializer) -> None:
        user = signed_in(self.request)
        if not user.may_create_tournaments:
            raise PermissionDenied("Your account may not create tournaments. Ask this site's operator.")
        fields = {"title": serializer.validated_data["slug"], **serializer.validated_data}
        horizon = "window" if fields.pop("early_counts", True) else "close"
        serializer.instance = create_tournament(user, horizon, **fields)


class OneTournament(TournamentView, generics.RetrieveUpdateDestroyAPIView):
    serializer_class = TournamentSerializer

    def get_object(self) -> Tournament:
        return self.tournament

    def perform_update(self, serializer: BaseSerializer) -> None:
        if "early_counts" in serializer.validated_data:
            raise Refused("early_counts", "This is chosen on creation. Make another board primary instead.")
        serializer.instance = update_tournament(self.tournament, **serializer.validated_data)

    def perform_destroy(self, instance: Tournament) -> None:
        delete_tournament(instance, signed_in(self.request))


class Finish(TournamentView):
    serializer_class = TournamentSerializer

    @extend_schema(request=None)
    def post(self, request: Request, slug: str) -> Response:
        """Finish the tournament, for good. Every question must be settled. Corrections stay possible."""
        KnownFieldsOnly(data=request.data).is_valid(raise_exception=True)
        return Response(self.get_serializer(finish_tournament(self.tournament)).data)


class AnswerSerializer(KnownFieldsOnly):
    accept = Flag()


class Organising(TournamentView):
    serializer_class = AnswerSerializer

    def check_permissions(self, request: Request) -> None:
        if self.tournament and not request.user.is_authenticated:
            raise NotAuthenticated

    def post(self, request: Request, slug: str) -> Response:
        """Accept or decline to organise. Unless organisers compete, accepting unranks you and your bots for good."""
        answer = self.get_serializer(data=request.data)
        answer.is_valid(raise_exception=True)
        answer_request_to_organise(self.tournament, signed_in(request), answer.validated_data["accept"])
        return Response(answer.data)


class Participants(TournamentView, generics.ListCreateAPIView):
    """A tournament's participants, for its organisers only.

    Posting a username adds that account, or changes its role or standing.
    """

    serializer_class = ParticipantSerializer
    queryset = Participant.objects.none()
    organisers_only = True

    def get_queryset(self) -> QuerySet[Participant]:
        return self.tournament.participants.order_by("name")

    @transaction.atomic
    def perform_create(self, serializer: BaseSerializer) -> None:
        fields = dict(serializer.validated_data)
        user = find_user(fields.pop("username"))
        # A username alone asks for them to be a member, which is refused if they were removed.
        if fields and was_removed(self.tournament.pk, user):
            member = get_or_create_participant(self.tournament.pk, user)
        else:
            member = add_member(self.tournament, user)
        removal = fields.pop("removal", None)
        if removal:
            remove_member(member, removal)
        elif removal == "":
            readmit_member(member, fields.get("reason", ""))
        serializer.instance = update_participant(member, **fields) if fields else member
