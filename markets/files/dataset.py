"""What the readers produce."""

from dataclasses import dataclass, field
from datetime import datetime

from markets.log import Log
from markets.terms import Terms


@dataclass(frozen=True, slots=True)
class QuestionRow:
    terms: Terms
    outcome: str = ""
    known_at: datetime | None = None


@dataclass(frozen=True)
class Dataset:
    """The log's questions and forecasters index the two lists; `rationales` is by row of the log."""

    questions: list[QuestionRow]
    forecasters: list[str]
    log: Log
    rationales: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
