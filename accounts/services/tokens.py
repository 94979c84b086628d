import hashlib
import json
import secrets
from datetime import datetime
from typing import Any

from django.core.cache import cache
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from accounts.models import Token, User
from accounts.services.sent_forms import cipher_for

COOKIE, NEW_TOKEN_SECONDS = "new_tokens", 120


def issue_token(user: User, name: str) -> str:
    """Create a token and return its secret, which cannot be recovered afterwards."""
    secret = f"bb_{secrets.token_hex(24)}"
    Token.objects.create(user=user, name=name, prefix=secret[:9], digest=_digest(secret))
    return secret


def find_token(secret: str, arrived_at: datetime) -> Token | None:
    """Return the token with this secret, if it was valid when the request arrived.

    So revoking a token does not cancel a request that is already queued.
    """
    for token in Token.objects.select_related("user").filter(digest=_digest(secret)):
        was_live = token.revoked_at is None or arrived_at < token.revoked_at
        if was_live and token.user.is_active and (token.user.owner or token.user).is_active:
            return token
    return None


def revoke_tokens(tokens: QuerySet[Token]) -> int:
    return tokens.filter(revoked_at=None).update(revoked_at=timezone.now())


def redirect_with_tokens(request: HttpRequest, path: str, tokens: list[tuple[Any, str]]) -> HttpResponse:
    """Redirect to a page that will show these (holder, secret) pairs once.

    They are cached encrypted, and the key is in a cookie that the page deletes.
    """
    key, response, text = secrets.token_hex(32), redirect(path), json.dumps(tokens, default=str)
    cache.set(_digest(f"{request.user.pk} {path} {key}"), cipher_for(key).encrypt(text.encode()), NEW_TOKEN_SECONDS)
    response.set_cookie(
        COOKIE, key, NEW_TOKEN_SECONDS, path=path, secure=request.is_secure(), httponly=True, samesite="Lax"
    )
    return response


def render_with_tokens(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Render a page with the `new_tokens` that were sent to it and have not been revoked."""
    key = request.COOKIES.get(COOKIE, "")
    encrypted = key and cache.get(_digest(f"{request.user.pk} {request.path} {key}"))
    tokens = json.loads(cipher_for(key).decrypt(encrypted)) if encrypted else []
    live = [(holder, secret) for holder, secret in tokens if find_token(secret, timezone.now())]
    response = render(request, template, context | {"new_tokens": live})
    if key:
        response.delete_cookie(COOKIE, request.path)
    return response


def _digest(secret: str) -> str:
    # A secret of 192 random bits cannot be guessed, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
