from django.contrib import admin
from django.contrib.auth.forms import AuthenticationForm
from django.http import HttpRequest


class OrganiserSite(admin.AdminSite):
    site_header = site_title = "Brierboard admin"
    index_title = "Your tournaments"
    login_form = AuthenticationForm

    def has_permission(self, request: HttpRequest) -> bool:
        user = request.user
        if not user.is_authenticated or not user.is_active:
            return False
        organises = user.participations.filter(is_organiser=True, tournament__is_journal=False)
        return user.may_create_tournaments or organises.exists()
