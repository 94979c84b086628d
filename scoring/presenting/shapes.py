"""The core's outputs as readers get them, with names. The API's schema is made from these."""

from typing import Annotated, NotRequired, TypedDict, TypeVar

from scoring.core.figures import Figure, Json
from scoring.core.outputs import (
    Baseline,
    BoardFacts,
    Calibration,
    Crowd,
    Entry,
    Estimate,
    HeadToHead,
    LevelCoverage,
    Line,
    Slices,
    SliceScore,
    StoredCrowd,
    TeamFigures,
    TeamMate,
    Topic,
)

Instant = Annotated[str, "In ISO 8601."]
Address = Annotated[str, "A full web address."]
OwnEntry = Annotated[bool, "True for an organiser, their bot or their model. Absent for anyone else."]


class NamedEntry(Entry):
    forecaster: str
    kind: Annotated[str, "A `model` is run by an organiser."]
    is_organiser: NotRequired[OwnEntry]
    attributes: NotRequired[Annotated[Json, "Of models, and others who have any. They are as they stand today."]]
    disqualification: NotRequired[Annotated[str, "The public reason, if they are disqualified."]]
    calibration: NotRequired[Calibration | None]


class Report(NamedEntry):
    baseline_score: Figure
    quantile_coverage: Annotated[list[LevelCoverage], "Empty, except on a numeric board."]
    slices: Slices
    lines: list[Line]
    adjustment: Annotated[Figure, "0, except on an adjusted board."]


class Comparison(HeadToHead):
    forecasters: list[str]


class TopicRow(TypedDict):
    entrant: int
    forecaster: str
    is_organiser: NotRequired[OwnEntry]
    rank: int | None
    score: Annotated[Figure, "On the whole board."]
    skill: Figure
    slices: Annotated[list[SliceScore | None], "Each topic's slice. On an adjusted board, null if unanswered."]


class TopicTable(TypedDict):
    by: str
    topics: list[Topic]
    rows: list[TopicRow]


class TopicPage(TopicTable):
    entrants: Annotated[int, "The number of rows on all pages."]
    next: Address | None


class LeadTimeEntry(Estimate):
    entrant: int
    forecaster: str
    score: Figure


class LeadTimePoint(TypedDict):
    before: Annotated[str, "The time before the deadline, such as 30d."]
    days: Annotated[float, "The same, as a number."]
    known: Annotated[int, "Questions whose outcome was known by then. Everyone's loss on them is 0."]
    baseline: Annotated[Figure, "The reference forecaster's score, if the board has one."]
    entries: Annotated[list[LeadTimeEntry], "In the board's order."]


class LeadTimes(TypedDict):
    """Scores on one set of questions at several times before their deadlines. It makes no claims."""

    questions: Annotated[int, "Those that were open, and not yet known, at the longest lead time."]
    left_out: Annotated[int, "The board's other questions."]
    points: Annotated[list[LeadTimePoint], "The longest lead time comes first."]


class LeadTimesPage(LeadTimes):
    entrants: Annotated[int, "The number of entries at each point, on all pages."]
    next: Address | None


class NamedStandings(BoardFacts):
    imported: NotRequired[bool]
    crowd: StoredCrowd
    entries: list[NamedEntry]


AnyStandings = TypeVar("AnyStandings", bound=NamedStandings)


class OfflineStandings(NamedStandings):
    """A board scored from files, with the extras that `brierboard score` was asked for."""

    report: NotRequired[Report]
    comparison: NotRequired[Comparison]
    # A list if several were asked for.
    by: NotRequired[TopicTable | list[TopicTable]]
    lead_times: NotRequired[LeadTimes]


def topic_tables(board: OfflineStandings) -> list[TopicTable]:
    tables = board.get("by", [])
    return tables if isinstance(tables, list) else [tables]


class Publication(TypedDict):
    tournament: str
    slug: str
    title: str
    is_primary: bool
    after_the_fact: bool
    organisers_compete: bool
    models_compete: Annotated[bool, "Models that an organiser runs are ranked, and the seal holds for organisers."]
    version: int | None
    published_at: Instant | None
    awaited_prices: Annotated[int, "Resolved questions whose deadline price is unread. They make it provisional."]
    stale: bool
    why_stale: str | None


class PublishedStandings(Publication, NamedStandings):
    pass


class StandingsPage(Publication, BoardFacts):
    imported: Annotated[bool, "Whether a scored question has imported forecasts."]
    crowd: Crowd
    entrants: Annotated[int, "The number of entries on all pages."]
    next: Address | None
    entries: list[NamedEntry]


class NamedTeamMate(TeamMate):
    forecaster: str
    is_organiser: NotRequired[OwnEntry]


class NamedTeam(TeamFigures):
    has_organiser: NotRequired[Annotated[bool, "True if a member `is_organiser`. Otherwise absent."]]
    members: list[NamedTeamMate]


Row = TypeVar("Row", NamedEntry, NamedTeam)


class NamedTeams(TypedDict):
    baseline: Baseline
    teams: list[NamedTeam]


class TeamsPage(Publication, NamedTeams):
    """One page of a team board, which makes no claims."""

    provisional: bool
    count: Annotated[int, "The number of teams on all pages."]
    next: Address | None
