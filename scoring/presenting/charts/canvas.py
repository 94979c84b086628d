"""Shapes and text as SVG.

Every element carries its own colour as an attribute. A saved file then needs no stylesheet, and a page needs no inline
style, which its security policy forbids. An element's class names its tone, so that charts.css can darken it.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from html import escape
from typing import Literal, NamedTuple

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]

SERIES_COLOURS = ("#0b6b5d", "#c85f14", "#4a6fd8", "#b455b0", "#8c7d10", "#c2304d", "#1795b8", "#7a5236")
SERIES = tuple(f"series-{number}" for number in range(1, len(SERIES_COLOURS) + 1))
COLOURS = {
    "paper": "#ffffff",
    "ink": "#1b2422",
    "soft": "#56625f",
    "edge": "#7f8a87",
    "faint": "#dedfd9",
    "better": "#0b6b5d",
    "worse": "#a63a1c",
    "won": "#2569b0",
    "lost": "#b4500a",
    **dict(zip(SERIES, SERIES_COLOURS, strict=True)),
}
# These fonts have the same widths, so a layout holds wherever the file is opened.
FONTS = "Arimo, Arial, Helvetica, Liberation Sans, sans-serif"
TEXT_SIZE, LINE_HEIGHT, WIDEST_COLUMN = 12, 17, 250
NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
# Neighbouring series differ in shape too, for readers who cannot tell their colours apart.
CORNERS = {"series-2": 4, "series-3": 3, "series-5": 4, "series-6": 3, "series-8": 4}


class Key(NamedTuple):
    """One entry of a chart's key."""

    label: str
    tone: str
    sample: Literal["line", "dashes", "marker", "hollow", "box", "pale box", "none"] = "line"


