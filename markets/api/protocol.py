"""How bodies are read and lists are paged."""

import json
from typing import IO, Any

from rest_framework.exceptions import APIException, ParseError
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.parsers import BaseParser

LARGEST_BODY = 4 * 1024 * 1024
LARGEST_BATCH = 1000


class TooLarge(APIException):
    status_code = 413
    default_code = "too_large"


class BoundedJsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[bytes], media_type: str | None = None, parser_context: Any = None) -> Any:
        body = stream.read(LARGEST_BODY + 1)
        if len(body) > LARGEST_BODY:
            raise TooLarge(f"The body is over the limit of {LARGEST_BODY // 2**20} MiB. Send smaller batches.")
        try:
            # NaN gets through here so that the error can name its field and item.
            return json.loads(body)
        except (ValueError, RecursionError) as error:
            raise ParseError(f"The body is not valid JSON: {error}") from None


class Pagination(LimitOffsetPagination):
    default_limit = 100
    max_limit = 1000
