"""Answers 503 while the database is away or a queue is full, so that clients know to try again."""

import logging

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from markets.domain.errors import Busy

logger = logging.getLogger(__name__)

RETRY = {"Retry-After": "2"}
ERROR = {
    "code": "unavailable",
    "detail": "The database is unavailable. Try again, with the same Idempotency-Key.",
    "attr": None,
}


class OutageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Busy):
            return crowded(request, error)
        if not isinstance(error, OperationalError):
            return None
        logger.error("The database failed: %s", error)
        return unavailable(request)


def unavailable(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"type": "server_error", "errors": [ERROR]}, status=503, headers=RETRY)
    return HttpResponse(render_to_string("500.html"), status=503, headers=RETRY)


def crowded(request: HttpRequest, refusal: Busy) -> HttpResponse:
    if request.path.startswith("/api/"):
        error = ERROR | {"detail": refusal.message}
        return JsonResponse({"type": "server_error", "errors": [error]}, status=503, headers=RETRY)
    context = {"message": refusal.message, "may_reload": request.method == "GET"}
    return HttpResponse(render_to_string("503.html", context), status=503, headers=RETRY)
