"""A board's page of figures, and how any figure is sent as a file."""

from collections.abc import Iterable, Sequence

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.utils.text import slugify

from accounts.api import allow_token_authentication
from markets.models import Tournament
from markets.web.admission import LARGE_READS, admit
from scoring.presenting.charts.catalogue import figures_of_board, with_source
from scoring.presenting.charts.figure import MEDIA_TYPES, Figure
from scoring.presenting.reports import find_entry
from scoring.presenting.shapes import NamedEntry
from scoring.services.caching import cached_board
from scoring.services.explorations import lead_time_curve
from scoring.services.ledgers import Ledgers
from scoring.services.prepared_replies import prepared_by_worker
from scoring.views.context import ShownBoard, explain_refusals

MOST_CHOICES = 100
# What a page's address says about its figures, and so passes on to their downloads.
FIGURE_PARAMETERS = ("bins", "place", "forecaster", "lead_times")


@cached_board
@prepared_by_worker()
@explain_refusals
def figures_page(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board, sliceable=True)
    chosen = [entry["forecaster"] for entry in _chosen_entries(request, shown)]
    leaders = [entry["forecaster"] for entry in shown.standings["entries"][:MOST_CHOICES]]
    context = {"figures": _board_figures(request, shown), "chosen": chosen, "choices": dict.fromkeys(leaders + chosen)}
    return render(request, "scoring/figures.html", shown.context(request) | context | figures_query(request, shown))


@allow_token_authentication
@prepared_by_worker(same_for_everyone=True)
@explain_refusals
def board_figure(request: HttpRequest, slug: str, board: str, name: str, extension: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board, sliceable=True)
    return send_board_figure(request, shown, _board_figures(request, shown, only=name), name, extension)


def _board_figures(request: HttpRequest, shown: ShownBoard, only: str = "") -> list[Figure]:
    version = shown.version
    if version is None:
        return []
    lead_times = request.GET.get("lead_times", "").strip()
    return figures_of_board(
        shown.standings,
        _chosen_entries(request, shown) or shown.standings["entries"],
        progress=lambda: None if shown.tags else version.read_progress(),
        ledger_of=lambda entrants: Ledgers(version).of(entrants, shown.tags),
        lead_times=lambda: None if shown.tags else lead_time_curve(version, shown.standings, lead_times),
        only=only,
    )


def _chosen_entries(request: HttpRequest, shown: ShownBoard) -> list[NamedEntry]:
    """Return the entries that the reader picked, in the board's order."""
    standings, names = shown.standings, request.GET.getlist("forecaster")[:MOST_CHOICES]
    chosen = {find_entry(standings, name, "forecaster")["entrant"] for name in names}
    return [entry for entry in standings["entries"] if entry["entrant"] in chosen]


def figures_query(request: HttpRequest, shown: ShownBoard) -> dict[str, str]:
    """Return the context with which a page's downloads show what the page does."""
    parameters = {"version": shown.past_number or (), "tag": shown.tags}
    query = urlencode(parameters | {name: request.GET.getlist(name) for name in FIGURE_PARAMETERS}, doseq=True)
    return {"figures_query": query and f"?{query}"}


def tournament_title(tournament: Tournament) -> str:
    return tournament.title + (" (simulated data)" if tournament.is_simulated else "")


def send_board_figure(
    request: HttpRequest, shown: ShownBoard, figures: Iterable[Figure], name: str, extension: str, whose: str = ""
) -> HttpResponse:
    """Send the figure with this name, labelled with its board."""
    tournament, version = shown.board.tournament, f"version {shown.past_number}" if shown.past_number else ""
    hindsight = "chosen after the fact" if shown.board.after_the_fact else ""
    named = with_source(figures, tournament_title(tournament), shown.standings, version, hindsight)
    if name not in named:
        raise Http404
    return send_figure(
        request, named[name], extension, [tournament.slug, shown.board.slug, *shown.tags, version, whose]
    )


def send_figure(request: HttpRequest, figure: Figure, extension: str, words: Sequence[str]) -> HttpResponse:
    """Send a figure as a file whose name starts with these words."""
    if extension not in MEDIA_TYPES:
        raise Http404
    if extension == "png":
        admit(request, LARGE_READS)
    start = slugify(" ".join(words).replace(":", " "))[:200]
    headers = {"Content-Disposition": f'attachment; filename="{start}-{figure.name}.{extension}"'}
    return HttpResponse(figure.to_bytes(extension), content_type=MEDIA_TYPES[extension], headers=headers)
