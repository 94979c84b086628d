"""Hides the rows of a board that lack some attributes. Those that stay keep their ranks."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date

from django.utils.datastructures import MultiValueDict

from markets.domain.attributes import DATES, KNOWN_ATTRIBUTES, known_attribute
from markets.domain.errors import Refused
from markets.domain.typed_numbers import read_number
from scoring.core.figures import Json
from scoring.presenting.shapes import NamedEntry

Test = Callable[[Mapping[str, str | float]], bool]

DATE_PARAMETERS = {f"{name}_{side}": (name, side) for name in DATES for side in ("after", "before")}
PARAMETERS = ("organisation", *DATE_PARAMETERS, "max_cost", "attribute")
DATE_LABELS = {"release_date": "Released", "knowledge_cutoff": "Cut-off"}
MOST_CHOICES = 200


def filter_by_attributes(entries: Sequence[NamedEntry], query: MultiValueDict) -> list[NamedEntry]:
    tests = [_test(name, text.strip()) for name in PARAMETERS for text in query.getlist(name) if text.strip()]
    return [entry for entry in entries if all(test(entry.get("attributes", {})) for test in tests)]


def filter_form(entries: Sequence[NamedEntry], query: MultiValueDict) -> Json | None:
    """Describe the filter form, with a field for each attribute that some entrant has."""
    pairs = {pair for entry in entries for pair in entry.get("attributes", {}).items()}
    if not pairs:
        return None
    names = {name for name, _ in pairs}

    def menu(parameter: str, label: str, choices: set[str]) -> Json:
        chosen = query.get(parameter, "")
        listed = sorted({*sorted(choices)[:MOST_CHOICES], chosen} - {""})
        return {"name": parameter, "label": label, "value": chosen, "choices": listed}

    def box(parameter: str, label: str, kind: str) -> Json:
        return {"name": parameter, "label": label, "value": query.get(parameter, ""), "type": kind}

    fields = []
    if "organisation" in names:
        fields.append(menu("organisation", "Organisation", {str(v) for name, v in pairs if name == "organisation"}))
    for parameter, (name, side) in DATE_PARAMETERS.items():
        if name in names:
            fields.append(box(parameter, f"{DATE_LABELS[name]} {side}", "date"))
    if "cost" in names:
        fields.append(box("max_cost", "Cost at most", "text"))
    if others := {f"{name}:{value}" for name, value in pairs if name not in KNOWN_ATTRIBUTES}:
        fields.append(menu("attribute", "Other attribute", others))
    return {"fields": fields, "is_used": any(query.get(name) for name in PARAMETERS)}


def _test(parameter: str, text: str) -> Test:
    if parameter in DATE_PARAMETERS:
        return _date_test(*DATE_PARAMETERS[parameter], _read_day(parameter, text))
    if parameter == "max_cost":
        most = _read_cost(text)
        return lambda attributes: "cost" in attributes and float(attributes["cost"]) <= most
    if parameter == "organisation":
        text = f"organisation:{text}"
    if ":" not in text:
        raise Refused(parameter, "Give an attribute as NAME:VALUE, such as licence:open.")
    spelling, value = text.split(":", 1)
    wanted = f"{known_attribute(spelling) or spelling}:{value}".casefold()
    return lambda attributes: any(f"{name}:{own}".casefold() == wanted for name, own in attributes.items())


def _date_test(name: str, side: str, day: date) -> Test:
    """Return a test that a date is before or after a day. A month or year passes if all of it does."""

    def passes(attributes: Mapping[str, str | float]) -> bool:
        written = str(attributes.get(name, ""))
        # ISO dates sort as text. The day is cut to the attribute's precision, so with no attribute they are equal.
        limit = day.isoformat()[: len(written)]
        return written < limit if side == "before" else written > limit

    return passes


def _read_day(parameter: str, text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Refused(parameter, f"Give {parameter} as a day, such as 2025-03-01.") from None


def _read_cost(text: str) -> float:
    try:
        # Programs send this too, so a point is never in doubt.
        cost = float(text)
    except ValueError:
        typed = read_number(text)
        cost = math.nan if typed is None else float(typed)
    if math.isnan(cost):
        raise Refused("max_cost", "Give max_cost as a number, such as 1.25.")
    return cost
