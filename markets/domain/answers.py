"""What makes a forecast or an outcome valid, whatever the question's type."""

import math
from collections.abc import Sequence

from markets.domain.errors import Refused
from markets.domain.terms import NON_OUTCOMES, Terms
from markets.domain.types import type_of

LONGEST_RATIONALE = 20_000


def check_forecast(terms: Terms, values: Sequence[float], field: str = "forecast") -> None:
    kind = type_of(terms)
    if len(values) != kind.width(terms):
        raise Refused(field, f"Expected {kind.expected_forecast(terms)}, but got {len(values)} number(s).")
    if not all(map(math.isfinite, values)):
        raise Refused(field, "Every value must be a finite number.")
    kind.check_values(values, field)


def read_outcome(terms: Terms, text: str) -> str:
    """Return a typed outcome as it is stored, or refuse it.

    It may be one that the question names, a value, annulled or disputed.
    """
    kind, word = type_of(terms), text.strip().casefold()
    named = kind.named_outcomes(terms)
    for stored, label in (named | {name: name for name in NON_OUTCOMES}).items():
        if word in (stored.casefold(), label.casefold()):
            return stored
    measure = kind.measure(terms)
    if measure and (value := measure.read(text.strip(), terms)):
        return value
    expected = ", ".join([*([measure.description] if measure else []), *named])
    raise Refused("outcome", f"'{text}' is no outcome of this question. Use {expected}, annulled or disputed.")


def status_of(outcome: str) -> str:
    if not outcome:
        return "unresolved"
    return outcome if outcome in NON_OUTCOMES else "resolved"


def is_value(terms: Terms, outcome: str) -> bool:
    """Tell whether this stored outcome is a number or an instant, and not a name."""
    return status_of(outcome) == "resolved" and outcome not in type_of(terms).named_outcomes(terms)
