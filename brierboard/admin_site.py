from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import SimpleTemplateResponse
from django.urls import reverse
from django.utils import timezone

from accounts.editing import EditAdmin
from markets.models import Proposal, Tournament
from markets.web.current_tournament import current_tournament


def _in_tournaments_zone(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Wrap a view so that it renders times in its tournament's time zone.

    Only once a view has run is its tournament known, so a page that shows times must be a
    TemplateResponse.
    """

    @wraps(view)
    def zoned(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = view(request, *args, **kwargs)
        if isinstance(response, SimpleTemplateResponse) and (tournament := current_tournament(request)):
            with timezone.override(tournament.zone):
                return response.render()
        return response

    return zoned


class OrganiserSite(admin.AdminSite):
    site_header = site_title = "Brierboard admin"
    index_title = "Your tournaments"
    # Beside it and the filters, a laptop has no room for the lists' Resolve links.
    enable_nav_sidebar = False

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        """Register a model with the edit conflict check, even if Django or allauth brings its page."""
        if admin_class and not issubclass(admin_class, EditAdmin):
            admin_class = type(admin_class.__name__, (admin_class, EditAdmin), {})
        super().register(model_or_iterable, admin_class or EditAdmin, **options)

    def get_urls(self) -> list[Any]:
        """Return the admin's routes without Django's "View on site" redirect.

        That redirect would give any organiser the address of any object, a private tournament included.
        """
        return [route for route in super().get_urls() if getattr(route, "name", None) != "view_on_site"]

    def login(self, request: HttpRequest, extra_context: dict | None = None) -> HttpResponse:
        """Redirect to the site's own login page, so that its rate limits cannot be sidestepped here."""
        if not request.user.is_authenticated:
            return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
        if not self.has_permission(request):
            raise PermissionDenied("The admin is for organisers.")
        return redirect("admin:index")

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        return super().admin_view(_in_tournaments_zone(view), cacheable)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """Return the admin's apps, with an organiser's daily work before the accounts."""
        places = {"markets": 0, "scoring": 1, "accounts": 2}
        return sorted(super().get_app_list(request, app_label), key=lambda app: places.get(app["app_label"], 3))

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        own = Tournament.objects.organised_by(request.user)
        alerts = Proposal.objects.filter(is_pending=True, is_alert=True, question__tournament__in=own)
        return super().each_context(request) | {"source_alerts": alerts.count} | self._tournament_context(request)

    def _tournament_context(self, request: HttpRequest) -> dict[str, Any]:
        tournament = current_tournament(request)
        if tournament is None:
            return {}
        pages: list[Any] = [page for page in self._registry.values() if getattr(page, "tournament_link", "")]
        tabs = [(page.tournament_link, page.list_url(tournament)) for page in pages]
        return {"tournament": tournament, "tournament_tabs": tabs}

    def has_permission(self, request: HttpRequest) -> bool:
        user = request.user
        if not user.is_authenticated or not user.is_active:
            return False
        organises = user.participations.filter(is_organiser=True, tournament__is_journal=False)
        return user.may_create_tournaments or organises.exists()
