"""How many questions a tournament was to have, and whether it has finished."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import NamedTuple


class Length(NamedTuple):
    """How many questions a tournament was to have, and when it finished.

    Both counts are of published questions with a weight: those declared, and those there at the
    first forecast. The last two say how long outcomes may change: see `markets.domain.revisions`.
    `newest_versions` has the key of each question that a hub's data settles, with the newest version read for it.
    """

    planned_questions: int | None = None
    questions_at_start: int | None = None
    finished_at: datetime | None = None
    revisions: str = ""
    newest_versions: Mapping[str, date | None] = {}

    @property
    def fixed_count(self) -> int | None:
        return self.planned_questions or self.questions_at_start
