"""Pages that are one form with many cards, so that no button loses what was typed in another card."""

import re

from django.core.exceptions import BadRequest
from django.http import QueryDict

Typed = dict[str, str]


def typed_by_card(data: QueryDict, letter: str, most: int) -> dict[int, Typed]:
    """Return the boxes that hold anything, by card id. The box `note` of card 7 is named `e7-note`."""
    cards: dict[int, Typed] = {}
    for name, text in data.dict().items():
        if (match := re.fullmatch(rf"{letter}([1-9][0-9]{{0,17}})-(\w+)", name)) and str(text).strip():
            cards.setdefault(int(match[1]), {})[match[2]] = str(text)
    if len(cards) > most:
        raise BadRequest(f"A page has at most {most} cards.")
    return cards
