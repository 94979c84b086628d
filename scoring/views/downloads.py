from django.http import HttpRequest, HttpResponse, JsonResponse

from scoring.reports import with_calibration
from scoring.spreadsheet import write_entries
from scoring.views.context import Shown


def as_csv(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = Shown.to(request, slug, board)
    # The byte order mark tells Excel that the names are in UTF-8.
    response = HttpResponse("\ufeff", content_type="text/csv; charset=utf-8", headers=_attachment(shown, "csv"))
    write_entries(shown.standings, response)
    return response


def as_json(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = Shown.to(request, slug, board)
    return JsonResponse(with_calibration(shown.standings, None, ""), headers=_attachment(shown, "json"))


def _attachment(shown: Shown, extension: str) -> dict[str, str]:
    return {
        "Content-Disposition": f'attachment; filename="{shown.board.tournament.slug}-{shown.board.slug}.{extension}"'
    }
