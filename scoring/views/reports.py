"""Report cards, the crowd's calibration, and head to head."""

from dataclasses import replace
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.api import allow_token_authentication
from markets.domain.errors import Refused
from markets.files.dataset import QuestionRow
from markets.models import Question, Rationale
from markets.web.context import page_of
from scoring.core.figures import Json, figure, number
from scoring.core.metrics import NUMERIC_METRICS
from scoring.core.rules import CHOICES
from scoring.models import BoardVersion
from scoring.presenting.board import Scale
from scoring.presenting.card import card, is_listed, link_to_questions, sum_on_other_pages
from scoring.presenting.charts.calibration import diagrams
from scoring.presenting.charts.catalogue import figures_of_report
from scoring.presenting.charts.scores import display_names
from scoring.presenting.claims import comparison_headline, opponent_of
from scoring.presenting.formats import addends_text
from scoring.presenting.naming import sides_by_name
from scoring.presenting.reports import find_pair
from scoring.presenting.shapes import Comparison, NamedEntry, NamedStandings, Report
from scoring.services.ledgers import scored_questions
from scoring.services.prepared_replies import SLICE_OR_VERSION, prepared_by_worker
from scoring.services.reading import read_board
from scoring.services.reports import build_comparison, build_report
from scoring.views.context import ShownBoard, explain_refusals
from scoring.views.figures import figures_query, send_board_figure

LINES_PER_PAGE = 500
MOST_CHOICES = 1000


@prepared_by_worker()
@explain_refusals
def report(request: HttpRequest, slug: str, board: str, entrant: int) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board, sliceable=True)
    context, tournament = shown.context(request), shown.board.tournament
    entry = _find_entry(shown.standings, entrant)
    ranges = tournament.boards.filter(metric__in=NUMERIC_METRICS).first()
    if ranges and not context["numeric"] and not context["at_slice"]:
        standings = read_board(ranges, ranges.published)
        context["ranges"] = {"board": ranges, "standings": standings, "entry": _find_entry(standings, entrant)}
    if entry is None or shown.version is None:
        # That someone has joined is a hint about sealed forecasts, so only they are told.
        people = tournament.participants.all()
        if not context.get("ranges", {}).get("entry"):
            people = people.filter(user=request.user) if request.user.is_authenticated else people.none()
        return render(request, "scoring/report.html", context | {"name": get_object_or_404(people, pk=entrant).name})
    figures = build_report(shown.version, shown.standings, entry, _scheme(request, shown), shown.tags)
    answered = _answered_questions(shown.version, figures)
    shown_card = card(
        figures, context["opponent"], _as_rows(shown, answered), _rationales, request.GET.get("place", "")
    )
    page = page_of(request, shown_card["lines"], LINES_PER_PAGE)
    if page.has_other_pages():
        context["other_pages"] = sum_on_other_pages(shown_card, list(page), is_last=not page.has_next())
    link_to_questions(shown_card, lambda key: f"/t/{slug}/q/{answered[key].pk}/")
    context |= {"name": entry["forecaster"], "card": shown_card, "page": page}
    return render(request, "scoring/report.html", context | figures_query(request, shown))


@allow_token_authentication
@prepared_by_worker(same_for_everyone=True)
@explain_refusals
def report_figure(request: HttpRequest, slug: str, board: str, entrant: int, name: str, extension: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board, sliceable=True)
    entry = _find_entry(shown.standings, entrant)
    if entry is None or shown.version is None:
        raise Http404
    found = build_report(shown.version, shown.standings, entry, _scheme(request, shown), shown.tags)
    found["forecaster"] = display_names(shown.standings)[entrant]
    rows = _as_rows(shown, _answered_questions(shown.version, found))
    figures = figures_of_report(found, opponent_of(shown.standings), rows, request.GET.get("place", ""))
    return send_board_figure(request, shown, figures, name, extension, entry["forecaster"])


@prepared_by_worker(only_with=SLICE_OR_VERSION)
@explain_refusals
def crowd(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board)
    context = {"diagrams": _crowds_diagrams(request, shown)} | figures_query(request, shown)
    return render(request, "scoring/crowd.html", shown.context(request) | context)


@allow_token_authentication
@prepared_by_worker(same_for_everyone=True)
@explain_refusals
def crowd_figure(request: HttpRequest, slug: str, board: str, name: str, extension: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board)
    figures = [table["figure"] for table in _crowds_diagrams(request, shown)["tables"]]
    return send_board_figure(request, shown, figures, name, extension, "crowd")


def _crowds_diagrams(request: HttpRequest, shown: ShownBoard) -> Json:
    calibrations = shown.standings["crowd"].get("calibrations")
    if not calibrations:
        raise Http404
    return diagrams(calibrations[_scheme(request, shown)], "the crowd")


@prepared_by_worker(only_with=("a", *SLICE_OR_VERSION))
@explain_refusals
def compare(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board, sliceable=True)
    names = [request.GET.get(side, "").strip() for side in ("a", "b")]
    context = shown.context(request) | {"names": names, "choices": list(sides_by_name(shown.standings))[:MOST_CHOICES]}
    if all(names) and shown.version:
        try:
            pair = find_pair(shown.standings, names, ["a", "b"])
        except Refused as refusal:
            return render(request, "scoring/compare.html", context | {"problem": refusal.message})
        compared = build_comparison(shown.version, shown.standings, pair, shown.tags)
        questions = _questions_by_key(shown.version, [each["question"] for each in compared["deciding"]])
        context |= {
            "compared": compared,
            "pair": pair,
            "has_opponent": any(side.is_opponent for side in pair),
            "headline": comparison_headline(compared, shown.standings),
            "bar": Scale([compared]).bar(compared),
            **_deciding(compared, questions),
        }
    return render(request, "scoring/compare.html", context)


def _questions_by_key(version: BoardVersion, keys: list[str]) -> dict[str, Question]:
    return {question.key: question for question in scored_questions(version, keys)}


def _answered_questions(version: BoardVersion, report: Report) -> dict[str, Question]:
    return _questions_by_key(version, [line["question"] for line in report["lines"] if is_listed(line)])


def _as_rows(shown: ShownBoard, questions: dict[str, Question]) -> dict[str, QuestionRow]:
    zone = shown.board.tournament.zone
    return {key: QuestionRow(replace(each.terms, zone=zone), each.outcome) for key, each in questions.items()}


def _deciding(compared: Comparison, questions: dict[str, Question]) -> dict[str, Any]:
    """Return the deciding questions, and one line for the rest, so that they add up to the difference."""
    parts = [each["contribution"] for each in compared["deciding"]]
    rest = figure(number(compared["difference"]) - sum(map(number, parts)))
    (*adds, rest_adds), total = addends_text([*parts, rest], compared["difference"])
    rows = [(questions[each["question"]], each, text) for each, text in zip(compared["deciding"], adds, strict=True)]
    return {"deciding": rows, "rest": {"count": compared["overlap"] - len(rows), "adds": rest_adds}, "total": total}


def _find_entry(standings: NamedStandings, entrant: int) -> NamedEntry | None:
    return next((entry for entry in standings["entries"] if entry["entrant"] == entrant), None)


def _scheme(request: HttpRequest, shown: ShownBoard) -> str:
    asked = request.GET.get("bins")
    return asked if asked and asked in CHOICES["bins"] else shown.standings["rules"]["bins"]


def _rationales(forecast_ids: list[int]) -> dict[int, str]:
    return dict(Rationale.objects.filter(forecast__in=forecast_ids, is_hidden=False).values_list("forecast", "text"))
