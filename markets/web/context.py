"""Finds and locks the tournament in a page's address, and builds what its pages share."""

from typing import Any

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from accounts.editing import locked_when_posted
from markets.models import Tournament
from markets.storage.changes import lock_tournament

# In the META of a request that a worker answers on a reader's behalf.
IN_A_WORKER = "brierboard.in_a_worker"
# What the worker leaves in place of a template that only the web process can fill in.
READERS_OWN_PART = "<!--reader's own: {}-->"


def visible_tournament(request: HttpRequest, slug: str) -> Tournament:
    return get_object_or_404(Tournament.objects.visible_to(request.user), slug=slug)


def organised_tournament(request: HttpRequest, slug: str) -> Tournament:
    return get_object_or_404(Tournament.objects.organised_by(request.user), slug=slug, is_journal=False)


def tournament_context(request: HttpRequest, tournament: Tournament, tab: str) -> dict[str, Any]:
    organises = not tournament.is_journal and tournament.is_organised_by(request.user)
    has_rounds = tournament.round_rules.exists() or tournament.rounds.exists()
    return {
        "tournament": tournament,
        "tab": tab,
        "organises": organises,
        "has_rounds": has_rounds,
        # A site that is published from files has neither.
        "has_bundle": True,
        "has_changes": not tournament.is_journal,
    }


def site_url(request: HttpRequest) -> str:
    """Return the site's address without a final slash, for links that leave the page."""
    return settings.SITE_URL or request.build_absolute_uri("/").removesuffix("/")


def page_of(request: HttpRequest, items: Any, size: int = 50) -> Page:
    return Paginator(items, size).get_page(request.GET.get("page"))


def search_text(request: HttpRequest) -> str:
    # PostgreSQL cannot be asked about a NUL.
    return request.GET.get("q", "").replace("\0", "").strip()[:200]


def _lock_organised_tournament(request: HttpRequest, slug: str, **path: int) -> None:
    lock_tournament(organised_tournament(request, slug).pk)


locks_tournament = locked_when_posted(_lock_organised_tournament)
