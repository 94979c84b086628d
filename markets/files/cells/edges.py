"""An ordered question's edges as people type them, and the options that they make."""

from contextlib import suppress
from dataclasses import replace

from markets.domain.errors import Refused
from markets.domain.lists import split_list
from markets.domain.moments import iso
from markets.domain.numbers import without_unit
from markets.domain.terms import Terms
from markets.domain.types import type_of
from markets.files.cells.dates import Dates, looks_like_a_date
from markets.files.cells.numbers import NotANumber, Numbers
from markets.files.cells.outcomes import outcome_named


def read_edges(text: str, unit: str, numbers: Numbers, dates: Dates) -> tuple[float | str, ...]:
    return tuple(_read_edge(part, unit, numbers, dates) for part in split_list(text))


def option_label(text: str, terms: Terms, numbers: Numbers, dates: Dates) -> str | None:
    """Return the label of the option that is named by its upper edge, or as lowest or highest."""
    kind = type_of(terms)
    labels = kind.labels(terms)
    if end := outcome_named(text, replace(terms, zone=dates.zone)):
        return labels[int(kind.outcome_number(terms, end))]
    with suppress(Refused):
        if (edge := _read_edge(text, terms.unit, numbers, dates)) in terms.edges:
            return labels[terms.edges.index(edge)]
    return None


def _read_edge(text: str, unit: str, numbers: Numbers, dates: Dates) -> float | str:
    if looks_like_a_date(text):
        return iso(dates.moment(text, "edges"))
    try:
        return numbers.number(without_unit(text, unit), "edges")
    except NotANumber:
        raise Refused(
            "edges", f"'{text}' is neither a number nor a date. Write edges like 10|20|30 or 2027-03-01|2027-06-01."
        ) from None
