from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db.models import Model

from markets.domain.errors import Refused


def check_fields(instance: Model, only: Collection[str]) -> None:
    """Refuse values that break the model's own limits, which forms apply but an import does not."""
    try:
        instance.clean_fields(exclude=[field.name for field in instance._meta.fields if field.name not in only])
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise Refused(field, messages[0]) from None
