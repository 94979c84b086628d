import json
from typing import Any

from csp.decorators import csp_replace
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.clickjacking import xframe_options_exempt

from markets.domain.terms import has_tags
from markets.web.context import page_of, search_text
from scoring.core.figures import Json
from scoring.presenting import pages
from scoring.presenting.board import table
from scoring.presenting.charts.figure import Figure
from scoring.presenting.charts.over_time import season_chart
from scoring.presenting.charts.scores import display_names
from scoring.presenting.claims import headline
from scoring.presenting.shapes import NamedEntry
from scoring.services.attribute_filter import PARAMETERS, filter_by_attributes, filter_form
from scoring.services.caching import cached_board
from scoring.services.prepared_replies import SLICE_OR_VERSION, prepared_by_worker
from scoring.services.prepared_results import result_key
from scoring.services.reading import boards_to_offer, main_board
from scoring.views.context import ShownBoard, explain_refusals

MACHINES = ("bot", "market", "model")
MANY_QUESTIONS = 2000


@cached_board
@prepared_by_worker(only_with=SLICE_OR_VERSION)
@explain_refusals
def leaderboard(request: HttpRequest, slug: str, board: str = "primary") -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board, sliceable=True)
    is_front_page = request.path == shown.board.tournament.get_absolute_url()
    if is_front_page and not shown.standings["entries"] and (instead := main_board(shown.board)) != shown.board:
        return redirect(instead.get_absolute_url() + shown.context(request)["at_slice"])
    standings, search, kind = shown.standings, search_text(request), request.GET.get("kind")
    entries = [
        entry
        for entry in filter_by_attributes(standings["entries"], request.GET)
        if search.casefold() in entry["forecaster"].casefold()
        and kind != ("humans" if entry["kind"] in MACHINES else "bots")
    ]
    page = page_of(request, entries)
    context = shown.context(request) | board_notes(shown)
    context |= {
        "boards": boards_to_offer(shown.board),
        "has_teams": not shown.tags and bool(shown.teams["teams"]),
        "headline": headline(standings),
        "table": _table(shown, list(page)),
        "chart": _chart(shown),
        "page": page,
        "search": search,
        "kind": kind,
        "attribute_filter": filter_form(standings["entries"], request.GET),
        "attribute_query": [(name, value) for name in PARAMETERS for value in request.GET.getlist(name) if value],
        "is_filtered": len(entries) < len(standings["entries"]),
        "has_bots": any(entry["kind"] in MACHINES for entry in standings["entries"]),
        "embed_url": request.build_absolute_uri(f"{context['base']}embed/{context['at_slice']}"),
    }
    return render(request, "scoring/leaderboard.html", context)


@xframe_options_exempt
@csp_replace({"frame-ancestors": ["*"]})
@cached_board
@prepared_by_worker(only_with=SLICE_OR_VERSION)
@explain_refusals
def embed(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board, sliceable=True)
    top = _table(shown, shown.standings["entries"][: pages.EMBEDDED_ROWS])
    context = pages.embed_context(shown.standings) | {"table": top}
    return render(request, "scoring/embed.html", shown.context(request) | context)


@prepared_by_worker(only_with=SLICE_OR_VERSION)
@explain_refusals
def versions(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board)
    page = page_of(request, shown.board.versions.only("board_id", "number", "published_at"))
    return render(request, "scoring/versions.html", shown.context(request) | {"page": page})


def _table(shown: ShownBoard, entries: list[NamedEntry]) -> Json:
    earlier_ranks = json.loads(shown.version.earlier_ranks) if shown.version and not shown.tags else None
    return table(shown.standings, entries, earlier_ranks)


def _chart(shown: ShownBoard) -> Figure | None:
    if shown.version is None or shown.tags:
        return None
    return season_chart(shown.version.read_progress(), display_names(shown.standings), shown.standings["rules"])


def board_notes(shown: ShownBoard) -> dict[str, Any]:
    questions = shown.standings["questions"]
    if shown.version is None or questions["scored"] + len(questions["excluded"]) <= MANY_QUESTIONS:
        return _build_board_notes(shown)
    key = result_key(shown.board.tournament, "board notes", shown.version.pk, shown.tags)
    return caches["pages"].get_or_set(key, lambda: _build_board_notes(shown)) or {}


def _build_board_notes(shown: ShownBoard) -> dict[str, Any]:
    published = shown.board.tournament.questions.filter(published=True)
    questions: dict[str, Any] = {row["key"]: row for row in published.values("id", *pages.NOTED_TERMS)}
    ids = {stored.question_id for stored in shown.version.read_scored_questions()} if shown.version else set()
    scored = [each for each in questions.values() if each["id"] in ids and has_tags(each["tags"], shown.tags)]
    return pages.board_notes(shown.standings, questions, scored, shown.board.is_against_a_market)
