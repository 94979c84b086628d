"""Fields that take what they say and nothing else: true is not a number, nor 1 a boolean."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db import models
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from markets.domain.times import iso

NUMBER = {"type": "number"}
NUMBERS = {"type": "array", "items": NUMBER}
LARGEST_ID = 2**63 - 1


def finite_number(data: Any) -> float:
    if isinstance(data, bool) or not isinstance(data, int | float):
        raise serializers.ValidationError("Expected a number, such as 0.7.")
    if not abs(data) < 1e300 or math.isnan(data):
        raise serializers.ValidationError("Expected a finite number.")
    return float(data)


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        return finite_number(data)


class Flag(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            raise serializers.ValidationError("Expected true or false.")
        return data


class Id(serializers.IntegerField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=LARGEST_ID, **kwargs)


@extend_schema_field({"oneOf": [NUMBER, NUMBERS]})
class Values(serializers.Field):
    """One number, or a list of them."""

    def to_internal_value(self, data: Any) -> Any:
        return [finite_number(item) for item in (data if isinstance(data, list) else [data])]

    def to_representation(self, value: Sequence[float]) -> Any:
        return value[0] if len(value) == 1 else list(value) or None


@extend_schema_field({"oneOf": [NUMBER, NUMBERS, {"type": "string", "enum": ["withdrawn"]}]})
class ForecastValues(Values):
    def to_internal_value(self, data: Any) -> Any:
        return None if data == "withdrawn" else super().to_internal_value(data)

    def to_representation(self, value: Sequence[float]) -> Any:
        return super().to_representation(value) if value else "withdrawn"


@extend_schema_field({"oneOf": [NUMBER, {"type": "string", "maxLength": 64}]})
class Edge(serializers.Field):
    """An edge between options: a number, or a date as text.

    Text is left for the service, which knows the tournament's zone.
    """

    def to_internal_value(self, data: Any) -> float | str:
        return (
            serializers.CharField(max_length=64).run_validation(data) if isinstance(data, str) else finite_number(data)
        )

    def to_representation(self, value: float | str) -> float | str:
        return value


class Moment(serializers.CharField):
    """A date or time, left as text for the service, which knows the tournament's zone."""

    def __init__(self, **kwargs: Any) -> None:
        kwargs.setdefault("help_text", "ISO 8601, or now, today or tomorrow. With no offset, in the tournament's zone.")
        super().__init__(max_length=64, **kwargs)

    def to_representation(self, value: Any) -> str:
        return iso(value) if isinstance(value, datetime) else value


@extend_schema_field({"oneOf": [{"type": "string"}, NUMBER]})
class Outcome(serializers.CharField):
    pass


class KnownFieldsOnly(serializers.Serializer):
    """A serializer that refuses unknown and read-only fields, whose values would be silently lost."""

    def to_internal_value(self, data: Any) -> Any:
        for name, value in data.items() if isinstance(data, Mapping) else ():
            if name not in self.fields:
                known = ", ".join(name for name, field in self.fields.items() if not field.read_only)
                advice = f"Use {known}." if known else "This request takes none."
                raise serializers.ValidationError({name[:100]: [f"There is no such field. {advice}"]}, "unknown")
            if self.fields[name].read_only and not self._changes_nothing(name, value):
                raise serializers.ValidationError({name: ["This cannot be set. Leave it out."]}, "read_only")
        return super().to_internal_value(data)

    def _changes_nothing(self, name: str, value: Any) -> bool:
        """Return whether a read-only field's value is null or as stored, so a reply can be sent back."""
        return value is None or (self.instance is not None and value == self.to_representation(self.instance)[name])


class StrictModelSerializer(KnownFieldsOnly, serializers.ModelSerializer):
    serializer_field_mapping = {
        **serializers.ModelSerializer.serializer_field_mapping,
        models.FloatField: Number,
        models.BooleanField: Flag,
    }
