import re
from collections.abc import Iterator
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import capfirst

register = template.Library()

EMPTY_CELL = re.compile("<td[^>]*>(-|&nbsp;)?</td>")


@register.filter
def with_headings(cells: list[SafeString], headers: list[dict[str, Any]]) -> Iterator[SafeString]:
    """Give each cell of an admin list's row its column's heading, unless the cell is empty.

    On a phone a row is a card, with no headings above it.
    """
    for cell, header in zip(cells, headers, strict=True):
        if "action-checkbox" in header["class_attrib"] or not cell.startswith("<td"):
            yield cell
        else:
            heading = "" if EMPTY_CELL.fullmatch(cell) else capfirst(header["text"])
            # Django has escaped the cell.
            yield format_html('<td data-heading="{}"{}', heading, mark_safe(cell.removeprefix("<td")))
