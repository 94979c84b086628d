from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.utils.decorators import method_decorator
from drf_spectacular.utils import extend_schema
from rest_framework import generics, mixins
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from markets.domain.errors import Refused
from markets.models import Tournament
from markets.web.api.base import TournamentView
from markets.web.api.protocol import Pagination
from scoring.api.queries import StandingsQuery
from scoring.api.schema import schema_of
from scoring.api.serializers import BoardSerializer, VersionSerializer
from scoring.models import Board, BoardVersion
from scoring.presenting.reports import add_calibration
from scoring.presenting.shapes import StandingsPage
from scoring.services.attribute_filter import filter_by_attributes
from scoring.services.boards import create_board, delete_board, update_board
from scoring.services.prepared_replies import SLICE_OR_VERSION, prepared_by_worker
from scoring.services.reading import find_board, find_version, read_board
from scoring.services.reports import add_entry_calibrations


class BoardView(TournamentView):
    @cached_property
    def board(self) -> Board:
        return find_board(self.request.user, self.kwargs["slug"], self.kwargs["board"])

    @cached_property
    def tournament(self) -> Tournament:
        return self.board.tournament


class Boards(TournamentView, generics.ListCreateAPIView):
    """The boards, primary first. One added after the first forecast is labelled as chosen after the fact."""

    serializer_class = BoardSerializer
    queryset = Board.objects.none()

    def get_queryset(self) -> QuerySet[Board]:
        return self.tournament.boards.select_related("reference")

    def perform_create(self, serializer: BaseSerializer) -> None:
        serializer.instance = create_board(self.tournament, **serializer.validated_data)


class Standings(BoardView, mixins.UpdateModelMixin, generics.DestroyAPIView):
    serializer_class = BoardSerializer
    query_shape = StandingsQuery
    repeatable_parameters = ("tag", "attribute")

    @extend_schema(responses=schema_of(StandingsPage), parameters=[StandingsQuery])
    @method_decorator(prepared_by_worker(only_with=("calibration", *SLICE_OR_VERSION), same_for_everyone=True))
    def get(self, request: Request, slug: str, board: str) -> Response:
        """Get a published board. `primary` names the primary one."""
        query = self.query
        if query.get("tag") and query.get("calibration"):
            raise Refused("calibration", "A slice has none. An entrant's report has their calibration for each tag.")
        version = find_version(self.board, query.get("version"))
        standings, pages = read_board(self.board, version, query.get("tag", ())), Pagination()
        everyone: Any = filter_by_attributes(standings["entries"], request.query_params)
        standings["entries"] = pages.paginate_queryset(everyone, request) or []
        scheme = query.get("bins") or standings["rules"]["bins"]
        if version and query.get("calibration"):
            shown = add_entry_calibrations(version, standings, scheme)
        else:
            shown = add_calibration(standings, None, scheme)
        page: StandingsPage = {
            **shown,
            "imported": shown["imported"],
            "entrants": len(everyone),
            "next": pages.get_next_link(),
        }
        return Response(page)

    def patch(self, request: Request, slug: str, board: str) -> Response:
        """Change a board's rules, until the first forecast freezes them."""
        return self.partial_update(request)

    def get_object(self) -> Board:
        return self.board

    def perform_update(self, serializer: BaseSerializer) -> None:
        serializer.instance = update_board(self.board, **serializer.validated_data)

    def perform_destroy(self, instance: Board) -> None:
        delete_board(instance)


class Versions(BoardView, generics.ListAPIView):
    """A board's published versions, newest first."""

    serializer_class = VersionSerializer
    queryset = BoardVersion.objects.none()

    def get_queryset(self) -> QuerySet[BoardVersion]:
        return self.board.versions.only("board_id", "number", "published_at")
