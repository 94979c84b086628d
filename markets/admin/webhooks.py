from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html_join

from accounts.models import User
from markets.admin.base import ServiceAdmin, TournamentFilter
from markets.models import Webhook
from markets.services.webhooks import save_webhook


@admin.register(Webhook)
class WebhookAdmin(ServiceAdmin):
    list_display = ["url", "tournament", "is_active"]
    list_filter = [TournamentFilter]
    list_select_related = ["tournament"]

    def get_fields(self, request: HttpRequest, obj: Webhook | None = None) -> list:
        return ["tournament", "url", "is_active", "seen", *(["secret", "latest_deliveries"] if obj else [])]

    def get_readonly_fields(self, request: HttpRequest, obj: Webhook | None = None) -> list[str]:
        return ["tournament", "secret", "latest_deliveries"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Webhook | None = None) -> bool:
        return True

    def create(self, user: User, values: dict[str, Any]) -> Webhook:
        return save_webhook(Webhook(), **values)

    def update(self, instance: Webhook, values: dict[str, Any]) -> Webhook:
        return save_webhook(instance, **values)

    def latest_deliveries(self, webhook: Webhook) -> str:
        rows = [
            (
                f"{each.created_at:%Y-%m-%d %H:%M}",
                "Waiting" if each.next_attempt_at else "Given up" if each.error else "Delivered",
                each.attempts,
                each.error,
            )
            for each in webhook.deliveries.order_by("-created_at")[:10]
        ]
        return format_html_join("", "<p>{} UTC: {}, after {} attempt(s). {}</p>", rows) or "None yet"
