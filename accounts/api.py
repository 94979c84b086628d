"""Token authentication and rate limits, for the API and for downloads."""

import math
import time
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from accounts.arrival import arrival_time
from accounts.models import Token, User
from accounts.services.tokens import find_token


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        header = request.META.get("HTTP_AUTHORIZATION")
        if not header:
            return None
        scheme, _, secret = header.strip().partition(" ")
        if scheme.lower() not in ("bearer", "token"):
            raise AuthenticationFailed("Send the header 'Authorization: Bearer YOUR_TOKEN'.")
        token = find_token(secret.strip(), arrival_time(request))
        if token is None:
            raise AuthenticationFailed("This token is unknown or has been revoked.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class PerMinuteThrottle(BaseThrottle):
    """A limit on each caller's requests per minute.

    It counts in the web process's memory, so that it needs neither Redis nor a database write.
    """

    def allow_request(self, request: Request, view: object) -> bool:
        caller = f"token-{request.auth.pk}" if isinstance(request.auth, Token) else self.get_ident(request)
        key = f"throttle:{caller}:{int(time.time() // 60)}"
        counters = caches["memory"]
        used = 1 if counters.add(key, 1, timeout=120) else counters.incr(key)
        return used <= settings.API_REQUESTS_PER_MINUTE

    def wait(self) -> float:
        return 60 - time.time() % 60


def allow_token_authentication(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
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
