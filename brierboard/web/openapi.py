"""The OpenAPI schema, with the one error format on every operation."""

from typing import Any

from drf_spectacular.openapi import AutoSchema

from markets.web.api.errors import ErrorResponseSerializer

READ_ERRORS = {
    "400": "The input is invalid. Nothing was stored.",
    "401": "The token is missing, unknown or revoked.",
    "403": "This is for organisers, or still sealed, or you are disqualified.",
    "404": "There is no such thing, or none that you may see.",
    "429": "Too many requests. Wait for the seconds in Retry-After.",
    "503": "The database is unavailable, or the site is busy. Try again.",
}
WRITE_ERRORS = READ_ERRORS | {
    "409": "Too late: the question has closed, the rule is frozen or the name is taken.",
    "413": "The body is over the limit.",
    "415": "The body is not JSON.",
}


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            content = {"application/json": {"schema": self.resolve_serializer(ErrorResponseSerializer, "response").ref}}
            for status, meaning in (READ_ERRORS if self.method == "GET" else WRITE_ERRORS).items():
                operation["responses"][status] = {"content": content, "description": meaning}
        return operation
