"""How bodies are read and written, and lists are paged."""

import json
import re
from typing import IO, Any

from rest_framework import serializers
from rest_framework.exceptions import APIException, ParseError, ValidationError
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from markets.web.admission import LARGE_READS, admit

LARGEST_BODY = 4 * 1024 * 1024
LARGEST_BATCH = 1000
SURROGATE = re.compile("[\\ud800-\\udfff]")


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
            data = json.loads(body)
            # Most bodies are plain ASCII, and walking a large one would cost more than storing it.
            if b"\\" in body or not body.isascii():
                _check_characters(data)
        except (ValueError, RecursionError) as error:
            raise ParseError(f"The body is not valid JSON: {error}") from None
        return data


def _check_characters(data: Any, path: tuple[str, ...] = ()) -> None:
    """Refuse half of a surrogate pair, which JSON can spell but no database or reply can hold."""
    if isinstance(data, str) and SURROGATE.search(data):
        raise ValidationError({".".join(path) or "body": ["This holds half of a Unicode surrogate pair."]})
    if isinstance(data, dict):
        for name, value in data.items():
            _check_characters(name, path)
            _check_characters(value, (*path, name))
    elif isinstance(data, list):
        for index, value in enumerate(data):
            _check_characters(value, (*path, str(index)))


class Pagination(LimitOffsetPagination):
    default_limit = 100
    max_limit = 1000

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list | None:
        # A bot that lists its questions must not wait behind strangers.
        if (self.get_limit(request) or 0) > self.default_limit and not request.user.is_authenticated:
            admit(request, LARGE_READS)
        return super().paginate_queryset(queryset, request, view)


class PageQuery(serializers.Serializer):
    """The paging parameters, validated here since the paginator would ignore a limit of `ten`."""

    limit = serializers.IntegerField(required=False, min_value=1)
    offset = serializers.IntegerField(required=False, min_value=0, max_value=2**62)
