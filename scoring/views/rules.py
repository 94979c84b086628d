from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from markets.domain.revisions import rule_phrase
from markets.forecasts.submitting import instance_signer
from scoring.services.checks import six_checks, tournament_facts
from scoring.services.reading import boards_to_offer, find_board, main_board
from scoring.views.context import ShownBoard, explain_refusals


@explain_refusals
def rules(request: HttpRequest, slug: str) -> HttpResponse:
    asked = request.GET.get("board", "").replace("\0", "")
    shown = ShownBoard.from_request(request, slug, asked or main_board(find_board(request.user, slug)).slug)
    tournament = shown.board.tournament
    checks = six_checks(shown.board, shown.standings, tournament_facts(tournament))
    context = {
        "tab": "rules",
        "boards": boards_to_offer(shown.board),
        "checks": checks,
        "revisions": tournament.revisions and rule_phrase(tournament.revisions),
        "public_key": instance_signer().public_key,
    }
    return render(request, "scoring/rules.html", shown.context(request) | context)
