from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from accounts.models import User
from markets.models import Participant
from markets.people.participants import add_member, find_user, lock_participant, update_participant
from markets.web.admin import ServiceAdmin, ServiceForm, TournamentFilter


class ParticipantForm(ServiceForm):
    username = forms.CharField(help_text="An existing account. It can then see and forecast in the tournament.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.is_asked_to_organise:
            # Saving with the box empty would withdraw the request.
            self.initial["is_organiser"] = True
            self.fields["is_organiser"].help_text = "They have been asked, and have yet to accept."


@admin.register(Participant)
class ParticipantAdmin(ServiceAdmin):
    form = ParticipantForm
    tournament_link = "Participants"
    list_display = ["name", "tournament", "kind", "is_organiser", "disqualification", "removed_at"]
    list_filter = [TournamentFilter, "is_organiser", "kind"]
    list_select_related = ["tournament"]
    search_fields = ["name"]
    ordering = ["tournament", "name"]

    def get_fields(self, request: HttpRequest, obj: Participant | None = None) -> list:
        if obj is None:
            return ["tournament", "username", "is_organiser"]
        return ["tournament", "name", "kind", "is_organiser", "disqualification"]

    def get_readonly_fields(self, request: HttpRequest, obj: Participant | None = None) -> list[str]:
        return ["tournament", "name", "kind"] if obj else []

    def lock(self, row: Participant) -> None:
        lock_participant(row)

    def create(self, user: User, values: dict[str, Any]) -> Participant:
        return add_member(values["tournament"], find_user(values["username"]), values["is_organiser"])

    def update(self, instance: Participant, values: dict[str, Any]) -> Participant:
        return update_participant(instance, **values)
