from django.db import models
from django.utils import timezone

from markets.domain.teams import Membership
from markets.domain.terms import LONGEST_NAME
from markets.models.tournaments import Participant


class TeamMemberQuerySet(models.QuerySet["TeamMember"]):
    def of(self, tournament_id: int) -> "TeamMemberQuerySet":
        return self.filter(participant__tournament=tournament_id).select_related("participant").order_by("pk")

    def memberships(self) -> dict[int, Membership]:
        """Return each member's `Membership`, by participant id."""
        return {member.pk: member.membership for member in self}


class TeamMember(models.Model):
    """A participant's membership of a team.

    A team is the participants of one tournament who share its name.
    """

    participant = models.OneToOneField(Participant, models.CASCADE, primary_key=True, related_name="team_membership")
    team = models.CharField(max_length=LONGEST_NAME)
    joined_at = models.DateTimeField(default=timezone.now)
    # Stored, since a copy of a tournament freezes when it is imported, long after the dates that it brings.
    is_late = models.BooleanField(default=False)
    # Unlike the participant's `moderated_at`, it stays put when the reason is reworded.
    disqualified_at = models.DateTimeField(null=True)
    # When their time in the team ended, whatever becomes of their removal or disqualification here. It is set when
    # they become an organiser or lose their invitation, by the finish and, in a copy, by the bundle.
    left_at = models.DateTimeField(null=True)

    objects = TeamMemberQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.participant} of {self.team}"

    @property
    def membership(self) -> Membership:
        removed_at = min(filter(None, (self.participant.removed_at, self.left_at)), default=None)
        return Membership(self.team, self.joined_at, self.is_late, removed_at, self.disqualified_at)
