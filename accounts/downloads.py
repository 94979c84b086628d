"""Lets a script fetch a download with its API token, as a browser does with its session."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from accounts.api import PerMinuteThrottle, TokenAuthentication


def accepting_tokens(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Let a script call this view with its API token, as a browser does with its session.

    Use it only on a view that changes nothing.
    """

    @wraps(view)
    def serve(request: HttpRequest, **path: Any) -> HttpResponseBase:
        scheme = request.headers.get("Authorization", "").strip().partition(" ")[0]
        # Any other scheme may be meant for a proxy in front.
        if scheme.lower() not in ("bearer", "token"):
            return view(request, **path)
        api_request, throttle = Request(request, authenticators=[TokenAuthentication()]), PerMinuteThrottle()
        try:
            request.user = api_request.user
        except AuthenticationFailed as failure:
            return _refusal(401, str(failure), {"WWW-Authenticate": "Bearer"})
        if not throttle.allow_request(api_request, view):
            wait = str(math.ceil(throttle.wait()))
            return _refusal(429, "This token has made too many requests in this minute.", {"Retry-After": wait})
        return view(request, **path)

    return serve


def _refusal(status: int, message: str, headers: dict[str, str]) -> HttpResponse:
    return HttpResponse(message, status=status, content_type="text/plain", headers=headers)
