"""Joining a tournament, by its shared link or by a link of one's own."""

from typing import NamedTuple

from django.db import transaction

from accounts.models import User
from markets.domain.errors import Conflict, Forbidden, Gone, Refused
from markets.models import RosterEntry, Tournament
from markets.people.entry import was_removed
from markets.people.participants import add_member
from markets.people.teams import put_in_team, take_back_into_team
from markets.storage.changes import lock_tournament


class Invitation(NamedTuple):
    """What an invitation link stands for. `entry` is None for the tournament's shared link."""

    tournament: Tournament
    entry: RosterEntry | None

    @property
    def is_used(self) -> bool:
        return bool(self.entry and self.entry.participant_id)

    def was_used_by(self, user: User) -> bool:
        return bool(self.entry and self.entry.participant and self.entry.participant.user_id == user.pk)


def find_invitation(code: str) -> Invitation | None:
    if entry := RosterEntry.objects.filter(code=code).select_related("tournament", "participant").first():
        return Invitation(entry.tournament, entry)
    tournament = Tournament.objects.exclude(invitation_code="").filter(invitation_code=code).first()
    return Invitation(tournament, None) if tournament else None


def check_may_accept(invitation: Invitation, user: User | None) -> None:
    """Refuse an invitation that this user cannot accept.

    `user` is None for a visitor who has yet to sign in.
    """
    if invitation.is_used and not (user and invitation.was_used_by(user)):
        raise Gone(
            None, "This invitation has been used. If that was not you, ask the organisers for a new one.", "used"
        )
    if user is None:
        return
    if was_removed(invitation.tournament.pk, user):
        raise Forbidden(
            None, "An organiser removed you from this tournament. Only they can let you back in.", "removed"
        )
    own_entries = invitation.tournament.roster.filter(participant__user=user)
    if invitation.entry and own_entries.exclude(pk=invitation.entry.pk).exists():
        raise Conflict(None, "You joined with another invitation, so this one is left for its owner.", "joined")


@transaction.atomic
def accept_invitation(tournament: Tournament, code: str, user: User) -> str:
    """Make the user a member, in the team that the roster gives them.

    Return the reason if they joined but could not be put in that team, and otherwise "".
    """
    # Read under the lock, so that of two accounts with one link only the first gets in.
    lock_tournament(tournament.pk)
    invitation = find_invitation(code)
    if invitation is None or invitation.tournament != tournament:
        raise Gone(None, "This invitation has been withdrawn.", "withdrawn")
    check_may_accept(invitation, user)
    participant, entry = add_member(tournament, user), invitation.entry
    if entry is None or invitation.is_used:
        return ""
    entry.participant = participant
    entry.save(update_fields=["participant"])
    if entry.team:
        try:
            put_in_team(participant, entry.team, was_listed=entry.is_founder)
            take_back_into_team(participant, entry.team)
        except Refused as refusal:
            return refusal.message
    return ""
