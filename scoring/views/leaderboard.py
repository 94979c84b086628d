import json
from collections import Counter, defaultdict
from typing import Any

from csp.decorators import csp_replace
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.clickjacking import xframe_options_exempt

from markets.domain.terms import has_tags
from markets.web.context import page_of, search_text
from scoring.core.figures import Json
from scoring.core.rules import Rules
from scoring.presenting.board import table
from scoring.presenting.charts.figure import Figure
from scoring.presenting.charts.over_time import season_chart
from scoring.presenting.charts.scores import display_names
from scoring.presenting.claims import baseline_note, has_proof, headline, second_sentence
from scoring.presenting.shapes import NamedEntry
from scoring.presenting.wording import rule_paragraphs, why_empty
from scoring.services.attribute_filter import PARAMETERS, filter_by_attributes, filter_form
from scoring.services.caching import cached_board
from scoring.services.prepared_replies import SLICE_OR_VERSION, prepared_by_worker
from scoring.services.prepared_results import result_key
from scoring.services.reading import boards_to_offer, main_board
from scoring.views.context import ShownBoard, explain_refusals

MACHINES = ("bot", "market", "model")
EMBEDDED_ROWS = 10
MANY_QUESTIONS = 2000
NOTED_FIELDS = ("id", "key", "title", "weight", "weight_reason", "baseline", "baseline_source", "tags", "due_at")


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
    top = shown.standings["entries"][:EMBEDDED_ROWS]
    context = {
        "headline": headline(shown.standings),
        "proof": second_sentence(shown.standings),
        "has_proof": has_proof(shown.standings),
        "table": _table(shown, top),
        "top": len(top),
    }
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
    rules, excluded = shown.standings["rules"], shown.standings["questions"]["excluded"]
    published = shown.board.tournament.questions.filter(published=True)
    questions = {row["key"]: row for row in published.values(*NOTED_FIELDS)}
    left_out, weights = defaultdict(list), defaultdict(list)
    for item in excluded:
        left_out[item["reason"]].append(questions.get(item["question"], {"title": item["question"]}))
    for question in questions.values():
        if question["weight"] != 1:
            weights[question["weight"], question["weight_reason"]].append(question)
    ids = {stored.question_id for stored in shown.version.read_scored_questions()} if shown.version else set()
    scored = [each for each in questions.values() if each["id"] in ids and has_tags(each["tags"], shown.tags)]
    baselines = [(bool(each["baseline"]), each["baseline_source"]) for each in scored]
    return {
        "rules": rule_paragraphs(Rules.from_json(rules), rules["reference"], shown.board.is_against_a_market),
        "baseline_note": baseline_note(shown.standings, baselines),
        "has_topics": any(each["tags"] or each["due_at"] for each in scored),
        "why_empty": why_empty(Counter(item["reason"] for item in excluded)),
        "left_out": list(left_out.items()),
        "weights": [(weight, reason, members) for (weight, reason), members in sorted(weights.items(), reverse=True)],
    }
