"""One error format: a `type`, and `errors` that each have a `code`, a `detail` and the field, `attr`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError
from drf_standardized_errors.handler import exception_handler
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from markets.domain.errors import Busy, Conflict, Forbidden, Gone, Refused


class ConflictError(exceptions.APIException):
    status_code = 409


API_ERRORS: dict[type[Refused], type[exceptions.APIException]] = {
    Refused: exceptions.ValidationError,
    Forbidden: exceptions.PermissionDenied,
    Conflict: ConflictError,
    Gone: exceptions.NotFound,
}


class ErrorSerializer(serializers.Serializer):
    code = serializers.CharField()
    detail = serializers.CharField()
    attr = serializers.CharField(allow_null=True, help_text="The field; in a batch, e.g. 3.forecast, from 0.")


class ErrorResponseSerializer(serializers.Serializer):
    type = serializers.ChoiceField(["validation_error", "client_error", "server_error"])
    errors = ErrorSerializer(many=True)  # type: ignore[assignment]


def handle_exception(error: Exception, context: Any) -> Response | None:
    if isinstance(error, exceptions.ValidationError) and isinstance(error.detail, dict):
        # A batch's errors come under integers, and the library would take item 0 for no item at all.
        error.detail = {str(item): detail for item, detail in error.detail.items()}
    if isinstance(error, OperationalError | Busy):
        # Left to the middleware that answers for the whole site.
        return None
    if isinstance(error, Refused):
        attr = ".".join(str(part) for part in (error.item, error.field) if part is not None)
        kind = next(API_ERRORS[base] for base in type(error).__mro__ if base in API_ERRORS)
        error = kind({attr: [error.message]} if attr else [error.message], error.code)
    return exception_handler(error, context)


@contextmanager
def number_items_if(is_batch: bool) -> Iterator[None]:
    """Drop the item number from a refusal, unless the request was a batch.

    Services take lists. A caller who sent one object should not be told about item 0.
    """
    try:
        yield
    except Refused as refusal:
        if not is_batch:
            refusal.item = None
        raise


class NoSuchPath(APIView):
    schema = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        self.format_kwarg = None
        raise exceptions.NotFound("There is no such path. Paths end with a slash; /api/v1/docs/ lists them.")
