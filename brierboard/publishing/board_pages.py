"""The pages and downloads of one board, and its report cards."""

import codecs
import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page

from brierboard.library.figures import board_figures
from brierboard.publishing.contents import SiteBoard, Text
from brierboard.publishing.rendering import File, Renderer
from markets.domain.errors import Refused
from markets.domain.terms import LEAD
from scoring.core.figures import Json
from scoring.presenting import pages
from scoring.presenting.board import table
from scoring.presenting.card import card, link_to_questions, sum_on_other_pages
from scoring.presenting.charts.calibration import diagrams
from scoring.presenting.charts.figure import MEDIA_TYPES
from scoring.presenting.claims import headline
from scoring.presenting.details import build_details, details_file
from scoring.presenting.lead_times import points_by_entrant
from scoring.presenting.reports import report_card
from scoring.presenting.shapes import NamedEntry
from scoring.presenting.spreadsheet import write_entries, write_teams, write_topics

# There is no search, so a long page lets a browser find a name.
ENTRANTS_PER_PAGE, LINES_PER_PAGE = 500, 200


def board_files(site: Renderer, board: SiteBoard) -> Iterator[File]:
    standings, base = board.standings, board.base
    entries, context = standings["entries"], board.context | {"boards": board.contents.boards}
    figures = board_figures(board.scored, board.contents.dataset, board.contents.tournament["title"], board.curve)
    details = _details(board)
    front = context | board.notes
    front |= {"headline": headline(standings), "chart": figures.get("season"), "has_details": details is not None}
    front |= {"has_teams": bool(board.teams["teams"])}

    def rows(page: Page) -> Json:
        # A page that is too large also lists fewer of the questions under the table.
        return front | {"table": table(standings, list(page)), "most_listed": min(page.paginator.per_page, 100)}

    yield from site.pages("scoring/leaderboard.html", base, entries, ENTRANTS_PER_PAGE, rows)
    top = {"table": table(standings, entries[: pages.EMBEDDED_ROWS])}
    yield site.page("scoring/embed.html", f"{base}embed/", context | pages.embed_context(standings) | top)
    yield site.page("scoring/figures.html", f"{base}figures/", context | {"figures": list(figures.values())})
    for name, figure in figures.items():
        yield from (site.file(f"{base}figures/{name}.{each}", figure.to_bytes(each)) for each in MEDIA_TYPES)
    yield site.file(f"{base}board.csv", _csv(partial(write_entries, standings)))
    yield site.file(f"{base}board.json", json.dumps(standings, allow_nan=False).encode())
    if details is not None:
        yield site.file(f"{base}details.csv", details)
    if entries and not context["numeric"]:
        crowd = {"diagrams": diagrams(board.scored.crowd_calibration(), "the crowd")}
        yield site.page("scoring/crowd.html", f"{base}crowd/", context | crowd)
    yield from _lead_time_pages(site, board)
    yield from _team_files(site, board)
    for prefix in board.topics:
        yield from _topic_files(site, board, prefix)


def build_card(board: SiteBoard, entry: NamedEntry) -> Json:
    contents, scored = board.contents, board.scored

    def rationales(rows: list[int]) -> dict[int, str]:
        return {row: contents.texts.get(row, Text()).shown_rationale for row in rows}

    report = report_card(board.standings, entry, scored.ledger, scored.rules.bins, calibrate_slices=False)
    shown_card = card(report, board.context["opponent"], contents.questions, rationales)
    link_to_questions(shown_card, lambda key: f"/q/{contents.ids[key]}/")
    return shown_card


def lines_context(shown_card: Json, page: Page) -> Json:
    """Return the context for one page of a card's lines."""
    rest = sum_on_other_pages(shown_card, list(page), is_last=not page.has_next()) if page.has_other_pages() else ""
    return {"name": shown_card["forecaster"], "card": shown_card, "page": page, "other_pages": rest}


def card_pages(site: Renderer, board: SiteBoard, entry: NamedEntry) -> list[File]:
    shown_card, address = build_card(board, entry), f"{board.base}f/{entry['entrant']}/"

    def lines(page: Page) -> Json:
        return board.context | lines_context(shown_card, page)

    return site.pages("scoring/report.html", address, shown_card["lines"], LINES_PER_PAGE, lines)


def _lead_time_pages(site: Renderer, board: SiteBoard) -> list[File]:
    curve, context = board.curve, board.context | {"has_bands": LEAD in board.topics}
    if curve:
        context |= pages.lead_times_context(curve, board.standings)
    rows = points_by_entrant(curve) if curve else []
    return site.pages("scoring/lead_times.html", f"{board.base}lead-times/", rows, ENTRANTS_PER_PAGE, lambda _: context)


def _team_files(site: Renderer, board: SiteBoard) -> Iterator[File]:
    def rows(page: Page) -> Json:
        teams = pages.teams_context(board.standings, board.teams, list(page))
        return board.context | teams | {"boards": board.contents.boards}

    if board.contents.settings.get("teams"):
        yield from site.pages(
            "scoring/teams.html", f"{board.base}teams/", board.teams["teams"], ENTRANTS_PER_PAGE, rows
        )
        yield site.file(f"{board.base}teams.csv", _csv(partial(write_teams, board.teams)))


def _topic_files(site: Renderer, board: SiteBoard, prefix: str) -> Iterator[File]:
    whole, query = board.scored.topic_table(prefix), urlencode({"by": prefix})

    def rows(page: Page) -> Json:
        return board.context | {"prefixes": board.topics, "table": {**whole, "rows": list(page)}}

    yield from site.pages("scoring/topics.html", f"{board.base}topics/?{query}", whole["rows"], ENTRANTS_PER_PAGE, rows)
    yield site.file(f"{board.base}topics.csv?{query}", _csv(partial(write_topics, [whole])))


def _details(board: SiteBoard) -> bytes | None:
    """Return every loss as CSV, or None if they are more than such a table may hold."""
    try:
        return codecs.BOM_UTF8 + details_file(build_details(board.standings["entries"], board.scored.field), "csv")
    except Refused:
        return None


def _csv(write: Callable[[Any], None]) -> bytes:
    text = io.StringIO()
    write(text)
    # The byte order mark tells Excel that the names are in UTF-8.
    return text.getvalue().encode("utf-8-sig")
