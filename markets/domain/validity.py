"""What makes a forecast, an outcome or a question's terms valid, whatever the type."""

import math
from collections.abc import Collection, Iterable, Sequence
from statistics import median
from urllib.parse import urlsplit

from markets.domain.errors import Refused
from markets.domain.terms import MOST_TAGS, NON_OUTCOMES, TEXT_LIMITS, Terms, check_labels
from markets.domain.types import TYPES, type_named, type_of

LONGEST_RATIONALE = 20_000

LIGHTEST_WEIGHT, HEAVIEST_WEIGHT = 1e-6, 1e6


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


def check_terms(terms: Terms) -> None:
    for field, limit in TEXT_LIMITS.items():
        if len(getattr(terms, field)) > limit:
            raise Refused(field, f"This is longer than the limit of {limit:,} characters.")
    _check_has_only_own_terms(terms)
    type_of(terms).check_terms(terms)
    check_labels("tags", terms.tags, MOST_TAGS)
    if terms.opens_at and terms.closes_at and terms.closes_at <= terms.opens_at:
        raise Refused("closes_at", "The question must close after it opens.")
    if terms.weight != 0 and not LIGHTEST_WEIGHT <= terms.weight <= HEAVIEST_WEIGHT:
        raise Refused("weight", "A weight is 0, or from 0.000001 to 1,000,000.")
    if terms.source_url and not is_web_address(terms.source_url):
        raise Refused("source_url", "The address must start with http:// or https://.")
    if terms.baseline:
        check_forecast(terms, terms.baseline, "baseline")


def check_due_at(terms: Terms) -> None:
    """Refuse an answer that is due before the deadline.

    This is for when someone sets `due_at`, and is no part of `check_terms`: a deadline may later be moved past it,
    so stored questions, files and bundles can have the two in either order.
    """
    if terms.due_at and terms.closes_at and terms.due_at < terms.closes_at:
        raise Refused("due_at", "The answer cannot be due before the deadline. Give a later time, or none.")


def check_units(questions: Iterable[Terms], frozen: Collection[str] = ()) -> None:
    """Refuse numeric questions that mix units without scales, since their losses share a mean.

    `frozen` are the keys of questions that can no longer be given one. They keep the scale 1, so later
    questions are scaled to them, and the next one can always be added.
    """
    numeric = [terms for terms in questions if type_of(terms).takes_quantiles]
    units = sorted({terms.unit.casefold(): terms.unit or "no unit" for terms in numeric}.values())
    unscaled = [terms for terms in numeric if terms.scale is None]
    lacking = [terms for terms in unscaled if terms.key not in frozen]
    if len(units) > 1 and lacking:
        advice = _scale_advice(lacking[0], [terms for terms in unscaled if terms.key in frozen])
        raise Refused(
            "scale",
            f"These numeric questions mix units ({', '.join(units[:5])}), so each needs a scale to divide "
            f"its loss by, and '{lacking[0].title or lacking[0].key}' has none.{advice}",
        )


def _scale_advice(terms: Terms, frozen_unscaled: list[Terms]) -> str:
    """Suggest a scale that makes its baseline as wide as those of the questions beside it."""
    width = _baseline_width(terms)
    others = [other for other in map(_baseline_width, frozen_unscaled) if other]
    if not width:
        return ""
    if not others:
        return f" The width of its baseline, {width:g}, is a good choice."
    return (
        f" A scale of {width / median(others):.3g} makes it count about as much as the earlier ones, which have none."
    )


def _baseline_width(terms: Terms) -> float:
    return terms.baseline[-1] - terms.baseline[0] if terms.baseline else 0


def _check_has_only_own_terms(terms: Terms) -> None:
    own_terms = type_named(terms.type).own_terms
    for field in dict.fromkeys(field for kind in TYPES.values() for field in kind.own_terms):
        if field not in own_terms and getattr(terms, field) not in ((), "", None):
            suitable = " or ".join(
                f"“{kind.description}” ({kind.name})" for kind in TYPES.values() if field in kind.own_terms
            )
            raise Refused(field, f"The type “{type_of(terms).description}” has no {field}. Choose {suitable}.")


def is_web_address(text: str) -> bool:
    try:
        address = urlsplit(text)
    except ValueError:
        return False
    return text.lower().startswith(("http://", "https://")) and bool(address.hostname)
