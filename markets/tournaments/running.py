"""Creating, editing and finishing a tournament."""

import re
from typing import Any

from django.db import IntegrityError, transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from accounts.models import User
from markets.domain.errors import Conflict, Refused
from markets.domain.times import zone_named
from markets.models import PriceLookup, Question, Tournament
from markets.models.roster import new_invitation_code
from markets.people.participants import add_member
from markets.people.teams import NO_TEAM_FOR_ORGANISERS, freeze_team_memberships, take_out_of_team
from markets.storage.changes import has_begun, lock_tournament, record_change
from markets.storage.signals import tournament_created
from markets.storage.validation import check_fields

FIXED_BY_FIRST_FORECAST = ("organisers_compete", "open_crowd", "planned_questions")
ALIAS = re.compile("[A-Za-z0-9_-]{1,80}")
MOST_ALIASES = 20


@transaction.atomic
def create_tournament(organiser: User | None, primary_horizon: str = "window", **fields: Any) -> Tournament:
    tournament = Tournament(**fields, is_entry_chosen="entry" in fields)
    _check_tournament(tournament)
    taken = Conflict("slug", f"The address '{tournament.slug}' is taken.", "unique")
    # No constraint can say this, since stored addresses may differ only in case.
    if Tournament.objects.filter(slug__iexact=tournament.slug).exists():
        raise taken
    try:
        with transaction.atomic():
            tournament.save()
    except IntegrityError:
        raise taken from None
    if organiser:
        add_member(tournament, organiser, is_organiser=True)
    tournament_created.send(Tournament, tournament=tournament, primary_horizon=primary_horizon)
    return tournament


@transaction.atomic
def update_tournament(tournament: Tournament, **fields: Any) -> Tournament:
    tournament = lock_tournament(tournament.pk)
    changes = {name: value for name, value in fields.items() if getattr(tournament, name) != value}
    if "slug" in changes:
        raise Refused("slug", "A tournament's address cannot change: links and scripts rely on it.")
    for name in FIXED_BY_FIRST_FORECAST:
        if name in changes and has_begun(tournament):
            raise Conflict(name, "This was fixed by the tournament's first forecast.", "frozen")
    if changes.get("public") is False:
        changes["made_private_at"] = timezone.now()
    if "entry" in fields:
        changes["is_entry_chosen"] = True
    if changes.get("entry") == Tournament.Entry.INVITED:
        changes["entry_closed_at"] = timezone.now()
    for name, value in changes.items():
        setattr(tournament, name, value)
    _check_tournament(tournament)
    tournament.save(update_fields=changes)
    if changes.get("organisers_compete") is False:
        for organiser in tournament.participants.filter(has_organised=True).exclude(user=None):
            take_out_of_team(organiser.pk, NO_TEAM_FOR_ORGANISERS)
    record_change(tournament.pk)
    return tournament


@transaction.atomic
def finish_tournament(tournament: Tournament) -> Tournament:
    """Finish a tournament for good. Doing it again changes nothing."""
    # Resolving locks the tournament too, so no outcome can be taken back between the check and the act.
    tournament = lock_tournament(tournament.pk)
    if tournament.finished_at:
        return tournament
    if reason := why_not_finishable(tournament):
        raise Conflict(None, reason, "unsettled")
    tournament.finished_at = timezone.now()
    tournament.save(update_fields=["finished_at"])
    freeze_team_memberships(tournament)
    record_change(tournament.pk)
    return tournament


def why_not_finishable(tournament: Tournament) -> str:
    questions = Question.objects.filter(tournament=tournament, published=True)
    if tournament.is_journal:
        return "A journal does not finish."
    if not questions.exists():
        return "A tournament needs a question before it can finish."
    if first := questions.unsettled().first():
        count = questions.unsettled().count()
        return f"Every question must be resolved or annulled first. Still to settle: {count:,}, such as “{first}”."
    if scheduled := Question.objects.filter(tournament=tournament).awaiting_release().first():
        return f"“{scheduled}” is scheduled. Delete it, or empty its release time, first."
    if drawn := tournament.rounds.filter(opens_at=None).exclude(pooled_at=None).exclude(next_try_at=None).first():
        return f"{drawn} has been drawn, and is about to open."
    if count := awaited_prices(tournament):
        return (
            f"The venues have yet to give the price at the deadline for {count:,} question{pluralize(count)}. "
            "Wait for them, or annul those questions."
        )
    return ""


def awaited_prices(tournament: Tournament) -> int:
    """Count the resolved questions whose price at the deadline has still to be read."""
    return PriceLookup.objects.filter(question__in=tournament.questions.with_status("resolved")).count()


def _check_tournament(tournament: Tournament) -> None:
    check_fields(
        tournament, only=("slug", "title", "description", "entry", "timezone", "is_simulated", *FIXED_BY_FIRST_FORECAST)
    )
    zone_named(tournament.timezone)
    if tournament.planned_questions == 0:
        raise Refused("planned_questions", "Give a number above 0, or leave this empty.")
    if tournament.aliases:
        _check_aliases(tournament)
    if tournament.is_journal and tournament.public:
        raise Refused("public", "A journal is always private.")


def renew_invitation(tournament: Tournament, enabled: bool = True) -> None:
    """Replace the tournament's shared invitation link, or turn it off.

    The earlier link stops working. Those who joined through it stay.
    """
    tournament.invitation_code = new_invitation_code() if enabled and not tournament.is_journal else ""
    tournament.save(update_fields=["invitation_code"])


def _check_aliases(tournament: Tournament) -> None:
    if (
        tournament.is_journal
        or len(tournament.aliases) > MOST_ALIASES
        or not all(map(ALIAS.fullmatch, tournament.aliases))
    ):
        raise Refused("aliases", f"A tournament can have up to {MOST_ALIASES} aliases, of letters, digits and hyphens.")
    others = Tournament.objects.filter(is_journal=False).exclude(pk=tournament.pk).values_list("pk", "slug", "aliases")
    if taken := {name for pk, slug, aliases in others for name in (str(pk), slug, *aliases)} & set(tournament.aliases):
        raise Conflict("aliases", f"'{min(taken)}' already names another tournament.", "unique")
