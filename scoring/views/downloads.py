import codecs

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.utils.text import slugify

from accounts.api import allow_token_authentication
from markets.domain.errors import Busy, Conflict, Refused
from markets.web.context import visible_tournament
from scoring.audit.writing import build_bundle, bundle_state
from scoring.presenting.details import FILE_TYPES, details_file
from scoring.presenting.reports import add_calibration
from scoring.presenting.spreadsheet import write_entries, write_teams, write_topics
from scoring.services.explorations import details_table
from scoring.services.prepared_replies import prepared_by_worker
from scoring.services.reports import topic_prefixes, topic_table
from scoring.views.context import ShownBoard, explain_refusals


@allow_token_authentication
def bundle(request: HttpRequest, slug: str) -> HttpResponseBase:
    try:
        return _bundle(request, slug=slug)
    except Busy as refusal:
        return _try_again(refusal.message)


@prepared_by_worker(same_for_everyone=True, is_export=True, depends_on=bundle_state)
def _bundle(request: HttpRequest, slug: str) -> HttpResponse:
    tournament = visible_tournament(request, slug)
    try:
        content = build_bundle(tournament.pk)
    except Conflict as conflict:
        return _try_again(conflict.message)
    headers = {"Content-Disposition": f'attachment; filename="{tournament.slug}.zip"'}
    return HttpResponse(content, content_type="application/zip", headers=headers)


@allow_token_authentication
@prepared_by_worker(same_for_everyone=True)
@explain_refusals
def as_csv(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board, sliceable=True)
    response = _csv_response(shown, "csv")
    write_entries(shown.as_published, response)
    return response


@allow_token_authentication
@prepared_by_worker(same_for_everyone=True)
@explain_refusals
def teams_as_csv(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board)
    response = _csv_response(shown, "teams.csv")
    write_teams(shown.teams, response)
    return response


@allow_token_authentication
@prepared_by_worker(same_for_everyone=True)
@explain_refusals
def topics_as_csv(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board)
    standings, response = shown.standings, _csv_response(shown, "topics.csv")
    if shown.version and (prefixes := topic_prefixes(shown.version)):
        prefix = request.GET.get("by") or prefixes[0]
        write_topics([topic_table(shown.version, standings["entries"], prefix)], response)
    return response


@allow_token_authentication
@prepared_by_worker(same_for_everyone=True)
@explain_refusals
def as_json(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board, sliceable=True)
    return JsonResponse(add_calibration(shown.as_published, None, ""), headers=_attachment(shown, "json"))


@allow_token_authentication
@prepared_by_worker(same_for_everyone=True)
@explain_refusals
def details(request: HttpRequest, slug: str, board: str, file_type: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board, sliceable=True)
    if shown.version is None:
        raise Refused(None, "This board has not been scored yet.")
    content = details_file(details_table(shown.version, shown.standings, shown.tags), file_type)
    response = HttpResponse(content_type=FILE_TYPES[file_type], headers=_attachment(shown, f"details.{file_type}"))
    response.write(codecs.BOM_UTF8 + content if file_type == "csv" else content)
    return response


def _csv_response(shown: ShownBoard, extension: str) -> HttpResponse:
    # The byte order mark tells Excel that the names are in UTF-8.
    return HttpResponse("\ufeff", content_type="text/csv; charset=utf-8", headers=_attachment(shown, extension))


def _attachment(shown: ShownBoard, extension: str) -> dict[str, str]:
    parts = [
        shown.board.tournament.slug,
        shown.board.slug,
        *(slugify(tag.replace(":", "-")) or "slice" for tag in shown.tags),
    ]
    version = f"-version-{shown.past_number}" if shown.past_number else ""
    return {"Content-Disposition": f'attachment; filename="{"-".join(parts)[:200]}{version}.{extension}"'}


def _try_again(message: str) -> HttpResponse:
    return HttpResponse(message, status=409, content_type="text/plain", headers={"Retry-After": "5"})
