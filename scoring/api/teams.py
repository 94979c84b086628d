from typing import Any

from django.utils.decorators import method_decorator
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from markets.web.api.protocol import PageQuery, Pagination
from scoring.api.boards import BoardView
from scoring.api.queries import VersionQuery
from scoring.api.schema import schema_of
from scoring.presenting.shapes import TeamsPage
from scoring.services.prepared_replies import SLICE_OR_VERSION, prepared_by_worker
from scoring.services.reading import describe_publication, find_version, read_board, read_teams


class TeamsQuery(VersionQuery, PageQuery):
    pass


class TeamBoard(BoardView):
    query_shape = TeamsQuery

    @extend_schema(responses=schema_of(TeamsPage), parameters=[TeamsQuery])
    @method_decorator(prepared_by_worker(only_with=SLICE_OR_VERSION, same_for_everyone=True))
    def get(self, request: Request, slug: str, board: str) -> Response:
        """Get the teams' standings, on this board's questions and under its rules."""
        version, pages = find_version(self.board, self.query.get("version")), Pagination()
        standings = read_teams(self.board, version)
        teams: Any = standings["teams"]
        on_page: Any = pages.paginate_queryset(teams, request) or []
        page: TeamsPage = {
            **describe_publication(self.board, version),
            "provisional": read_board(self.board, version)["provisional"],
            "baseline": standings["baseline"],
            "count": len(teams),
            "next": pages.get_next_link(),
            "teams": on_page,
        }
        return Response(page)
