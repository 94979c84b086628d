"""The core's inputs: questions as numbers, and who competes.

Forecasts come as a `Log`, which numbers each question by its position in the list.

Callers validate. Times are microseconds since the Unix epoch.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from markets.domain.history import Extension, last_moment_in_time
from markets.domain.terms import Terms
from markets.domain.times import to_microseconds
from markets.domain.types import BINARY, type_of
from markets.domain.types.base import QuestionType
from markets.domain.validity import status_of

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Records = NDArray[np.void]

# Far enough out to precede or follow any date, near enough that differences fit in 64 bits.
NO_OPENING = -(2**61)
NEVER = 2**61
# The crowd's entrant id.
CROWD = -1


@dataclass(frozen=True, slots=True)
class Question:
    """A question's terms and resolution, as numbers.

    `outcome` is 1 or 0 for a binary question, an option's index, or the number observed.
    `extensions` holds (when it was extended, the deadline it replaced), oldest first.
    """

    key: str
    type: QuestionType = BINARY
    width: int = 1
    status: str = "unresolved"
    outcome: float | None = None
    opens_at: int | None = None
    closes_at: int | None = None
    # The scheduled end: the deadline, or a later date by which the answer is due.
    due_at: int | None = None
    known_at: int | None = None
    # The last moment at which a submission counts.
    counts_until: int = NEVER
    baseline: tuple[float, ...] | None = None
    # Its baseline was to be someone's forecast, and they gave none.
    lacks_baseline: bool = False
    weight: float = 1.0
    group: str = ""
    levels: tuple[float, ...] = ()
    unit: str = ""
    scale: float | None = None
    tags: tuple[str, ...] = ()
    extensions: tuple[tuple[int, int], ...] = ()

    @property
    def outcome_at(self) -> int | None:
        """The best time there is for the outcome: its own, or else the scheduled end."""
        return self.due_at if self.known_at is None else self.known_at


@dataclass(frozen=True)
class Roles:
    """The entrants whom a board treats specially: the unranked, the reference and models.

    `unranked` gives the reason why each is scored without competing.
    """

    unranked: Mapping[int, str] = field(default_factory=dict)
    reference: int | None = None
    # The last instant that each model may know about. It changes no score.
    cutoffs: Mapping[int, int] = field(default_factory=dict)

    @property
    def outsiders(self) -> tuple[int, ...]:
        """The entrants who count in neither the peer score, the crowd nor the common questions."""
        reference = () if self.reference is None else (self.reference,)
        return tuple(sorted({*self.unranked, *reference}))


def core_question(
    terms: Terms,
    outcome: str,
    known_at: datetime | None,
    extensions: Sequence[Extension] = (),
) -> Question:
    """Convert a question's terms and resolution to numbers, for files and the database alike."""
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
