from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html_join

from accounts.models import User
from brierboard.notifications.links import NO_ADDRESS, absolute_url, knows_own_address
from brierboard.notifications.webhooks import save_webhook
from markets.domain.times import labelled
from markets.models import Webhook
from markets.web.admin import ServiceAdmin, TournamentFilter


@admin.register(Webhook)
class WebhookAdmin(ServiceAdmin):
    list_display = ["__str__", "state", "tournament"]
    list_filter = [TournamentFilter]
    list_select_related = ["tournament"]
    tournament_link = "Webhooks"

    def get_fields(self, request: HttpRequest, obj: Webhook | None = None) -> list:
        if obj is None:
            return ["tournament", "url", "format", "is_active", "links"]
        state = "turned_off" if obj.why_off else "state"
        secret = [] if obj.chat else ["secret"]
        return ["tournament", state, "url", "format", "is_active", "links", *secret, "latest_deliveries"]

    def get_readonly_fields(self, request: HttpRequest, obj: Webhook | None = None) -> list[str]:
        return ["tournament", "state", "turned_off", "links", "secret", "latest_deliveries"] if obj else ["links"]

    def has_delete_permission(self, request: HttpRequest, obj: Webhook | None = None) -> bool:
        return True

    def create(self, user: User, values: dict[str, Any]) -> Webhook:
        return save_webhook(Webhook(), **values)

    def update(self, instance: Webhook, values: dict[str, Any]) -> Webhook:
        return save_webhook(instance, **values)

    def state(self, webhook: Webhook) -> str:
        if webhook.is_active:
            return f"On, as {webhook.sent_as.label}"
        return "Off: gone" if webhook.why_off else "Off"

    def turned_off(self, webhook: Webhook) -> str:
        return f"{webhook.why_off} To turn it on again, check the address and tick Active."

    def links(self, webhook: Webhook) -> str:
        if knows_own_address():
            return f"They start with {absolute_url('/')}"
        return f"A chat gets no links, and a program only paths, because {NO_ADDRESS}."

    def latest_deliveries(self, webhook: Webhook) -> str:
        rows = [
            (
                labelled(each.created_at, webhook.tournament.zone),
                "Waiting" if each.next_attempt_at else "Given up" if each.error else "Delivered",
                each.attempts,
                each.error,
            )
            for each in webhook.deliveries.order_by("-created_at")[:10]
        ]
        return format_html_join("", "<p>{}: {}, after {} attempt(s). {}</p>", rows) or "None yet"
