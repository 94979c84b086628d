"""Logging as one JSON object a line, with credentials redacted."""

import json
import logging
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime

from django.http import HttpRequest, HttpResponse

# API tokens, invitation, reset and unsubscribe links, and passwords in addresses.
CREDENTIALS = re.compile(
    r"(bb_(?=[0-9a-f]{16})|/join/|/reset/key/|/unsubscribe/|://[^/\s:@]*:(?=[^\s@/]*@))[^\s@/'\"]+"
)
# It is in base64, so a slash does not end it.
WEBHOOK_SECRET = re.compile(r"(whsec_)[A-Za-z0-9+/=]+")
requests = logging.getLogger("brierboard.requests")


def redacted(text: str) -> str:
    for pattern in (WEBHOOK_SECRET, CREDENTIALS):
        text = pattern.sub(r"\1[redacted]", text)
    return text


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": redacted(record.getMessage()),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = redacted(self.formatException(record.exc_info))
        return json.dumps(line)


def log_requests(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = get_response(request)
        if requests.isEnabledFor(logging.INFO):
            fields = {"method": request.method, "path": redacted(request.path), "status": response.status_code}
            requests.info("request", extra={"fields": fields | {"ms": round(1000 * (time.perf_counter() - start), 1)}})
        return response

    return middleware
