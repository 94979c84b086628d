"""A forecaster's attributes, in words and as columns."""

from collections.abc import Iterable, Mapping

from markets.domain.attributes import HEADER_PREFIX, KNOWN_ATTRIBUTES
from markets.domain.numbers import number_text
from scoring.presenting.shapes import NamedEntry

LABELS = {"organisation": "", "release_date": "released ", "knowledge_cutoff": "cut-off ", "cost": "cost "}
LABELS |= {"price_shown": "price shown: ", "prompt_hash": "prompt "}


def attributes_text(attributes: Mapping[str, str | float]) -> str:
    def phrase(name: str) -> str:
        value = attributes[name]
        return LABELS.get(name, f"{name}: ") + (value if isinstance(value, str) else number_text(value))

    return " · ".join(map(phrase, in_order(attributes)))


def attribute_columns(entries: Iterable[NamedEntry]) -> dict[str, str]:
    """Map each column's header to its attribute.

    The prefix keeps an attribute called `score` from passing for the score.
    """
    names = {name for entry in entries for name in entry.get("attributes", ())}
    return {name if name in KNOWN_ATTRIBUTES else HEADER_PREFIX + name: name for name in in_order(names)}


def in_order(names: Iterable[str]) -> list[str]:
    present = set(names)
    return [name for name in KNOWN_ATTRIBUTES if name in present] + sorted(present.difference(KNOWN_ATTRIBUTES))
