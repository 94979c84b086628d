"""The page on which an organiser puts people in teams."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.editing import EditForm
from markets.domain.errors import Refused
from markets.domain.terms import LONGEST_NAME
from markets.models import Participant, TeamMember, Tournament
from markets.people.teams import set_teams
from markets.storage.changes import has_begun
from markets.web.context import locks_tournament, organised_tournament, page_of, search_text, tournament_context

FROZEN_MEANWHILE = (
    "The first forecast came in while this page was open, and fixed the teams. "
    "Anyone whom you add now counts only on later questions."
)
PEOPLE_PER_PAGE = 100
MOST_TEAMS_LISTED = 200


class TeamsForm(EditForm):
    """A form with a box for each person whose team can still be set."""

    is_frozen = forms.BooleanField(
        widget=forms.HiddenInput, required=False, error_messages={"changed": FROZEN_MEANWHILE}
    )

    def __init__(self, people: Iterable[Participant], is_frozen: bool, data: Any = None) -> None:
        super().__init__(data, initial={"is_frozen": is_frozen})
        self.people = list(people)
        for person in self.people:
            if is_frozen and _current_team(person):
                continue
            self.fields[field_name(person)] = forms.CharField(
                label=person.name,
                required=False,
                max_length=LONGEST_NAME,
                initial=_current_team(person),
                widget=forms.TextInput({"list": "team-names", "autocomplete": "off"}),
            )

    def rows(self) -> Iterator[tuple[Participant, str, forms.BoundField | None]]:
        for person in self.people:
            yield person, _current_team(person), self[field_name(person)] if field_name(person) in self.fields else None

    def edits(self) -> list[tuple[Participant, str]]:
        edited = [person for person in self.people if field_name(person) in self.changed_data]
        return [(person, self.cleaned_data[field_name(person)]) for person in edited]

    def show_beside_its_person(self, refusal: Refused) -> None:
        person, _ = self.edits()[refusal.item or 0]
        self.add_error(field_name(person), refusal.message)


def field_name(person: Participant) -> str:
    return f"team-{person.pk}"


def _current_team(person: Participant) -> str:
    return person.team_membership.team if hasattr(person, "team_membership") else ""


@locks_tournament
def manage_teams(request: HttpRequest, slug: str) -> HttpResponse:
    tournament, search = organised_tournament(request, slug), search_text(request)
    people = tournament.participants.exclude(kind=Participant.Kind.MARKET).select_related("team_membership")
    people = people.order_by("name")
    page = page_of(request, people.filter(name__icontains=search, removed_at=None), PEOPLE_PER_PAGE)
    is_frozen, data = has_begun(tournament), request.POST if request.method == "POST" else None
    form = TeamsForm(page if data is None else _posted_people(request, people), is_frozen, data)
    if form.is_valid() and _save_teams(request, tournament, form):
        return redirect(request.get_full_path())
    sizes = TeamMember.objects.of(tournament.pk).values_list("team").annotate(Count("pk")).order_by("team")
    context = {
        "form": form,
        "page": page,
        "search": search,
        "sizes": sizes[:MOST_TEAMS_LISTED],
        "is_frozen": is_frozen,
    }
    return render(
        request, "markets/people/manage_teams.html", tournament_context(request, tournament, "manage") | context
    )


def _posted_people(request: HttpRequest, people: QuerySet[Participant]) -> QuerySet[Participant]:
    """Return the people whose boxes were posted.

    The current page will not do, since it shifts whenever someone joins.
    """
    ids = [match[1] for name in request.POST if (match := re.fullmatch("team-([0-9]{1,15})", name))]
    return people.filter(pk__in=ids)


def _save_teams(request: HttpRequest, tournament: Tournament, form: TeamsForm) -> bool:
    edits = form.edits()
    try:
        teams = set_teams(tournament.pk, edits)
    except Refused as refusal:
        form.show_beside_its_person(refusal)
        return False
    respelt = {typed: team for (_, typed), team in zip(edits, teams, strict=True) if typed != team}
    notes = [f"“{typed}” was taken to mean “{team}”." for typed, team in respelt.items()]
    messages.success(request, " ".join(["Saved the teams." if edits else "Nothing was changed.", *notes[:5]]))
    return True
