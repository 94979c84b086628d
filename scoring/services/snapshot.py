"""A tournament at one revision: everything that scoring needs but the forecasts."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Max, Q

from markets.models import Amendment, Forecast, Participant, Tournament
from markets.services.changes import lock_tournament
from scoring.conversion import core_question
from scoring.core import inputs
from scoring.models import Board


@dataclass(frozen=True, slots=True)
class QuestionState:
    id: int
    revision: int
    resolution_id: int | None
    has_imported_forecasts: bool
    core: inputs.Question


@dataclass(frozen=True)
class Snapshot:
    revision: int
    questions: list[QuestionState]
    boards: list[Board]
    unranked: dict[int, str]
    last_forecast_id: int

    def roster(self, board: Board) -> inputs.Roster:
        return inputs.Roster(self.unranked, board.reference_id)


def take_snapshot(tournament_id: int) -> Snapshot:
    # Every change raises the tournament's revision, so none can commit while its row is locked.
    with transaction.atomic():
        tournament = lock_tournament(tournament_id)
        questions = list(tournament.questions.filter(published=True).select_related("resolution").order_by("id"))
        boards = list(tournament.boards.filter(scored_revision__lt=tournament.revision))
        unranked = unranked_in(tournament)
        extensions = extensions_in(tournament_id)
        last_forecast_id = Forecast.objects.aggregate(id=Max("id", default=0))["id"]
    return Snapshot(
        revision=tournament.revision,
        questions=[
            QuestionState(
                question.pk,
                question.revision,
                question.resolution_id,
                question.has_imported_forecasts,
                core_question(question.terms, question.outcome, question.known_at, extensions[question.pk]),
            )
            for question in questions
        ],
        boards=boards,
        unranked=unranked,
        last_forecast_id=last_forecast_id,
    )


def unranked_in(tournament: Tournament) -> dict[int, str]:
    plain = {"disqualification": "", "has_organised": False, "is_secondary_bot": False}
    marked = tournament.participants.filter(~Q(**plain) | Q(kind=Participant.Kind.MARKET))
    reasons = {person.pk: person.why_unranked(tournament.organisers_compete) for person in marked}
    return {participant: reason for participant, reason in reasons.items() if reason}


def extensions_in(tournament_id: int) -> dict[int, list[tuple[datetime, datetime]]]:
    extensions = defaultdict(list)
    for amendment in Amendment.objects.filter(question__tournament=tournament_id):
        if amendment.earlier_closes_at:
            extensions[amendment.question_id].append((amendment.created_at, amendment.earlier_closes_at))
    return extensions
