from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from markets.services.receipts import instance_signer
from scoring.services.checks import six_checks, tournament_facts
from scoring.views.context import Shown


def rules(request: HttpRequest, slug: str) -> HttpResponse:
    shown = Shown.to(request, slug, request.GET.get("board", "primary").replace("\0", ""))
    tournament = shown.board.tournament
    checks = six_checks(shown.board, shown.standings, tournament_facts(tournament))
    context = {
        "tab": "rules",
        "boards": tournament.boards.all(),
        "checks": checks,
        "public_key": instance_signer().public_key,
    }
    return render(request, "scoring/rules.html", shown.context(request) | context)
