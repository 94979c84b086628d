from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from markets.web.context import page_of
from scoring.presenting.pages import teams_context
from scoring.services.caching import cached_board
from scoring.services.prepared_replies import SLICE_OR_VERSION, prepared_by_worker
from scoring.services.reading import boards_to_offer
from scoring.views.context import ShownBoard, explain_refusals


@cached_board
@prepared_by_worker(only_with=SLICE_OR_VERSION)
@explain_refusals
def team_board(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board)
    teams = shown.teams
    page = page_of(request, teams["teams"])
    context = teams_context(shown.standings, teams, list(page)) | {"boards": boards_to_offer(shown.board), "page": page}
    return render(request, "scoring/teams.html", shown.context(request) | context)
