from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from markets.api.fields import Flag, StrictModelSerializer
from scoring.models import RULE_NAMES, Board, BoardVersion


class BoardSerializer(StrictModelSerializer):
    reference = serializers.CharField(required=False, allow_null=True, help_text="A participant's name.")
    is_primary = Flag(required=False)
    stale = serializers.BooleanField(source="is_stale", read_only=True)
    why_stale = serializers.CharField(read_only=True, allow_null=True)

    class Meta:
        model = Board
        fields = [
            "slug",
            "title",
            "is_primary",
            *RULE_NAMES,
            "reference",
            "after_the_fact",
            "stale",
            "why_stale",
        ]
        validators: list = []

    def validate_reference(self, name: str | None) -> Any:
        found = self.context["view"].tournament.participants.filter(name=name).first()
        if name and found is None:
            raise serializers.ValidationError(f"Nobody called '{name}' takes part in this tournament.")
        return found


class VersionSerializer(serializers.ModelSerializer):
    class Meta:
        model = BoardVersion
        fields = ["number", "published_at"]


# The classes below only describe a board for the schema: its JSON is built by the core.


@extend_schema_field(
    {"oneOf": [{"type": "number"}, {"type": "string", "enum": ["Infinity", "-Infinity"]}, {"type": "null"}]}
)
class Figure(serializers.Field):
    pass


class EntrySerializer(serializers.Serializer):
    forecaster = serializers.CharField()
    entrant = serializers.IntegerField(help_text="Their id in this tournament.")
    kind = serializers.CharField()
    rank = serializers.IntegerField(allow_null=True)
    unranked = serializers.CharField(allow_null=True, help_text="Why the rank is null.")
    score = Figure(help_text="The weighted mean loss. Lower is better.")
    skill = Figure(help_text="1 - score / the baseline's score.")
    own_score = Figure(help_text="The mean over only what they covered. It ranks nobody.")
    coverage = serializers.FloatField()
    answered = serializers.IntegerField()
    clipped = serializers.IntegerField()


class ExclusionSerializer(serializers.Serializer):
    question = serializers.CharField()
    reason = serializers.CharField()


class QuestionCountSerializer(serializers.Serializer):
    scored = serializers.IntegerField()
    excluded = ExclusionSerializer(many=True)


class UnrankedRowSerializer(serializers.Serializer):
    score = Figure()


class StandingsSerializer(serializers.Serializer):
    tournament = serializers.CharField()
    slug = serializers.CharField()
    title = serializers.CharField()
    is_primary = serializers.BooleanField()
    after_the_fact = serializers.BooleanField()
    organisers_compete = serializers.BooleanField()
    version = serializers.IntegerField(allow_null=True)
    published_at = serializers.DateTimeField(allow_null=True)
    stale = serializers.BooleanField()
    why_stale = serializers.CharField(allow_null=True)
    provisional = serializers.BooleanField()
    imported = serializers.BooleanField()
    rules = serializers.DictField()
    questions = QuestionCountSerializer()
    baseline = UnrankedRowSerializer()
    entrants = serializers.IntegerField(help_text="The number of entries on all pages.")
    next = serializers.URLField(allow_null=True)
    entries = EntrySerializer(many=True)
