from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from django import template
from django.utils.html import format_html

from markets.domain import phrases
from markets.domain.numbers import stated_amount
from markets.domain.times import iso
from markets.domain.types.numeric import FEW_QUANTILES
from markets.domain.types.ordered import FEW_OPTIONS
from markets.domain.validity import is_value
from markets.forecasts.views.distribution_chart import Distribution, distribution_chart

if TYPE_CHECKING:
    # A published site uses these filters with no database.
    from markets.models import Question

register = template.Library()


@register.filter
def moment(value: datetime | None, zone: ZoneInfo | None = None) -> str:
    """Render a time in the tournament's zone. The page's script rewrites it in the reader's own."""
    if value is None:
        return ""
    local = value.astimezone(zone or UTC)
    return format_html('<time datetime="{}">{}</time>', iso(value), f"{local.day} {local:%b %Y, %H:%M %Z}")


@register.filter
def says(question: "Question", values: Sequence[float]) -> str:
    return phrases.forecast_phrase(question.terms, values)


@register.filter
def unsaid_quantiles(question: "Question", values: Sequence[float]) -> list[tuple[str, str]]:
    """Return every quantile's label and value, if they are too many for `says` to give."""
    if not question.kind.takes_quantiles or len(values) <= FEW_QUANTILES:
        return []
    return list(zip(question.kind.labels(question.terms), map(stated_amount, values), strict=True))


@register.filter
def baseline(question: "Question") -> str:
    return phrases.baseline_phrase(question.terms)


@register.filter
def outcome(question: "Question", stored: str) -> str:
    return phrases.outcome_phrase(question.terms, stored)


@register.filter
def has_value_outcome(question: "Question") -> bool:
    return question.kind.measure(question.terms) is not None


@register.filter
def option_containing(question: "Question", stored: str) -> str:
    """Return the label of the ordered option that an outcome's value falls in, if it has one."""
    terms = question.terms
    if not question.kind.has_order or not is_value(terms, stored):
        return ""
    return question.kind.labels(terms)[int(question.kind.outcome_number(terms, stored))]


@register.inclusion_tag("markets/forecasts/distributions.html")
def distributions(
    question: "Question", label: str, bars: Distribution, own: Distribution = (), others: Sequence[Distribution] = ()
) -> dict[str, Any]:
    lines = {"Baseline": question.baseline or [1] * len(bars)} | ({"You": own} if own else {})
    chart = distribution_chart(question.terms, question.outcome, bars, lines, others)
    return {"chart": chart, "label": label, "is_short": len(bars) <= FEW_OPTIONS}


@register.filter
def options(question: "Question") -> str:
    return phrases.options_phrase(question.terms)
