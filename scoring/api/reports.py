from functools import cached_property
from typing import Any

from django.http import HttpResponse
from django.utils.decorators import method_decorator
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from markets.web.api.protocol import Pagination
from scoring.api.boards import BoardView
from scoring.api.queries import CompareQuery, DetailsQuery, LeadTimesQuery, ReportQuery, TopicsQuery
from scoring.api.schema import schema_of
from scoring.models import BoardVersion
from scoring.presenting import shapes
from scoring.presenting.details import FILE_TYPES, details_file
from scoring.presenting.reports import find_entry, find_pair
from scoring.services.explorations import details_table, lead_time_curve
from scoring.services.prepared_replies import prepared_by_worker
from scoring.services.reading import find_version, read_board
from scoring.services.reports import build_comparison, build_report, topic_table


class VersionView(BoardView):
    repeatable_parameters = ("tag",)

    @property
    def slice_tags(self) -> list[str]:
        return self.query.get("tag", [])

    @cached_property
    def scored_version(self) -> BoardVersion:
        version = find_version(self.board, self.query.get("version"))
        if version is None:
            raise NotFound("This board has not been scored yet.")
        return version

    @cached_property
    def standings(self) -> shapes.PublishedStandings:
        return read_board(self.board, self.scored_version, self.slice_tags)


class Report(VersionView):
    query_shape = ReportQuery

    @extend_schema(parameters=[ReportQuery], responses=schema_of(shapes.Report))
    @method_decorator(prepared_by_worker(same_for_everyone=True))
    def get(self, request: Request, slug: str, board: str) -> Response:
        """Get one entrant's calibration, slices by tag and quarter, and the lines behind their score."""
        entry = find_entry(self.standings, self.query["forecaster"], "forecaster")
        scheme = self.query.get("bins") or self.standings["rules"]["bins"]
        return Response(build_report(self.scored_version, self.standings, entry, scheme, self.slice_tags))


class HeadToHead(VersionView):
    query_shape = CompareQuery

    @extend_schema(parameters=[CompareQuery], responses=schema_of(shapes.Comparison))
    @method_decorator(prepared_by_worker(same_for_everyone=True))
    def get(self, request: Request, slug: str, board: str) -> Response:
        """Compare two entrants on the questions both answered. A negative difference favours `a`."""
        pair = find_pair(self.standings, [self.query["a"], self.query["b"]], ["a", "b"])
        return Response(build_comparison(self.scored_version, self.standings, pair, self.slice_tags))


class Topics(VersionView):
    query_shape = TopicsQuery

    @extend_schema(parameters=[TopicsQuery], responses=schema_of(shapes.TopicPage))
    @method_decorator(prepared_by_worker(same_for_everyone=True))
    def get(self, request: Request, slug: str, board: str) -> Response:
        """Get each entrant's score on each tag with one prefix."""
        everyone: Any = self.standings["entries"]
        pages = Pagination()
        entries: list[shapes.NamedEntry] = pages.paginate_queryset(everyone, request) or []
        table = topic_table(self.scored_version, entries, self.query["by"])
        page: shapes.TopicPage = {**table, "entrants": len(everyone), "next": pages.get_next_link()}
        return Response(page)


class LeadTimes(VersionView):
    query_shape = LeadTimesQuery

    @extend_schema(parameters=[LeadTimesQuery], responses=schema_of(shapes.LeadTimesPage))
    @method_decorator(prepared_by_worker(same_for_everyone=True))
    def get(self, request: Request, slug: str, board: str) -> Response:
        """Get each entrant's score at several times before the deadline, all on one set of questions."""
        everyone: Any = range(len(self.standings["entries"]))
        pages = Pagination()
        places: list[int] = pages.paginate_queryset(everyone, request) or []
        curve = lead_time_curve(self.scored_version, self.standings, self.query.get("lead_times"))
        for point in curve["points"]:
            point["entries"] = [point["entries"][place] for place in places]
        page: shapes.LeadTimesPage = {**curve, "entrants": len(everyone), "next": pages.get_next_link()}
        return Response(page)


class Details(VersionView):
    query_shape = DetailsQuery

    @extend_schema(
        parameters=[DetailsQuery],
        responses={(200, each.partition(";")[0]): OpenApiTypes.BINARY for each in FILE_TYPES.values()},
    )
    @method_decorator(prepared_by_worker(same_for_everyone=True))
    def get(self, request: Request, slug: str, board: str) -> HttpResponse:
        """Get a table with a row for each entrant and scored question. Its contributions add up to the scores."""
        standings, file_type = self.standings, self.query["format"]
        if name := self.query.get("forecaster"):
            standings = {**standings, "entries": [find_entry(standings, name, "forecaster")]}
        content = details_file(details_table(self.scored_version, standings, self.slice_tags), file_type)
        headers = {"Content-Disposition": f'attachment; filename="details.{file_type}"'}
        return HttpResponse(content, content_type=FILE_TYPES[file_type], headers=headers)
