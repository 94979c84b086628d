"""From what a source says to a proposal, and from a proposal to a resolution."""

import hashlib
import logging
from datetime import datetime
from itertools import takewhile

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from markets.domain.errors import Conflict
from markets.domain.times import labelled
from markets.models import Participant, Proposal, Question, Resolution, Source
from markets.questions.resolutions import resolve
from markets.storage.changes import lock_question
from markets.venues.connectors.base import Reading
from markets.venues.sources import storable

logger = logging.getLogger(__name__)

PINNED_WITHIN = 0.03
WITHDRAWN = "It has taken its answer back."


def propose_if_new(source: Source, reading: Reading, raw: str) -> Proposal | None:
    """Create and return a proposal, if the source says something new.

    A plain first answer is confirmed at once if the source is set to that. The caller has locked
    the question.
    """
    question, now = source.question, timezone.now()
    last = question.proposals.last()
    had_answered = bool(last and last.outcome)
    if not reading.has_answered and not had_answered:
        question.proposals.filter(is_alert=False).update(is_pending=False)
        return None
    summary = storable(f"{source}: {reading.summary if reading.has_answered else WITHDRAWN}")
    if last and last.outcome == reading.outcome and (reading.outcome or last.summary == summary):
        return None
    known_at = reading.known_at and min(reading.known_at, now)
    agrees = bool(reading.outcome) and reading.outcome == question.outcome
    contradicts = bool(question.outcome) and not agrees and question.outcome != "disputed"
    # For a market, the latest word counts. For a JSON address, the reading nearest the stated time does.
    if source.is_market:
        question.proposals.filter(is_alert=False).update(is_pending=False)
    proposal = question.proposals.create(
        outcome=reading.outcome,
        known_at=known_at,
        pinned_at=_pinned_at(question, reading.outcome, known_at),
        summary=summary,
        raw_reply=raw,
        is_alert=had_answered or contradicts,
        is_pending=not agrees,
    )
    if proposal.is_alert and proposal.is_pending:
        logger.warning("The source of question %s changed its answer or contradicts the resolution", question.pk)
    is_first_word = last is None and not question.resolution_id
    is_doubtful = not proposal.is_plain or _pin_matters(proposal) or _was_read_too_early(source)
    if source.auto_confirm and is_first_word and not is_doubtful:
        confirm(proposal, None)
        question.refresh_from_db()
    return proposal


@transaction.atomic
def confirm(proposal: Proposal, author: User | None, at_pinned_time: bool = False) -> Resolution:
    question = lock_question(proposal.question)
    if not question.proposals.filter(pk=proposal.pk, is_pending=True).exists():
        raise Conflict(None, "This proposal has been overtaken, by the source or by another admin.", "changed")
    if not proposal.is_plain:
        raise Conflict(None, "This needs a decision. Open its Resolve page.", "doubtful")
    known_at = proposal.pinned_at if at_pinned_time and proposal.pinned_at else proposal.known_at
    return resolve(
        question,
        author,
        proposal.outcome,
        known_at,
        proposal_evidence(proposal) + ("" if author else " Confirmed automatically."),
    )


def dismiss(proposals: list[Proposal]) -> None:
    Proposal.objects.filter(pk__in=[proposal.pk for proposal in proposals]).update(is_pending=False)


def proposal_evidence(proposal: Proposal) -> str:
    digest = hashlib.sha256(proposal.raw_reply.encode()).hexdigest()
    read_at = labelled(proposal.created_at, proposal.question.tournament.zone)
    return f"{proposal.summary} Its reply of {read_at} is kept, with SHA-256 {digest}."


def _pinned_at(question: Question, outcome: str, known_at: datetime | None) -> datetime | None:
    """Return when the recorded prices all but reached the outcome, and stayed there.

    Return None unless that was before `known_at`.
    """
    if outcome not in ("yes", "no"):
        return None
    prices = question.forecasts.filter(participant__kind=Participant.Kind.MARKET, is_imported=False).order_by("-id")
    run = list(takewhile(lambda price: round(abs(price.stated[0] - (outcome == "yes")), 9) <= PINNED_WITHIN, prices))
    first = run[-1].submitted_at if run else None
    return first if first and (known_at is None or first < known_at) else None


def _pin_matters(proposal: Proposal) -> bool:
    """Say whether anyone forecast between the proposal's `pinned_at` and its `known_at`.

    The market had made up its mind by then, though it had not settled.
    """
    entrants = proposal.question.forecasts.exclude(participant__kind=Participant.Kind.MARKET)
    return (
        bool(proposal.pinned_at)
        and entrants.filter(submitted_at__range=(proposal.pinned_at, proposal.known_at)).exists()
    )


def _was_read_too_early(source: Source) -> bool:
    """Say whether the deadline was extended past the time to read from, which may then be stale."""
    return not source.is_market and source.question.amendments.filter(closes_at__gt=source.read_from).exists()
