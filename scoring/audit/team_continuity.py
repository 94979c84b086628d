"""Checks that teams changed between two bundles only as the rules allow."""

from datetime import datetime

from markets.domain.history import LONGEST_WAIT
from markets.domain.moments import iso
from markets.domain.public_record import Act
from markets.domain.teams import Membership
from markets.files.bundle.format import Mismatch
from scoring.audit.changes_file import stored_changes
from scoring.audit.record import Record


def check_teams_kept(old: Record, new: Record, were_frozen: bool) -> None:
    earlier, later = _by_entrant(old), _by_entrant(new)
    for entrant in sorted({*earlier, *later}):
        before, now = earlier.get(entrant), later.get(entrant)
        name = (new.people.get(entrant) or old.people[entrant]).name
        has_moved = _place(before) != _place(now)
        if has_moved and old.settings.get("finished_at"):
            raise Mismatch(f"The team of '{name}' has changed, although the tournament had finished.")
        if has_moved and before and were_frozen and not _may_have_lost_their_invitation(old, new, entrant):
            raise Mismatch(f"The place of '{name}' in {before.team} has changed, although a forecast fixed it.")
        if has_moved and now:
            if old.unsealings and not now.is_late:
                raise Mismatch(f"'{name}' joined {now.team} after a question closed, and yet counts from the start.")
            _check_not_backdated(old, new, now.joined_at, f"'{name}' joined {now.team}")
        left_at = now.counts_until if now and not has_moved else None
        if before and left_at and left_at not in (before.removed_at, before.disqualified_at):
            _check_not_backdated(old, new, left_at, f"'{name}' left {before.team}")


def _may_have_lost_their_invitation(old: Record, new: Record, entrant: int) -> bool:
    """Tell whether the record shows the entrant leaving their team before they had forecast.

    That happens to an account that took someone else's invitation.
    """
    has_left = any(change.act == Act.LEFT_TEAM and entrant in change.people for change in stored_changes(new))
    return has_left and entrant not in old.entrants[old.dataset.log.forecaster]


def _check_not_backdated(old: Record, new: Record, moment: datetime, act: str) -> None:
    """Check that a change to a team is not dated before the earlier bundle.

    A copied tournament is excused until somebody forecasts on it, since it imports its original's
    dates.
    """
    settled_by = old.made_at - LONGEST_WAIT
    if moment < settled_by and not (new.copied and (new.began_at is None or new.began_at > settled_by)):
        raise Mismatch(f"{act} at {iso(moment)}, which is backdated: the earlier bundle does not show it.")


def _place(membership: Membership | None) -> tuple[str, datetime, bool] | None:
    return (membership.team, membership.joined_at, membership.is_late) if membership else None


def _by_entrant(record: Record) -> dict[int, Membership]:
    return {int(record.entrants[position]): membership for position, membership in record.memberships.items()}
