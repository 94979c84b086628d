"""Stating the rule by which a tournament's rounds are drawn, and asking for a round."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from markets.domain.errors import Conflict, Refused
from markets.domain.rounds import MOST_PER_ROUND, Rule, hours_phrase, least_time
from markets.domain.times import read_moment
from markets.models import Round, RoundRule, Tournament
from markets.models.rounds import stated_rules
from markets.storage.changes import lock_tournament, record_change
from markets.storage.signals import rounds_planned
from markets.tournaments.running import update_tournament
from markets.venues.connectors import VENUES
from markets.venues.sources import market_forecaster, venue_for_url


def checked_rule(**terms: Any) -> Rule:
    rule = Rule(**terms)
    if unknown := sorted(set(rule.venues) - VENUES.keys()):
        raise Refused("venues", f"'{unknown[0][:50]}' is not one of {', '.join(VENUES)}.")
    shortest = timedelta(seconds=settings.POLL_SECONDS)
    for name, length in (("every_days", rule.interval), ("hours_to_answer", rule.time_to_answer)):
        if length < shortest:
            raise Refused(name, f"That is shorter than the {shortest.total_seconds():g} seconds between readings.")
    return rule


def rule_in_force(tournament: Tournament) -> RoundRule | None:
    return tournament.round_rules.filter(ended_at=None).first()


@transaction.atomic
def state_rule(tournament: Tournament, rule: Rule, first_round_at: str = "") -> RoundRule:
    """Put a rule in force, in place of any other, whose next date it keeps by default.

    Stating the same rule again changes nothing.
    """
    tournament = _lock_for_rounds(tournament)
    now, current = timezone.now(), rule_in_force(tournament)
    start = read_moment(first_round_at, "first_round_at", tournament.zone) if first_round_at else None
    # A program that reads the rule and sends it back repeats its dates, and means no new round by that.
    if current and start in (current.first_round_at, current.next_round_at):
        start = None
    if current and current.rule == rule and start is None:
        return current
    if start is None:
        # A round that found no pool under the old rule is still owed.
        is_owed = tournament.rounds.filter(is_hand_picked=False, pooled_at=None).exists()
        start = current.next_round_at if current and not is_owed else now
    earlier = tournament.round_rules.last()
    _end_rule(tournament, now)
    _become_benchmark(tournament)
    return tournament.round_rules.create(
        number=earlier.number + 1 if earlier else 1,
        terms=rule.to_json(),
        seed=earlier.seed if earlier else secrets.token_hex(16),
        stated_at=now,
        first_round_at=max(start, now),
        next_round_at=max(start, now),
    )


@transaction.atomic
def stop_rounds(tournament: Tournament) -> None:
    _end_rule(lock_tournament(tournament.pk), timezone.now())


@transaction.atomic
def request_round(tournament: Tournament, addresses: Sequence[str] = (), closes_at: str = "") -> Round:
    """Create a hand-picked round, for a worker to open.

    It has the markets at these addresses or, with none, markets drawn by the rule.
    """
    tournament = _lock_for_rounds(tournament)
    rule = None if addresses else tournament.round_rules.last()
    if not addresses and rule is None:
        raise Refused("addresses", "Give the markets' addresses, or state a rule first.", "required")
    if rule and closes_at:
        raise Refused("closes_at", "A round that is drawn by the rule has the rule's time to answer.")
    _check_addresses(addresses)
    deadline = read_moment(closes_at, "closes_at", tournament.zone) if closes_at else None
    if deadline:
        _check_deadline(tournament, deadline)
    unopened = tournament.rounds.filter(is_hand_picked=True, opens_at=None)
    if waiting := unopened.filter(failures=0).first():
        raise Conflict(None, f"{waiting} is still being opened. Wait for it first.", "opening")
    unopened.delete()
    _become_benchmark(tournament)
    return tournament.rounds.create(
        number=_next_number(tournament, is_hand_picked=True),
        is_hand_picked=True,
        rule=rule,
        addresses=list(dict.fromkeys(addresses)),
        closes_at=deadline,
        scheduled_at=timezone.now(),
    )


@transaction.atomic
def dismiss_failure(tournament: Tournament, round_id: int) -> None:
    """Take a round's error off Manage. A round that was given up is deleted, and any other is still tried."""
    failed = lock_tournament(tournament.pk).rounds.filter(pk=round_id, opens_at=None, failures__gt=0)
    failed.filter(next_try_at=None).delete()
    failed.update(is_dismissed=True)


def schedule_due_rounds() -> None:
    """Create a round for each rule whose time has come.

    A rule gets one round, however many of its times passed while no worker ran.
    """
    due = RoundRule.objects.filter(ended_at=None, next_round_at__lte=timezone.now(), tournament__finished_at=None)
    for rule_id, tournament_id in due.values_list("pk", "tournament"):
        with transaction.atomic():
            tournament = lock_tournament(tournament_id)
            stated = due.filter(pk=rule_id).first()
            if stated is None:
                continue
            scheduled_at = stated.latest_scheduled_time(timezone.now())
            due.filter(pk=rule_id).update(next_round_at=scheduled_at + stated.rule.interval)
            if not tournament.rounds.filter(is_hand_picked=False, opens_at=None).exists():
                number = _next_number(tournament, is_hand_picked=False)
                tournament.rounds.create(number=number, is_hand_picked=False, rule=stated, scheduled_at=scheduled_at)


def _lock_for_rounds(tournament: Tournament) -> Tournament:
    tournament = lock_tournament(tournament.pk)
    if tournament.is_journal:
        raise Refused(None, "A journal has no rounds.")
    if tournament.finished_at:
        raise Conflict(None, "This tournament has finished, so it takes no new round.", "finished")
    return tournament


def _end_rule(tournament: Tournament, now: datetime) -> None:
    """End the rule in force, and delete its rounds that have no pool yet.

    A round whose pool is recorded still opens: otherwise this would be a way to turn a draw down.
    """
    tournament.round_rules.filter(ended_at=None).update(ended_at=now)
    tournament.rounds.filter(is_hand_picked=False, pooled_at=None).delete()
    record_change(tournament.pk)


def _become_benchmark(tournament: Tournament) -> None:
    """Prepare a tournament for its first rule or round."""
    if tournament.round_rules.exists() or tournament.rounds.exists():
        return
    # One stranger's forecast before the first model is entered would leave every model unranked.
    if not (tournament.is_entry_chosen or tournament.models_compete or tournament.questions.exists()):
        update_tournament(tournament, entry=Tournament.Entry.INVITED)
    rounds_planned.send(Tournament, tournament=tournament, market=market_forecaster(tournament.pk))


def _next_number(tournament: Tournament, is_hand_picked: bool) -> int:
    return tournament.rounds.filter(is_hand_picked=is_hand_picked).aggregate(last=Max("number", default=0))["last"] + 1


def _check_deadline(tournament: Tournament, deadline: datetime) -> None:
    now = timezone.now()
    if deadline <= now:
        raise Refused("closes_at", "The deadline must be in the future.")
    if deadline < now + (owed := least_time(stated_rules(tournament), now)):
        raise Refused("closes_at", f"Under this benchmark's rule, every round gives at least {hours_phrase(owed)}.")


def _check_addresses(addresses: Sequence[str]) -> None:
    if len(addresses) > MOST_PER_ROUND:
        raise Refused("addresses", f"A round can have at most {MOST_PER_ROUND:,} markets.")
    for address in addresses:
        try:
            venue_for_url(address)
        except Refused as refusal:
            raise Refused("addresses", f"“{address[:100]}”: {refusal.message}") from None
