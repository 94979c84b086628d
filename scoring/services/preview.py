"""What a resolution would do, shown before it is confirmed."""

import copy
from dataclasses import dataclass, replace
from datetime import datetime

from django.db.models import Min

from accounts.models import User
from markets.models import PriceLookup, Proposal, Question, Resolution
from markets.models.forecasts import too_late
from scoring.core.inputs import core_question
from scoring.core.per_question.periods import ScoredPeriod, scored_period
from scoring.models import Board
from scoring.pipeline.snapshot import extensions_in
from scoring.presenting.wording import LEFT_OUT


@dataclass(frozen=True)
class BoardEffect:
    board: Board
    left_out: str
    weight: float
    awaits_price: bool


@dataclass(frozen=True)
class Preview:
    """The effects of a resolution on a question's forecasts and boards.

    The counts are None for an organiser who competes or runs models, while the question is sealed
    from them.
    """

    forecasts: int | None
    too_late: int | None
    boards: list[BoardEffect]
    closes_it: bool

    @property
    def is_off_primary_board(self) -> bool:
        return any(effect.left_out and effect.board.is_primary for effect in self.boards)


def preview_proposal(proposal: Proposal, known_at: datetime | None, viewer: User) -> Preview | None:
    """Preview a proposal, or return None if it cannot be confirmed with that time."""
    if not proposal.is_plain or known_at is None:
        return None
    draft = Resolution(question=proposal.question, outcome=proposal.outcome, known_at=known_at)
    return preview_resolution(draft, viewer)


def preview_resolution(resolution: Resolution, viewer: User) -> Preview:
    question = copy.copy(resolution.question)
    question.resolution = resolution
    may_count = Question.objects.with_forecasts_visible_to(viewer).filter(pk=question.pk).exists()
    terms = question.terms
    if terms.opens_at is None and may_count:
        first = question.forecasts.aggregate(first=Min("submitted_at"))["first"]
        if first and (terms.closes_at is None or first < terms.closes_at):
            terms = replace(terms, opens_at=first)
    extensions = extensions_in(question.tournament_id)[question.pk]
    core = core_question(terms, resolution.outcome, resolution.known_at, extensions)
    return Preview(
        forecasts=question.forecasts.count() if may_count else None,
        too_late=question.forecasts.filter(too_late(question)).count() if may_count else None,
        boards=[
            _effect(board, question, scored_period(core, board.rules)) for board in question.tournament.boards.all()
        ],
        closes_it=resolution.question.status == "open",
    )


def _effect(board: Board, question: Question, period: ScoredPeriod) -> BoardEffect:
    reason, awaits_price = period.reason, False
    if board.needs_price and not reason and not question.forecasts.filter(participant=board.reference_id).exists():
        awaits_price = PriceLookup.objects.filter(question=question).exists()
        reason = "" if awaits_price else "no_price"
    return BoardEffect(board, LEFT_OUT.get(reason, ""), period.weight, awaits_price)
