"""Which tournament a page of the admin is about."""

from django.http import HttpRequest, QueryDict

from markets.models import Tournament


def enter_tournament(request: HttpRequest, tournament: Tournament) -> None:
    """Say which tournament the page is about, so that it shows that one's links, and its times in that one's zone."""
    request.tournament = tournament  # type: ignore[attr-defined]


def current_tournament(request: HttpRequest) -> Tournament | None:
    """Return the tournament that the page is about, or else the one that the organiser came from."""
    if entered := getattr(request, "tournament", None):
        return entered
    slug = request.GET.get("of") or QueryDict(request.GET.get("_changelist_filters", "")).get("of")
    own = Tournament.objects.organised_by(request.user).filter(is_journal=False)
    # PostgreSQL cannot be asked about a NUL.
    return own.filter(slug=slug).first() if slug and "\0" not in slug else None
