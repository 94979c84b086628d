from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from markets.domain.terms import split_list
from markets.web.api.fields import Flag, StrictModelSerializer
from scoring.models import RULE_NAMES, Board, BoardVersion


@extend_schema_field({"oneOf": [{"type": "array", "items": {"type": "string"}}, {"type": "string"}]})
class Tags(serializers.ListField):
    """A list of tags. One tag can be given alone."""

    child = serializers.CharField()

    def to_internal_value(self, data: Any) -> list[str]:
        return super().to_internal_value(list(split_list(data)) if isinstance(data, str) else data)


class BoardSerializer(StrictModelSerializer):
    tag = Tags(required=False, help_text="It scores only the questions that have all of these tags.")
    reference = serializers.CharField(required=False, allow_null=True, help_text="A participant's name.")
    is_primary = Flag(required=False)
    needs_price = Flag(
        required=False,
        help_text="Leave out each question on which the reference has no forecast. True if there is one.",
    )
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

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Treat a null `min_answered` as not given, since only a stored board can be without one."""
        if attrs.get("min_answered") is None:
            attrs.pop("min_answered", None)
        return super().validate(attrs)

    def validate_reference(self, name: str | None) -> Any:
        found = self.context["view"].tournament.participants.filter(name=name).first()
        if name and found is None:
            raise serializers.ValidationError(f"Nobody called '{name}' takes part in this tournament.")
        return found


class VersionSerializer(serializers.ModelSerializer):
    class Meta:
        model = BoardVersion
        fields = ["number", "published_at"]
