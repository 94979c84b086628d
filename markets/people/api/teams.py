from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from markets.domain.errors import Refused, batch_item
from markets.domain.terms import LONGEST_NAME
from markets.models import Participant, TeamMember
from markets.people.teams import set_teams
from markets.web.api.base import BatchView, TournamentView
from markets.web.api.errors import number_items_if
from markets.web.api.fields import KnownFieldsOnly
from markets.web.api.schema import one_or_many


class TeamChoiceSerializer(KnownFieldsOnly):
    forecaster = serializers.CharField(help_text="Their name in this tournament.")
    team = serializers.CharField(max_length=LONGEST_NAME, allow_blank=True, help_text="Empty for no team.")


class TeamMemberSerializer(serializers.Serializer):
    entrant = serializers.IntegerField(source="pk", help_text="Their id in this tournament.")
    forecaster = serializers.CharField(source="participant.name")
    team = serializers.CharField()
    counts_from = serializers.DateTimeField(
        source="membership.counts_from", allow_null=True, help_text="When they joined, if after the first forecast."
    )
    counts_until = serializers.DateTimeField(
        source="membership.counts_until", allow_null=True, help_text="When they were removed or disqualified."
    )


class TeamMembers(TournamentView, BatchView, generics.ListAPIView):
    """The members of a tournament's teams."""

    serializer_class = TeamMemberSerializer
    queryset = TeamMember.objects.none()

    def get_queryset(self) -> QuerySet[TeamMember]:
        return TeamMember.objects.of(self.tournament.pk)

    def get_serializer_class(self) -> type[serializers.Serializer]:
        return TeamChoiceSerializer if self.request.method == "POST" else TeamMemberSerializer

    @extend_schema(request=one_or_many(TeamChoiceSerializer), responses={200: one_or_many(TeamChoiceSerializer)})
    def post(self, request: Request, slug: str) -> Response:
        """Set one person's team, or a list of them: all or none. After the first forecast, nobody can leave a team.

        A name that differs from a team's only in case, or looks like it, means that team. The reply has its spelling.
        """
        items, is_batch = self.validated_items()
        with number_items_if(is_batch):
            people = self._find_by_name([item["forecaster"] for item in items])
            choices = [(person, item["team"]) for person, item in zip(people, items, strict=True)]
            teams = set_teams(self.tournament.pk, choices)
        data = [{"forecaster": person.name, "team": team} for person, team in zip(people, teams, strict=True)]
        return Response(data if is_batch else data[0])

    def _find_by_name(self, names: list[str]) -> list[Participant]:
        by_name = {person.name: person for person in self.tournament.participants.filter(name__in=names)}
        for index, name in enumerate(names):
            with batch_item(index):
                if name not in by_name:
                    raise Refused("forecaster", f"Nobody in this tournament is called '{name[:200]}'.", "not_found")
        return [by_name[name] for name in names]
