"""Token authentication and rate limits, for the API and for downloads."""

import time

from django.conf import settings
from django.core.cache import caches
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from accounts.arrival import arrival_of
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
        token = find_token(secret.strip(), arrival_of(request))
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
