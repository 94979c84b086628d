"""The teams that a bundle brings, under the rules that bind an organiser. The caller has locked the tournament.

The bundle's dates are kept until somebody forecasts here. After that, what it adds is dated now, or else a bundle
that anyone can sign could pick the questions on which a member counts.
"""

from collections.abc import Mapping
from datetime import datetime

from django.utils import timezone

from markets.domain.public_record import Act
from markets.domain.teams import Membership
from markets.models import Forecast, Participant, TeamMember, Tournament
from markets.people.teams import (
    date_disqualifications,
    has_unsealed_a_question,
    set_teams,
    take_out_of_team,
)
from markets.record.entries import FROM_THE_ORIGINAL, put_on_record
from markets.storage.changes import has_begun, record_change

DATES = ("joined_at", "is_late", "left_at", "disqualified_at")


def _copy_teams(
    tournament: Tournament, people: list[Participant], brought: Mapping[int, Membership], is_copy: bool
) -> None:
    """Make the teams match a bundle's. `brought` is keyed by position in `people`.

    The bundle's dates are kept until somebody forecasts here. After that, what it adds is dated
    now, or else a bundle that anyone can sign could pick the questions on which a member counts.
    """
    wanted = {people[position]: membership for position, membership in brought.items()}
    members, is_frozen = TeamMember.objects.of(tournament.pk), has_begun(tournament)
    before = members.all().memberships()
    choices = [(person, membership.team) for person, membership in wanted.items()]
    imported = members.filter(participant__user=None).exclude(participant__imported_as="")
    gone = [member.participant for member in imported if is_copy and member.participant not in wanted]
    if not is_frozen:
        choices += [(person, "") for person in gone]
    elif not _has_witnessed_forecast(tournament):
        # In the original, they had used someone else's invitation.
        moved = [member.participant for member in imported if _is_elsewhere(member, wanted.get(member.participant))]
        for person in [*gone, *(person for person in moved if not person.forecasts.exists())]:
            take_out_of_team(person.pk, FROM_THE_ORIGINAL, may_have_counted=person.forecasts.exists())
    stayed = set(members.values_list("pk", flat=True))
    set_teams(tournament.pk, choices)

    rows = {member.pk: member for member in members.all()}
    is_live = bool(wanted) and _has_witnessed_forecast(tournament)
    takes_founders = not has_unsealed_a_question(tournament)
    for person, membership in wanted.items():
        row = rows[person.pk]
        is_lawful_newcomer = person.pk not in stayed and (membership.is_late or takes_founders)
        if not is_frozen or (is_lawful_newcomer and not is_live):
            row.joined_at, row.is_late = membership.joined_at, membership.is_late
        _copy_leaving(row, membership, is_live)
    TeamMember.objects.bulk_update([rows[person.pk] for person in wanted], DATES, batch_size=100)
    date_disqualifications(tournament.pk)
    after = members.all().memberships()
    redated = [pk for pk in before.keys() & after.keys() if before[pk].counts_until != after[pk].counts_until]
    if is_frozen and redated:
        what = "had the end of their time in a team changed"
        put_on_record(tournament.pk, Act.STANDING_COPIED, what, redated, FROM_THE_ORIGINAL)
    if after != before:
        record_change(tournament.pk)


def _is_elsewhere(member: TeamMember, brought: Membership | None) -> bool:
    """Return whether the bundle has a member in another team, or in theirs from a later date."""
    return brought is not None and (brought.team != member.team or brought.is_late > member.is_late)


def _copy_leaving(row: TeamMember, membership: Membership, is_live: bool) -> None:
    """Copy the dates on which a member left their team or was disqualified.

    A bundle cannot change an account's membership, nor overrule an organiser here.
    """
    if row.participant.is_someones_own:
        return

    def dated(claimed: datetime | None, stored: datetime | None) -> datetime | None:
        return (stored or timezone.now()) if claimed and is_live else claimed

    row.left_at = dated(membership.removed_at, row.left_at)
    if row.participant.moderated_at is None:
        row.disqualified_at = dated(membership.disqualified_at, row.disqualified_at)


def _has_witnessed_forecast(tournament: Tournament) -> bool:
    witnessed = Forecast.objects.filter(question__tournament=tournament, is_imported=False)
    return witnessed.exclude(participant__kind=Participant.Kind.MARKET).exists()
