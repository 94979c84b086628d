"""A tournament at one revision: everything that scoring needs but the forecasts."""

import json
import time
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from django.db.models import Max, Q, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from markets.domain.history import Extension
from markets.domain.teams import Membership
from markets.domain.terms import Terms
from markets.models import Amendment, Forecast, Participant, TeamMember, Tournament
from markets.storage.bulk import fetch_rows
from markets.storage.changes import brief_transaction
from scoring.core import inputs
from scoring.core.claims.season import Season
from scoring.core.inputs import core_question
from scoring.models import Board

# Only the terms that scoring reads: whole models would take longer to build than a sparse board takes to score.
PLAIN_TERMS = ("key", "type", "unit", "scale", "opens_at", "closes_at", "due_at", "baseline_source", "weight", "group")
LIST_TERMS = ("options", "edges", "quantiles", "baseline", "tags")
POLL_SECONDS = 0.02
CELLS_PER_SHARE, MOST_SHARES = 50_000, 24


class Stamp(NamedTuple):
    """The id and state of the database row that a snapshot's question came from."""

    id: int
    revision: int
    resolution_id: int | None
    has_imported_forecasts: bool

    @property
    def key(self) -> tuple[int, int]:
        return self.id, self.revision


STATE = (*Stamp._fields, "resolution__outcome", "resolution__known_at")


@dataclass(frozen=True)
class Snapshot:
    """A tournament's published questions, each with its stamp at the same position, and the boards that are behind."""

    tournament_id: int
    revision: int
    questions: list[inputs.Question]
    stamps: list[Stamp]
    boards: list[Board]
    unranked: dict[int, str]
    last_forecast_id: int
    season: Season
    memberships: dict[int, Membership]
    participant_count: int

    @cached_property
    def resolved(self) -> dict[tuple[int, int], int]:
        """The position of each resolved question, by its stamp's key."""
        pairs = enumerate(zip(self.questions, self.stamps, strict=True))
        return {stamp.key: position for position, (question, stamp) in pairs if question.status == "resolved"}

    @property
    def share_count(self) -> int:
        """The number of shares that workers cut the scoring into. A small tournament is quicker in one."""
        return max(1, min(len(self.resolved) * self.participant_count // CELLS_PER_SHARE, MOST_SHARES))

    def roles(self, board: Board) -> inputs.Roles:
        return inputs.Roles(self.unranked, board.reference_id)


def take_snapshot(tournament_id: int) -> Snapshot:
    lists_as_text = [Cast(name, TextField()) for name in LIST_TERMS]
    # Every change raises the tournament's revision, so none can commit while its row is locked.
    with brief_transaction():
        tournament = _lock_without_queueing(tournament_id)
        published = tournament.questions.filter(published=True).order_by("id")
        rows = fetch_rows(published.values_list(*STATE, *PLAIN_TERMS, *lists_as_text))
        boards = list(tournament.boards.filter(scored_revision__lt=tournament.revision))
        unranked, extensions = unranked_in(tournament), extensions_in(tournament_id)
        memberships = TeamMember.objects.of(tournament_id).memberships()
        participant_count = tournament.participants.count()
        last_forecast_id = Forecast.objects.aggregate(id=Max("id", default=0))["id"]
    # Most questions share their lists, so each is parsed once.
    parsed_list = cache(lambda text: tuple(json.loads(text)))
    questions, stamps = [], []
    for row in rows:
        columns = dict(zip(STATE + PLAIN_TERMS + LIST_TERMS, row, strict=True))
        plain_terms: dict[str, Any] = {name: columns[name] for name in PLAIN_TERMS}
        list_terms: dict[str, Any] = {name: parsed_list(columns[name]) for name in LIST_TERMS}
        outcome, known_at = columns["resolution__outcome"] or "", columns["resolution__known_at"]
        terms = Terms(**plain_terms | list_terms)
        questions.append(core_question(terms, outcome, known_at, extensions.get(columns["id"], ())))
        stamps.append(Stamp(*row[: len(Stamp._fields)]))
    season = Season.of(questions, timezone.now(), tournament.length)
    return Snapshot(
        tournament_id,
        tournament.revision,
        questions,
        stamps,
        boards,
        unranked,
        last_forecast_id,
        season,
        memberships,
        participant_count,
    )


def _lock_without_queueing(tournament_id: int) -> Tournament:
    """Lock the tournament's row by polling, and return it.

    Workers that froze in the lock's queue would each get the lock, and each hold up the organisers.
    """
    wanted = Tournament.objects.filter(pk=tournament_id)
    while not (tournament := wanted.select_for_update(no_key=True, skip_locked=True).first()):
        if not wanted.exists():
            raise Tournament.DoesNotExist
        time.sleep(POLL_SECONDS)
    return tournament


def unranked_in(tournament: Tournament) -> dict[int, str]:
    plain = {"disqualification": "", "has_organised": False, "is_secondary_bot": False}
    marked = tournament.participants.filter(~Q(**plain) | Q(kind__in=[Participant.Kind.MARKET, Participant.Kind.MODEL]))
    reasons = {person.pk: person.why_unranked(tournament) for person in marked}
    return {participant: reason for participant, reason in reasons.items() if reason}


def extensions_in(tournament_id: int) -> dict[int, list[Extension]]:
    return Amendment.objects.filter(question__tournament=tournament_id).extensions()
