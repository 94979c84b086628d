"""Forecasts, baselines and outcomes in words."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from markets.domain.errors import Refused
from markets.domain.measures import INSTANTS
from markets.domain.terms import Terms
from markets.domain.times import as_typed
from markets.domain.types import type_of
from markets.domain.validity import is_value

MOST_LISTED = 12


def forecast_phrase(terms: Terms, values: Sequence[float]) -> str:
    return type_of(terms).forecast_phrase(terms, values) if values else "withdrawn"


def baseline_phrase(terms: Terms) -> str:
    if terms.baseline:
        return forecast_phrase(terms, terms.baseline)
    if terms.lacks_baseline:
        return "None: its forecaster skipped this question, so no board scores it"
    return "None" if type_of(terms).takes_quantiles else "No pre-set reference: coin flip"


def outcome_phrase(terms: Terms, outcome: str) -> str:
    kind = type_of(terms)
    measure = kind.measure(terms)
    if measure and is_value(terms, outcome):
        return measure.phrase(measure.position(outcome), terms)
    return kind.named_outcomes(terms).get(outcome, outcome)


def outcome_in_zone(outcome: str, zone: ZoneInfo) -> str:
    """Put a date outcome in words without the question's terms. Any other is left as it is."""
    if outcome.endswith("Z"):
        with suppress(ValueError, OverflowError):
            return INSTANTS.phrase(INSTANTS.position(outcome), Terms("", zone=zone))
    return outcome


def options_phrase(terms: Terms) -> str:
    """List a question's options, abridged if they come from many edges."""
    labels = type_of(terms).labels(terms)
    if terms.options:
        return ", ".join(labels)
    if len(labels) <= MOST_LISTED:
        return "; ".join(labels)
    return f"{'; '.join(labels[:3])} … {'; '.join(labels[-2:])} ({len(labels)} in all)"


def edges_as_typed(terms: Terms) -> list[float | str]:
    """Return the edges for a form, with dates in the question's zone.

    They read back as the same instants.
    """
    return [
        as_typed(datetime.fromisoformat(edge), "edges", terms.zone) if isinstance(edge, str) else edge
        for edge in terms.edges
    ]


def outcome_as_typed(terms: Terms, outcome: str) -> str:
    """Return an outcome for a form, with a date in the question's zone.

    It reads back as the same outcome.
    """
    if type_of(terms).measure(terms) is not INSTANTS or not is_value(terms, outcome):
        return outcome
    instant = datetime.fromisoformat(outcome)
    try:
        text = as_typed(instant, "outcome", terms.zone)
        INSTANTS.read(text, terms)
    except Refused:
        # An edge lies inside that day, so its date alone is not accepted.
        return instant.astimezone(terms.zone).isoformat(sep=" ")
    return text
