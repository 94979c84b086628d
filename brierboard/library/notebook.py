"""A board as a notebook draws it. Styles are inline, and colours suit a light or a dark theme."""

from collections.abc import Sequence
from html import escape

from scoring.core.figures import Json
from scoring.core.rules import Rules
from scoring.presenting.board import Scale, reference_figures
from scoring.presenting.claims import headline, opponent_of
from scoring.presenting.formats import (
    NONE,
    growth_text,
    interval_text,
    percent_text,
    points_text,
    score_text,
    skill_text,
)
from scoring.presenting.naming import organisers_mark
from scoring.presenting.shapes import NamedEntry, NamedStandings
from scoring.presenting.wording import HYPOTHETICAL_GROWTH, board_title, clipping_sentences, standing_text

MOST_ROWS = 40
COLOURS = {"better": "#1a9c86", "worse": "#d0603c"}
GREY = "#8a9491"
FIGURE_HEADERS = {"distance": "Distance, in points", "growth": "Growth"}


def board_html(board: NamedStandings, notes: Sequence[str]) -> str:
    """Draw a board for a notebook, with inline styles that suit a light or a dark theme."""
    entries, opponent = board["entries"][:MOST_ROWS], opponent_of(board)
    scale, said = Scale(entries), headline(board)
    headers = ["Rank", "Forecaster", "Score", "Skill", "Coverage", f"Against {opponent}", "95% interval", "Verdict"]
    figures = reference_figures(board)
    headers[5:5] = [FIGURE_HEADERS[name] for name in figures]
    head = "".join(f"<th>{escape(header)}</th>" for header in headers)
    rows = "".join(_table_row(entry, board, scale) for entry in entries)
    under = f"Lower is better. The score of {opponent} is {score_text(board['baseline']['score'])}."
    if clipping := clipping_sentences(board):
        under += f" {clipping}"
    if "growth" in figures:
        under += f" {HYPOTHETICAL_GROWTH}"
    if len(entries) < len(board["entries"]):
        under += f" These are the top {len(entries)} of {len(board['entries']):,}: the rest are in .entries."
    title = f"{board_title(Rules.from_json(board['rules']))}, on {board['questions']['scored']:,} question(s)"
    read = "".join(f"<li>{escape(note)}</li>" for note in notes)
    return (
        f"<div><p><b>{escape(said.title)}.</b> {escape(said.detail)}</p>"
        f"<table><caption>{escape(title)}</caption><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"
        f"<p>{escape(' '.join([under, *said.notes]))}</p>"
        f"<details><summary>How the input was read</summary><ul>{read}</ul></details></div>"
    )


def _table_row(entry: NamedEntry, board: NamedStandings, scale: Scale) -> str:
    cells = [
        str(entry["rank"] or NONE),
        escape(entry["forecaster"] + organisers_mark(entry)),
        score_text(entry["score"]),
        skill_text(entry["skill"]),
        escape(percent_text(entry["coverage"])),
        *([points_text(entry["distance"])] if "distance" in entry else []),
        *([growth_text(entry["growth"])] if "growth" in entry else []),
        _interval_svg(scale.bar(entry), COLOURS.get(entry["verdict"] or "", GREY)),
        interval_text(entry["interval"]),
        escape(standing_text(entry, board)),
    ]
    return f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"


def _interval_svg(bar: Json | None, colour: str) -> str:
    if bar is None:
        return ""
    return (
        '<svg width="180" height="18" aria-hidden="true" style="display: block">'
        f'<line x1="{bar["zero"]}%" x2="{bar["zero"]}%" y1="0" y2="18" stroke="{GREY}"/>'
        f'<line x1="{bar["low"]}%" x2="{bar["high"]}%" y1="9" y2="9" stroke="{colour}" stroke-width="4" opacity="0.5"/>'
        f'<circle cx="{bar["point"]}%" cy="9" r="4" fill="{colour}"/></svg>'
    )
