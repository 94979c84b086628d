"""Admits each request under the limit for its kind.

The server hands over every request as it arrives, to be timed. Forecasts then queue apart from everything else.
"""

import re
from collections.abc import Callable

from django.contrib.auth import get_user
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse

from brierboard.outages import crowded, unavailable
from brierboard.probes import PROBE_PATHS
from markets.domain.errors import Busy
from markets.web.admission import FORECASTS, READS, WRITES, Limit, admission_of, admit

View = Callable[[HttpRequest], HttpResponse]

TAKES_FORECASTS = re.compile(
    r"/api/v1/(tournaments/[^/]+/)?forecasts/"
    r"|/api/metaculus/questions/(forecast|withdraw)/"
    r"|(/t/[^/]+)?/forecast/"
    r"|/t/[^/]+/q/[0-9]+/"
)


def limit_requests(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info in PROBE_PATHS:
            return get_response(request)
        with admission_of(request):
            try:
                _admit(request, limit_for(request))
            except OperationalError:
                return unavailable(request)
            except Busy as refusal:
                return crowded(request, refusal)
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
