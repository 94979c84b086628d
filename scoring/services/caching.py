"""Serves a public board from memory, after one query to see that nothing has changed.

A page differs only by whether its reader is signed in, and whether they organise. Organisers' pages
are not cached, nor those of anyone who may be shown a notice about themselves.
"""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.utils.cache import get_conditional_response, set_response_etag

from markets.storage.bulk import fetch_binary
from markets.web.context import IN_A_WORKER

LARGEST_CACHED = 500_000
# Names, titles and visibility all raise the tournament's revision. Publishing raises the board's.
STATE = """SELECT t.created_at, t.revision, b.scored_revision, b.failed_at FROM markets_tournament t
    JOIN scoring_board b ON b.tournament_id = t.id WHERE t.slug = %s AND t.public
    AND NOT EXISTS (SELECT 1 FROM markets_participant p WHERE p.tournament_id = t.id
        AND p.user_id IN (SELECT id FROM accounts_user WHERE id = %s OR owner_id = %s)
        AND (p.is_organiser OR p.is_asked_to_organise
            OR EXISTS (SELECT 1 FROM markets_recordedact_people WHERE participant_id = p.id)))
    ORDER BY b.id"""


def cached_board(view: Callable[..., Any]) -> Callable[..., HttpResponse]:
    """Wrap a view so that its replies are cached in memory.

    Everyone gets an ETag, and browsers are told to ask again each time, so no reader sees an
    outdated board.
    """

    @wraps(view)
    def serve(request: HttpRequest, **path: str) -> HttpResponse:
        if request.method != "GET" or IN_A_WORKER in request.META:
            return view(request, **path)
        key = _key(request, path["slug"])
        if cached := key and caches["pages"].get(key):
            content, headers = cached
            response = HttpResponse(content, headers=headers)
        else:
            response = view(request, **path)
            if response.status_code != 200:
                return response
            set_response_etag(response.render() if hasattr(response, "render") else response)
            # For a reader with a session or a token, the site's middleware tightens this to no-store.
            response["Cache-Control"] = "private, no-cache"
            if key and len(response.content) <= LARGEST_CACHED:
                caches["pages"].set(key, (response.content, dict(response.headers)))
        return get_conditional_response(request, etag=response["ETag"], response=response) or response

    return serve


def _key(request: HttpRequest, slug: str) -> str | None:
    """Return the reply's cache key, or None if the reply may differ for this reader."""
    if "HTTP_AUTHORIZATION" in request.META or "messages" in request.COOKIES:
        return None
    reader = request.user if settings.SESSION_COOKIE_NAME in request.COOKIES else AnonymousUser()
    if reader.is_superuser:
        return None
    state = fetch_binary(STATE, [slug, reader.pk or 0, reader.pk or 0])
    described = f"{request.build_absolute_uri()} {reader.is_authenticated} {state}"
    return hashlib.sha256(described.encode()).hexdigest() if state else None
