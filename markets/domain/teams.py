"""A place in a team, as the database, the core and a bundle all have it."""

from datetime import datetime
from typing import NamedTuple


class Membership(NamedTuple):
    """One entrant's place in a team.

    They are late (`is_late`) if they were given their team after the first forecast, or accepted it
    with hindsight.
    """

    team: str
    joined_at: datetime
    is_late: bool = False
    removed_at: datetime | None = None
    disqualified_at: datetime | None = None

    @property
    def counts_from(self) -> datetime | None:
        """The time after which a question must open for a late member to count on it."""
        return self.joined_at if self.is_late else None

    @property
    def counts_until(self) -> datetime | None:
        """The time after which no newly opened question counts for them.

        One already open stays, so nobody can shed a bad loss.
        """
        return min(filter(None, (self.removed_at, self.disqualified_at)), default=None)
