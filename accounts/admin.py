from django.contrib import admin
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.models import Token, User
from accounts.services.tokens import revoke_tokens

# Rights come from being a tournament's organiser, so groups and per-model permissions would only mislead.
admin.site.unregister(Group)


@admin.register(User)
class UserAdmin(DjangoUserAdmin):
    list_display = ["username", "email", "owner", "is_staff", "is_superuser", "is_active"]
    list_filter = ["is_staff", "is_superuser", "is_active"]
    list_select_related = ["owner"]
    raw_id_fields = ["owner"]
    fieldsets = [
        (None, {"fields": ["username", "password", "email"]}),
        ("Rights", {"fields": ["is_active", "is_staff", "is_superuser"]}),
        ("Bot", {"fields": ["owner", "is_primary_bot"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        """Leave out models' accounts.

        A model is managed in its tournament, and can be given no password, owner or rights.
        """
        return super().get_queryset(request).filter(is_model=False)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """Forbid deleting here, since erasing someone takes more than deleting a row.

        `brierboard manage delete_account` does that.
        """
        return False


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin):
    list_display = ["__str__", "user", "created_at", "revoked_at"]
    list_display_links = None
    search_fields = ["user__username", "name", "prefix"]
    actions = ["revoke"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return False

    @admin.action(description="Revoke the selected tokens", permissions=["delete"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        self.message_user(request, f"Revoked {revoke_tokens(queryset)} token(s).")
