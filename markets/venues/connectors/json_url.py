"""The connector for any JSON address.

A JMESPath expression picks a value, which is compared or taken as the outcome.
"""

import json
import operator
from datetime import timedelta
from typing import Any

import jmespath
from django.utils import timezone

from markets.domain.errors import Refused
from markets.domain.measures import INSTANTS
from markets.domain.times import iso
from markets.domain.types import BINARY
from markets.domain.validity import read_outcome, status_of
from markets.models import Source
from markets.venues.connectors import base, rate_limit
from markets.venues.connectors.base import Reading

COMPARISONS = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
}
WAIT_FOR_A_VALUE = timedelta(days=1)


class JsonUrl:
    def address(self, source: Source) -> str:
        return source.url

    def fetch(self, source: Source) -> bytes:
        return rate_limit.get(source.url)

    def read(self, source: Source, reply: Any) -> Reading:
        assert source.read_from
        value = jmespath.search(source.expression, reply)
        if value is None:
            is_overdue = timezone.now() > source.read_from + WAIT_FOR_A_VALUE
            return (base.needs_decision if is_overdue else base.waiting)("The expression finds no value.")
        summary = f"The value is {json.dumps(value)[:200]}."
        outcome = "" if isinstance(value, list | dict) or value == "" else _outcome(source, value)
        if not outcome:
            return base.needs_decision(f"{summary} That does not settle the question.")
        own_time = source.time_expression and base.moment(jmespath.search(source.time_expression, reply))
        return base.settled(summary, outcome, own_time if source.time_expression else source.read_from)  # type: ignore[arg-type]


def _outcome(source: Source, value: str | float | bool) -> str:
    if source.question.kind is not BINARY:
        terms = source.question.terms
        if source.question.kind.measure(terms) is INSTANTS and base.number(value) is not None:
            since_1970 = base.moment(value)
            return iso(since_1970) if since_1970 else ""
        try:
            outcome = read_outcome(terms, str(value))
        except Refused:
            return ""
        return outcome if status_of(outcome) == "resolved" else ""
    found: Any = base.number(value)
    wanted: Any = base.number(source.threshold)
    if wanted is None:
        # Text has no order, and only true and false are each other's opposites.
        wanted = {"true": True, "false": False}.get(source.threshold.casefold(), source.threshold.casefold())
        found = value.casefold() if isinstance(value, str) else value
    if type(found) is not type(wanted):
        return ""
    return "yes" if COMPARISONS[source.comparison](found, wanted) else "no"
