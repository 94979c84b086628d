from typing import Any

from rest_framework import generics, serializers

from markets.domain.public_record import Act, group_revisions
from markets.record.entries import describe_changes, public_changes
from markets.web.admission import admit_by_rows
from markets.web.api.base import TournamentView


class RevisedSerializer(serializers.Serializer):
    question = serializers.CharField()
    what = serializers.CharField()
    summary = serializers.CharField()


class ChangeSerializer(serializers.Serializer):
    made_at = serializers.DateTimeField()
    act = serializers.ChoiceField([act.value for act in Act])
    summary = serializers.CharField(help_text="What was done, and to whom, as a sentence.")
    reason = serializers.CharField(help_text="Empty if none was given.")
    question = serializers.CharField(allow_null=True, help_text="The key of the question that it is about.")
    question_id = serializers.IntegerField(allow_null=True)
    entrants = serializers.ListField(child=serializers.IntegerField(), help_text="The ids of those it is about.")
    revised = RevisedSerializer(many=True, required=False, help_text="Only for the act `revised`: each revision.")


class Changes(TournamentView, generics.ListAPIView):
    """Every act that can move a rank, other than a forecast or a plain resolution, oldest first."""

    serializer_class = ChangeSerializer
    filter_backends = ()

    def get_queryset(self) -> Any:
        admit_by_rows(self.request, self.tournament.questions.count())
        return group_revisions(public_changes(self.tournament))

    def paginate_queryset(self, queryset: Any) -> Any:
        return describe_changes(self.tournament, list(super().paginate_queryset(queryset) or ()))
