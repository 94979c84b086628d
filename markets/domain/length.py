"""How many questions a tournament was to have, and whether it has finished."""

from datetime import date, datetime
from typing import NamedTuple


class Length(NamedTuple):
    """How many questions a tournament was to have, and when it finished.

    Both counts are of published questions with a weight: those declared, and those there at the
    first forecast. The last two say how long outcomes may change: see `markets.domain.revisions`.
    """

    planned_questions: int | None = None
    questions_at_start: int | None = None
    finished_at: datetime | None = None
    revisions: str = ""
    newest_version: date | None = None

    @property
    def fixed_count(self) -> int | None:
        return self.planned_questions or self.questions_at_start
