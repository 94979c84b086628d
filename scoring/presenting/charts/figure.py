"""A chart with its title and its data, in each form that it can take."""

import csv
import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from markets.files.cells.formulas import neutralise
from scoring.presenting.charts.canvas import COLOURS, FONTS, TEXT_SIZE, Canvas, xml_text

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png", "csv": "text/csv; charset=utf-8"}
# Widths in pixels: on a phone, of a square chart in a file, and of any other chart.
NARROW, SQUARE, WIDE = 340, 440, 760
MARGIN, TITLE_SIZE, PNG_ZOOM = 20, 17, 2
# Arimo has Latin, Greek and Cyrillic letters, which all come before this one, and the signs that charts use.
FIRST_OTHER_SCRIPT, SIGNS = "\u0530", "–—‘’“”…−∞"


@dataclass(frozen=True)
class Figure:
    """A chart. It is drawn only when one of its forms is asked for.

    `source` says which board or question it is from, and `caption` how to read it. Its data are
    the `columns` of its `rows`.
    """

    name: str
    title: str
    caption: str = field(repr=False)
    columns: Sequence[str] = field(repr=False)
    rows: Sequence[Mapping[str, object]] = field(repr=False)
    draw: Callable[[Canvas], None] = field(repr=False)
    is_square: bool = field(default=False, repr=False)
    source: str = field(default="", repr=False)

    @cached_property
    def svg(self) -> str:
        """The chart on white, with its title and caption, as a file that needs nothing else."""
        canvas = Canvas(SQUARE if self.is_square else WIDE)
        canvas.paragraph(self.title, "ink", TITLE_SIZE, bold=True)
        canvas.paragraph(self.source)
        canvas.height += 10
        self.draw(canvas)
        canvas.height += 8
        canvas.paragraph(self.caption, size=11)
        width, height = canvas.width + 2 * MARGIN, math.ceil(canvas.height) + 2 * MARGIN
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" {self._shared_attributes}><title>{xml_text(self.title)}</title>'
            f'<rect width="{width}" height="{height}" fill="{COLOURS["paper"]}"/>'
            f'<g transform="translate({MARGIN} {MARGIN})">{"".join(canvas.elements)}</g></svg>'
        )

    @cached_property
    def png(self) -> bytes:
        """The same picture as `svg`, at twice its size."""
        # Imported here so that only those who want a PNG load the renderer.
        import fontpkg_arimo
        import resvg_py

        # The machine's fonts are slow to list, so they are used only for letters that ours lacks.
        has_every_letter = all(letter < FIRST_OTHER_SCRIPT or letter in SIGNS for letter in set(self.svg))
        return resvg_py.svg_to_bytes(
            self.svg, zoom=PNG_ZOOM, font_dirs=[str(fontpkg_arimo.ROOT)], skip_system_fonts=has_every_letter
        )

    @cached_property
    def csv(self) -> str:
        """The numbers that are drawn."""
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(map(neutralise, self.columns))
        writer.writerows([neutralise(row.get(column)) for column in self.columns] for row in self.rows)
        return text.getvalue()

    @property
    def inline(self) -> str:
        """The chart alone, for a page.

        A wide chart is also drawn for a phone, where its text would shrink too far. The page's
        styles show one of the two.
        """
        sizes = {"square": NARROW} if self.is_square else {"for-screens": WIDE, "for-phones": NARROW}
        return "".join(self._inline_at(width, css_class) for css_class, width in sizes.items())

    def to_bytes(self, extension: str) -> bytes:
        """Return the file for one of the `MEDIA_TYPES`."""
        if extension == "png":
            return self.png
        # The byte order mark tells Excel that the names are in UTF-8.
        return self.csv.encode("utf-8-sig") if extension == "csv" else self.svg.encode()

    def _repr_svg_(self) -> str:
        return self.svg

    def _inline_at(self, width: int, css_class: str) -> str:
        canvas = Canvas(width)
        self.draw(canvas)
        frame = f'class="chart {css_class}" viewBox="0 0 {width} {math.ceil(canvas.height)}"'
        return f"<svg {frame} {self._shared_attributes}>{''.join(canvas.elements)}</svg>"

    @property
    def _shared_attributes(self) -> str:
        text = f'font-family="{FONTS}" font-size="{TEXT_SIZE}"'
        return f'role="img" aria-label="{xml_text(self.title)}" {text} fill="none" stroke-linejoin="round"'


def interval_columns(interval: Sequence[float] | None) -> dict[str, float]:
    return {"interval_low": interval[0], "interval_high": interval[1]} if interval else {}
