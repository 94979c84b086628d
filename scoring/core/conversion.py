"""A question's terms and resolution, as numbers. Files and the database both come through here."""

from collections.abc import Sequence
from datetime import datetime

from markets.domain.answers import status_of
from markets.domain.history import Extension, last_moment_in_time
from markets.domain.moments import to_microseconds
from markets.domain.terms import Terms
from markets.domain.types import type_of
from scoring.core.inputs import NEVER, Question


def core_question(
    terms: Terms,
    outcome: str,
    known_at: datetime | None,
    extensions: Sequence[Extension] = (),
) -> Question:
    kind, status = type_of(terms), status_of(outcome)
    counts_until = last_moment_in_time(terms.closes_at, known_at)
    return Question(
        key=terms.key,
        type=kind,
        width=kind.width(terms),
        status=status,
        outcome=kind.outcome_number(terms, outcome) if status == "resolved" else None,
        opens_at=_microseconds(terms.opens_at),
        closes_at=_microseconds(terms.closes_at),
        due_at=_microseconds(terms.scheduled_end),
        known_at=_microseconds(known_at),
        counts_until=NEVER if counts_until is None else to_microseconds(counts_until),
        baseline=terms.baseline or None,
        lacks_baseline=terms.lacks_baseline,
        weight=terms.weight,
        group=terms.group,
        levels=terms.quantiles,
        unit=terms.unit if kind.takes_quantiles else "",
        scale=terms.scale,
        tags=terms.tags,
        extensions=tuple(
            (to_microseconds(each.made_at), to_microseconds(each.earlier_closes_at))
            for each in extensions
            if each.earlier_closes_at
        ),
    )


def _microseconds(moment: datetime | None) -> int | None:
    return None if moment is None else to_microseconds(moment)
