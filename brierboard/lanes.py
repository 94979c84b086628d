"""Puts each request in its lane.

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
from markets.web.lanes import FORECASTS, READS, WRITES, Lane, occupying

View = Callable[[HttpRequest], HttpResponse]

TAKES_FORECASTS = re.compile(
    r"/api/v1/(tournaments/[^/]+/)?forecasts/"
    r"|/api/metaculus/questions/(forecast|withdraw)/"
    r"|(/t/[^/]+)?/forecast/"
    r"|/t/[^/]+/q/[0-9]+/"
)


def in_lanes(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info in PROBE_PATHS:
            return get_response(request)
        lane = lane_for(request)
        try:
            if not lane.enter_if_free():
                _queue(request, lane)
        except OperationalError:
            return unavailable(request)
        except Busy as refusal:
            return crowded(request, refusal)
        with occupying(lane):
            return get_response(request)

    return middleware


def lane_for(request: HttpRequest) -> Lane:
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return READS
    return FORECASTS if TAKES_FORECASTS.fullmatch(request.path_info) else WRITES


def _queue(request: HttpRequest, lane: Lane) -> None:
    # Who sent it is settled now, so that signing out cannot call back a forecast that is waiting.
    if lane is not READS:
        request.user = get_user(request)
    lane.enter()
