"""Middleware that limits requests, answers 503 in an outage, and keeps private replies out of caches."""

import logging
import re
from collections.abc import Callable

from django.conf import settings
from django.contrib.auth import get_user
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from brierboard.web.health import PROBE_PATHS
from markets.domain.errors import Busy
from markets.files.decoding.allowance import FOR_A_LIST, reading_within
from markets.web.admission import FORECASTS, READS, WRITES, Limit, admission_scope, admit

View = Callable[[HttpRequest], HttpResponse]

logger = logging.getLogger(__name__)

RETRY = {"Retry-After": "2"}
ERROR = {
    "code": "unavailable",
    "detail": "The database is unavailable. Try again, with the same Idempotency-Key.",
    "attr": None,
}
TAKES_FORECASTS = re.compile(
    r"/api/v1/(tournaments/[^/]+/)?forecasts/"
    r"|/api/metaculus/questions/(forecast|withdraw)/"
    r"|(/t/[^/]+)?/forecast/"
    r"|/t/[^/]+/q/[0-9]+/"
)


def limit_requests(get_response: View) -> View:
    """Admit each request under the limit for its kind.

    The server hands over every request as it arrives, to be timed. Forecasts then queue apart from everything else.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info in PROBE_PATHS:
            return get_response(request)
        with admission_scope(request):
            try:
                _admit(request, limit_for(request))
            except OperationalError:
                return outage_response(request)
            except Busy as refusal:
                return busy_response(request, refusal)
            return get_response(request)

    return middleware


def limit_for(request: HttpRequest) -> Limit:
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return READS
    return FORECASTS if TAKES_FORECASTS.fullmatch(request.path_info) else WRITES


def _admit(request: HttpRequest, limit: Limit) -> None:
    try:
        admit(request, limit, may_wait=limit is READS)
    except Busy:
        if limit is READS:
            raise
        # Who sent it is settled before it waits, so that signing out cannot call back a forecast.
        request.user = get_user(request)
        admit(request, limit)


class OutageMiddleware(MiddlewareMixin):
    """Answers 503 while the database is away or a queue is full, so that clients know to try again."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Busy):
            return busy_response(request, error)
        if not isinstance(error, OperationalError):
            return None
        logger.error("The database failed: %s", error)
        return outage_response(request)


def outage_response(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"type": "server_error", "errors": [ERROR]}, status=503, headers=RETRY)
    return HttpResponse(render_to_string("500.html"), status=503, headers=RETRY)


def busy_response(request: HttpRequest, refusal: Busy) -> HttpResponse:
    if request.path.startswith("/api/"):
        error = ERROR | {"detail": refusal.message}
        return JsonResponse({"type": "server_error", "errors": [error]}, status=503, headers=RETRY)
    context = {"message": refusal.message, "may_reload": request.method == "GET"}
    return HttpResponse(render_to_string("503.html", context), status=503, headers=RETRY)


def limit_reading(get_response: View) -> View:
    """Limit what a request may read from files or pasted tables. A view that needs more must ask for it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        with reading_within(FOR_A_LIST):
            return get_response(request)

    return middleware


def forbid_storing(get_response: View) -> View:
    """Keep a known reader's replies out of every cache, so that Back shows nothing after they sign out."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        # The cookie is enough to go on. Asking for request.user would cost queries, and fail with the database.
        has_session = settings.SESSION_COOKIE_NAME in request.COOKIES
        starts_session = settings.SESSION_COOKIE_NAME in response.cookies
        if has_session or starts_session or "Authorization" in request.headers:
            response["Cache-Control"] = "private, no-store"
        return response

    return middleware
