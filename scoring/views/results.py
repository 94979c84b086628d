"""A finished tournament's results: a page to share, and the organiser's spreadsheet."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.api import allow_token_authentication
from markets.domain.public_record import since_finish
from markets.record.entries import describe_changes, public_changes
from markets.web.admission import admit_by_rows
from markets.web.context import organised_tournament
from scoring.presenting.pages import MOST_CHANGES_LISTED, results_context
from scoring.presenting.spreadsheet import write_rows
from scoring.presenting.workbook import WORKBOOK_TYPE, write_workbook
from scoring.services.caching import cached_board
from scoring.services.reading import find_board, find_version, main_board, read_board
from scoring.services.result_sheet import result_rows
from scoring.views.context import ShownBoard
from scoring.views.leaderboard import board_notes

REFRESH_SECONDS = 3


@cached_board
def results(request: HttpRequest, slug: str) -> HttpResponse:
    shown = _latest(request, slug)
    tournament, standings = shown.board.tournament, shown.standings
    if not tournament.finished_at:
        return redirect(tournament)
    context = shown.context(request) | {"tab": "results"}
    if not standings.get("finished"):
        # The worker has yet to publish the final board, whose verdicts can differ from the running one's.
        response = render(request, "scoring/results_awaited.html", context)
        if not shown.board.error:
            response["Refresh"] = REFRESH_SECONDS
        return response
    admit_by_rows(request, tournament.questions.count())
    changes = since_finish(public_changes(tournament))[::-1]
    context |= results_context(standings, shown.teams) | {
        "changes": describe_changes(tournament, changes[:MOST_CHANGES_LISTED]),
        "earlier_changes": len(changes[MOST_CHANGES_LISTED:]),
        "baseline_note": board_notes(shown)["baseline_note"],
        "address": request.build_absolute_uri(request.path),
    }
    return render(request, "scoring/results.html", context)


@allow_token_authentication
def sheet(request: HttpRequest, slug: str, extension: str) -> HttpResponse:
    organised_tournament(request, slug)
    shown = _latest(request, slug, request.GET.get("board", "").replace("\0", ""))
    admit_by_rows(request, len(shown.standings["entries"]))
    rows = result_rows(shown.board.tournament, shown.standings, shown.teams)
    headers = {"Content-Disposition": f'attachment; filename="{slug}-{shown.board.slug}-results.{extension}"'}
    if extension == "xlsx":
        return HttpResponse(write_workbook("Results", rows), content_type=WORKBOOK_TYPE, headers=headers)
    response = HttpResponse("\ufeff", content_type="text/csv; charset=utf-8", headers=headers)
    write_rows(rows, response)
    return response


def _latest(request: HttpRequest, slug: str, board_slug: str = "") -> ShownBoard:
    """Return the latest version of the named board, or else of the one on the front page."""
    board = find_board(request.user, slug, board_slug or "primary")
    board = board if board_slug else main_board(board)
    version = find_version(board)
    return ShownBoard(board, version, read_board(board, version))
