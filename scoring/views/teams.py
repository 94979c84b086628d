from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from markets.web.context import page_of
from scoring.core.figures import Json
from scoring.presenting.board import place_baseline
from scoring.presenting.shapes import NamedTeam, NamedTeamMate
from scoring.presenting.wording import TEAM_UNRANKED, UNRANKED
from scoring.services.caching import cached_board
from scoring.services.prepared_replies import SLICE_OR_VERSION, prepared_by_worker
from scoring.services.reading import boards_to_offer
from scoring.views.context import ShownBoard, explain_refusals

MOST_MEMBERS_LISTED = 100


@cached_board
@prepared_by_worker(only_with=SLICE_OR_VERSION)
@explain_refusals
def team_board(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board)
    teams = shown.teams
    page = page_of(request, teams["teams"])
    entries = {entry["entrant"]: entry for entry in shown.standings["entries"]}
    context = {
        "boards": boards_to_offer(shown.board),
        "view": "teams",
        "page": page,
        "table": place_baseline([_row(team, entries) for team in page], list(page), teams["teams"], teams["baseline"]),
        "baseline": teams["baseline"],
    }
    return render(request, "scoring/teams.html", shown.context(request) | context)


def _row(team: NamedTeam, entries: dict) -> Json:
    listed = team["members"][:MOST_MEMBERS_LISTED]
    return {
        **team,
        "why_unranked": TEAM_UNRANKED[team["unranked"]] if team["unranked"] else "",
        "listed": [_member(member, entries.get(member["entrant"])) for member in listed],
        "unlisted": len(team["members"]) - len(listed),
    }


def _member(member: NamedTeamMate, entry: Json | None) -> Json:
    joined, left = member["counts_from"], member["counts_until"]
    return {
        **member,
        "has_report": entry is not None,
        "standing": UNRANKED[entry["unranked"]] if entry and entry["unranked"] else "",
        "joined": joined and datetime.fromisoformat(joined),
        "left": left and datetime.fromisoformat(left),
    }
