"""The dataset that every layout is read into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple

import polars as pl

from markets.domain.history import Amended, Extension, Resolved, list_extensions
from markets.domain.length import Length
from markets.domain.log import Log
from markets.domain.terms import Terms
from markets.files.errors import Choice
from markets.files.mapping import Document
from markets.files.table import Table


@dataclass(frozen=True, slots=True)
class QuestionRow:
    """A question's terms and outcome. Only an audit bundle gives amendments and resolutions."""

    terms: Terms
    outcome: str = ""
    known_at: datetime | None = None
    amendments: tuple[Amended, ...] = ()
    resolutions: tuple[Resolved, ...] = ()
    evidence: str = ""
    # For a question that the tournament already has: whether an outcome stands there.
    is_settled: bool = False
    # The date of the data that gave the outcome, where that may be revised.
    version: date | None = None

    @property
    def extensions(self) -> list[Extension]:
        return list_extensions(self.amendments)


class Versions(NamedTuple):
    """How outcomes were picked among the versions of their data: by a `rule` that `is_chosen` or is the default.

    `newest` is the newest version that was read for each question, by its key.
    """

    rule: str
    is_chosen: bool
    newest: Mapping[str, date | None]


class Forecaster(NamedTuple):
    name: str
    kind: str = "imported"
    disqualification: str = ""
    unranked: str | None = None
    # Who they are on the instance that made a bundle, where their name may change between bundles.
    origin: str = ""
    attributes: Mapping[str, str | float] = {}
    # They organise, or have done so, or are the bot of someone who has.
    is_organiser: bool = False
    # In a bundle: this name is a mend of the one that they were imported under.
    is_renamed: bool = False

    @property
    def identity(self) -> str:
        return self.origin or self.name


@dataclass(frozen=True)
class Dataset:
    """The checked questions, forecasters and forecasts of one input.

    The log's questions and forecasters index the two lists; `rationales` is by row of the log.

    `notes` tell the user how the input was read. `tournament` is an audit bundle's settings and
    boards, `origin` names the instance and tournament that it came from, and `length` is how that
    stood at `made_at`.
    """

    questions: list[QuestionRow]
    forecasters: list[Forecaster]
    log: Log
    rationales: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    tournament: dict[str, Any] | None = None
    origin: str = ""
    length: Length | None = None
    made_at: datetime | None = None
    versions: Versions | None = None
    # A bundle's own files, by name.
    bundle_files: dict[str, bytes] = field(default_factory=dict)
    # Where no part of the input is the obvious one to score, each of these picks a part.
    board_choices: list[Choice] = field(default_factory=list)
    # For an import into a tournament: the `question`'s key, `forecaster`'s name and `time` of each empty cell.
    blanks: pl.DataFrame | None = None
    # For forecasts from a table: the row and side of each, by its id in the log.
    origins: Table | None = None
    # ForecastBench's `background` of each question, by its key. Only `ask` uses it, and no tournament stores it.
    backgrounds: dict[str, str] = field(default_factory=dict)
    # How the input was read, as --save-mapping writes it.
    mapping: Document = field(default_factory=dict)
