from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html_join

from accounts.models import User, signed_in
from markets.models import Tournament
from markets.storage.changes import has_begun
from markets.tournaments.forms import ADDRESS_HELP, horizon_field
from markets.tournaments.running import (
    FIXED_BY_FIRST_FORECAST,
    create_tournament,
    update_tournament,
)
from markets.web.admin import ServiceAdmin, ServiceForm
from markets.web.fields import LabelsField


class TournamentForm(ServiceForm):
    aliases = LabelsField(required=False, help_text="Ids that Metaculus bots ask for: 32813 | minibench.")
    primary_horizon = horizon_field()

    class Meta:
        help_texts = {"slug": ADDRESS_HELP}


@admin.register(Tournament)
class TournamentAdmin(ServiceAdmin):
    form = TournamentForm
    tournament_path = "pk"
    list_display = ["title", "slug", "public", "entry", "manage"]
    search_fields = ["title", "slug"]

    def get_fields(self, request: HttpRequest, obj: Tournament | None = None) -> list:
        first = ["title", "slug", "description", "public", "entry", "timezone"]
        return [*first, "manage" if obj else "primary_horizon", *FIXED_BY_FIRST_FORECAST, "aliases"]

    def get_prepopulated_fields(self, request: HttpRequest, obj: Tournament | None = None) -> dict:
        return {} if obj else {"slug": ["title"]}

    def get_readonly_fields(self, request: HttpRequest, obj: Tournament | None = None) -> list[str]:
        if obj is None:
            return []
        return ["slug", "manage", *(FIXED_BY_FIRST_FORECAST if has_begun(obj) else ())]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return signed_in(request).may_create_tournaments

    def create(self, user: User, values: dict[str, Any]) -> Tournament:
        return create_tournament(user, **values)

    def update(self, instance: Tournament, values: dict[str, Any]) -> Tournament:
        return update_tournament(instance, **values)

    @admin.display(description="Manage")
    def manage(self, tournament: Tournament) -> str:
        links = [
            (
                reverse(f"admin:{page.opts.app_label}_{page.opts.model_name}_changelist"),
                tournament.slug,
                page.tournament_link,
            )
            for page in self.siblings()
            if page.tournament_link
        ]
        return format_html_join(" · ", '<a href="{}?of={}">{}</a>', links)