class Canvas:
    """A drawing of a fixed width, which grows downwards. `height` is how much of it is used so far."""

    def __init__(self, width: int) -> None:
        self.width, self.height = width, 0.0
        self.elements: list[str] = []

    def text(
        self,
        at: Point,
        text: str,
        tone: str = "soft",
        anchor: Anchor = "start",
        size: int = TEXT_SIZE,
        bold: bool = False,
        upright: bool = False,
    ) -> None:
        """Write one line, with the middle of its height at `at`."""
        x, y = at
        turn = f' transform="rotate(-90 {x:.1f} {y:.1f})"' if upright else ""
        style = f' text-anchor="{anchor}"' if anchor != "start" else ""
        style += f' font-size="{size}"' if size != TEXT_SIZE else ""
        style += ' font-weight="700"' if bold else ""
        place = f'x="{x:.1f}" y="{y + 0.35 * size:.1f}"'
        self.elements.append(f"<text {place}{turn}{style} {_paint('fill', tone)}>{xml_text(text)}</text>")

    def line(
        self, points: Iterable[Point], tone: str, width: float = 1, opacity: float = 1, dashed: bool = False
    ) -> None:
        """Join the points, with a gap wherever one is not finite."""
        steps, command = [], "M"
        for x, y in points:
            if math.isfinite(x + y):
                steps.append(f"{command}{x:.1f} {y:.1f}")
            command = "L" if math.isfinite(x + y) else "M"
        self._stroke("".join(steps), tone, width, opacity, ' stroke-dasharray="5 4"' if dashed else "")

    def dots(self, points: Iterable[Point], tone: str, width: float, opacity: float = 1) -> None:
        """Draw many dots as one path, in which each is a line of no length with round ends."""
        steps = "".join(f"M{x:.0f} {y:.0f}h.1" for x, y in points)
        self._stroke(steps, tone, width, opacity, ' stroke-linecap="round"')

    def marker(self, at: Point, tone: str, radius: float = 4, hollow: bool = False) -> None:
        if not math.isfinite(sum(at)):
            return
        self._shape(at, CORNERS.get(tone), radius, tone)
        if hollow:
            self._shape(at, CORNERS.get(tone), radius - 1.6, "paper")

    def box(self, corner: Point, opposite: Point, tone: str, opacity: float = 1) -> None:
        (left, top), (right, bottom) = corner, opposite
        outline = f"M{left:.1f} {top:.1f}H{right:.1f}V{bottom:.1f}H{left:.1f}Z"
        self.elements.append(f'<path d="{outline}" {_paint("fill", tone, opacity)}/>')

    def paragraph(
        self, text: str, tone: str = "soft", size: int = TEXT_SIZE, bold: bool = False, middle: float | None = None
    ) -> None:
        """Add wrapped text below what is there, from the left or else centred on `middle`."""
        room = self.width if middle is None else 2 * min(middle, self.width - middle)
        # Bold letters are about a tenth wider.
        for line in wrap(text, room * TEXT_SIZE / size / (1.1 if bold else 1)):
            height = LINE_HEIGHT * size / TEXT_SIZE
            anchor: Anchor = "start" if middle is None else "middle"
            self.text((middle or 0, self.height + height / 2), line, tone, anchor, size, bold)
            self.height += height

    def key(self, entries: Sequence[Key]) -> None:
        """Add a key below what is there, in as many rows as it takes."""
        x, y = 0.0, self.height + LINE_HEIGHT
        for entry in entries:
            indent = 0 if entry.sample == "none" else 26
            label = shorten(entry.label, self.width - indent)
            if x and x + indent + text_width(label) > self.width:
                x, y = 0, y + LINE_HEIGHT
            self._sample(entry, x, y)
            self.text((x + indent, y), label, "ink")
            x += indent + text_width(label) + 16
        self.height = y + LINE_HEIGHT / 2

    def list_in_columns(self, items: Sequence[str]) -> None:
        """Add a list below what is there, in as many columns as fit."""
        widest = min(max(map(text_width, items)) + 12, WIDEST_COLUMN)
        columns = max(int(self.width // widest), 1)
        rows, width = math.ceil(len(items) / columns), self.width / columns
        for place, item in enumerate(items):
            column, row = divmod(place, rows)
            self.text((column * width, self.height + (row + 1) * LINE_HEIGHT), shorten(item, width - 12), "ink")
        self.height += (rows + 0.5) * LINE_HEIGHT

    def _sample(self, entry: Key, x: float, y: float) -> None:
        match entry.sample:
            case "line" | "dashes":
                self.line([(x, y), (x + 20, y)], entry.tone, 2, dashed=entry.sample == "dashes")
            case "marker" | "hollow":
                self.marker((x + 14, y), entry.tone, hollow=entry.sample == "hollow")
            case "box" | "pale box":
                self.box((x + 6, y - 5), (x + 20, y + 5), entry.tone, 0.55 if entry.sample == "box" else 0.25)

    def _stroke(self, steps: str, tone: str, width: float, opacity: float, style: str) -> None:
        if steps:
            paint = _paint("stroke", tone, opacity)
            self.elements.append(f'<path d="{steps}" stroke-width="{width:g}"{style} {paint}/>')

    def _shape(self, at: Point, corners: int | None, radius: float, tone: str) -> None:
        x, y = at
        if corners is None:
            self.elements.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:g}" {_paint("fill", tone)}/>')
            return
        angles = [math.tau * corner / corners for corner in range(corners)]
        reach = 1.3 * radius
        outline = " ".join(f"{x + reach * math.sin(each):.1f},{y - reach * math.cos(each):.1f}" for each in angles)
        self.elements.append(f'<polygon points="{outline}" {_paint("fill", tone)}/>')


def _paint(part: str, tone: str, opacity: float = 1) -> str:
    return f'class="{tone}" {part}="{COLOURS[tone]}"' + (f' opacity="{opacity:g}"' if opacity < 1 else "")


def xml_text(text: str) -> str:
    return escape(NOT_IN_XML.sub(" ", text))


def text_width(text: str) -> float:
    """Estimate the width of text at the usual size, erring on the wide side."""
    return TEXT_SIZE * sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in " !'(),-./:;I[]fijlrt|·":
        return 0.31
    if letter in "%@MWmw…—ЖМШЩЮжмшщю" or unicodedata.east_asian_width(letter) in "WF":
        return 1
    return 0.73 if letter.isupper() else 0.57


def shorten(text: str, room: float) -> str:
    """Cut the middle out of text that is too wide, since models' names often differ only at the end."""
    kept = min(len(text), int(room))
    short = text
    while text_width(short) > room and kept > 2:
        kept -= 1
        short = f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}"
    return short


def wrap(text: str, room: float) -> list[str]:
    """Break text after spaces and hyphens, or anywhere in a word that is wider than a line."""
    lines, used = [""], 0.0
    for word in re.split("(?<=[ /-])", " ".join(text.split())):
        for piece in [word] if text_width(word) <= room else word:
            if used + text_width(piece.rstrip()) > room:
                lines.append("")
                used = 0
            lines[-1] += piece
            used += text_width(piece)
    return [line.strip() for line in lines if line.strip()]
