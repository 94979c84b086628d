"""Describes a TypedDict to the OpenAPI schema. These serializers never see data."""

from functools import cache, reduce
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Union, get_args, get_origin, get_type_hints, is_typeddict

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from scoring.core.figures import Json
from scoring.presenting.shapes import Address, Instant

PLAIN_FIELDS: dict[Any, type[serializers.Field]] = {
    bool: serializers.BooleanField,
    int: serializers.IntegerField,
    float: serializers.FloatField,
    str: serializers.CharField,
    Json: serializers.DictField,
    Instant: serializers.DateTimeField,
    Address: serializers.URLField,
}


@cache
def schema_of(shape: Any) -> type[serializers.Serializer]:
    """Return a serializer class that describes a TypedDict.

    drf-spectacular reads type hints too, but it would drop their descriptions and name no nested
    shape.
    """
    hints = get_type_hints(shape, include_extras=True)
    fields = {name: _field(hint, required=name in shape.__required_keys__) for name, hint in hints.items()}
    return type(f"{shape.__name__}Shape", (serializers.Serializer,), {**fields, "__doc__": shape.__doc__})


def _field(hint: Any, **options: Any) -> serializers.Field:
    if hint in PLAIN_FIELDS:
        return PLAIN_FIELDS[hint](**options)
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is NotRequired:
        return _field(arguments[0], **options)
    if origin is Annotated:
        described, description = arguments
        return _field(described, help_text=description, **options)
    if origin in (Union, UnionType) and NoneType in arguments:
        others = [argument for argument in arguments if argument is not NoneType]
        return _field(reduce(or_, others), allow_null=True, **options)
    if origin in (Union, UnionType):
        return extend_schema_field(hint)(type("OneOf", (serializers.Field,), {}))(**options)
    if origin is Literal:
        return serializers.ChoiceField(arguments, **options)
    if origin is list:
        return serializers.ListField(child=_field(arguments[0]), **options)
    if is_typeddict(hint):
        return schema_of(hint)(**options)
    raise TypeError(f"The schema has no field for {hint}.")
