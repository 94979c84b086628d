"""A board as one small page that needs nothing else: its top rows, and as many report cards as fit."""

import base64
import hashlib
import re

from django.core.paginator import Paginator

from brierboard.publishing.board_pages import ENTRANTS_PER_PAGE, build_card, lines_context
from brierboard.publishing.contents import Contents
from brierboard.publishing.rendering import LARGEST_PAGE, render
from brierboard.publishing.site import STYLESHEETS, read_asset
from scoring.core.figures import Json
from scoring.presenting import pages
from scoring.presenting.board import table
from scoring.presenting.charts.over_time import season_chart
from scoring.presenting.charts.scores import display_names
from scoring.presenting.claims import headline
from scoring.presenting.lead_times import points_by_entrant

LINES_PER_CARD = 100
# The tables may take this much of the page, and the cards have the rest.
ROOM_FOR_TABLES = LARGEST_PAGE // 2
LINK = re.compile(r'<a href="(/[^"]*)">(.*?)</a>', re.DOTALL)


def one_page(contents: Contents) -> bytes:
    board = contents.front
    styles = b"".join(map(read_asset, STYLESHEETS))
    context = board.context | board.notes
    context |= {
        "tournament": contents.tournament,
        "is_one_page": True,
        "styles": styles.decode(),
        "styles_hash": base64.b64encode(hashlib.sha256(styles).digest()).decode(),
        "headline": headline(board.standings),
        "chart": season_chart(board.scored.progress, display_names(board.standings), board.standings["rules"]),
        "notes": contents.dataset.notes,
    }
    if board.asked_curve:
        context |= pages.lead_times_context(board.asked_curve, board.standings)
    rows, html = _render_tables(contents, context)
    room, cards = LARGEST_PAGE - len(html.encode(errors="replace")), {}
    for entry in board.standings["entries"][:rows]:
        shown_card = build_card(board, entry)
        lines = lines_context(shown_card, Paginator(shown_card["lines"], LINES_PER_CARD).page(1))
        section = render("scoring/parts/card_section.html", "/", context | lines)
        # The questions have no pages here, so their links become plain text.
        section = LINK.sub(r"\2", section)
        if (room := room - len(section.encode(errors="replace"))) < 0:
            break
        cards[f"{board.base}f/{entry['entrant']}/"] = (entry["entrant"], section)

    def link_within(link: re.Match[str]) -> str:
        return f'<a href="#f{cards[link[1]][0]}">{link[2]}</a>' if link[1] in cards else link[2]

    sections = "".join(section for _, section in cards.values())
    return LINK.sub(link_within, html).replace("</main>", f"{sections}</main>").encode(errors="replace")


def _render_tables(contents: Contents, context: Json) -> tuple[int, str]:
    """Render the page without its cards, with as many rows as leave room for some. Return their number too."""
    board, rows = contents.front, ENTRANTS_PER_PAGE
    entries, topics = board.standings["entries"], [board.scored.topic_table(each) for each in board.asked_topics]
    while True:
        tables = {
            "top": len(entries[:rows]),
            "table": table(board.standings, entries[:rows]),
            "topic_tables": [{**each, "rows": each["rows"][:rows]} for each in topics],
            "page": points_by_entrant(board.asked_curve)[:rows] if board.asked_curve else [],
        }
        html = render("scoring/standalone.html", "/", context | tables)
        if len(html.encode(errors="replace")) <= ROOM_FOR_TABLES or rows == 1:
            return rows, html
        rows //= 2
