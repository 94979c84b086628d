"""The roster's pages, which only organisers see."""

import csv
from copy import copy
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from accounts.editing import EditModelForm
from markets.domain.errors import Refused
from markets.files.cells.formulas import neutralise
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.rosters import InviteeList, read_roster
from markets.models import Participant, RosterEntry, Tournament
from markets.people.invitation_mail import not_yet_mailed, queue_invitations
from markets.people.roster import add_to_roster, correct_entry, replace_invitation, take_off_roster
from markets.web.context import (
    locks_tournament,
    organised_tournament,
    page_of,
    search_text,
    site_url,
    tournament_context,
)
from markets.web.fields import show_refusal

LARGEST_ROSTER = 2**20
SHOWN = {"joined": Q(participant__isnull=False), "waiting": Q(participant=None)}


class RosterForm(forms.Form):
    pasted = forms.CharField(
        label="Paste a list",
        required=False,
        strip=False,
        max_length=LARGEST_ROSTER // 2,
        widget=forms.Textarea(
            {"spellcheck": "false", "autocapitalize": "none", "placeholder": "email, name, id, team"}
        ),
        help_text="Addresses, names, or rows from a spreadsheet under any of the headers email, name, id and team.",
    )
    file = forms.FileField(label="Or choose a file", required=False, help_text="CSV or xlsx, of up to 1 MB.")

    def clean(self) -> dict[str, Any]:
        file, has_text = self.cleaned_data.get("file"), bool(self.cleaned_data.get("pasted", "").strip())
        if file and file.size > LARGEST_ROSTER:
            self.add_error("file", "This file is over 1 MB.")
        elif not self.errors and bool(file) == has_text:
            self.add_error("pasted", "Paste a list or choose a file" + (", not both." if has_text else "."))
        return self.cleaned_data

    @property
    def filled_field(self) -> str:
        return "file" if self.cleaned_data["file"] else "pasted"

    def read(self) -> InviteeList:
        if file := self.cleaned_data["file"]:
            return read_roster(InputFile(file.name, file.read()))
        return read_roster(InputFile("Your list", self.cleaned_data["pasted"].encode()), encoding="utf-8")


class EntryForm(EditModelForm):
    class Meta:
        model = RosterEntry
        fields = ["name", "email", "external_id", "team"]
        labels = {"external_id": "Id"}


def roster_counts(tournament: Tournament) -> dict[str, int]:
    return tournament.roster.aggregate(
        listed=Count("pk"), **{name: Count("pk", filter=rows) for name, rows in SHOWN.items()}
    )


def roster(request: HttpRequest, slug: str) -> HttpResponse:
    tournament = organised_tournament(request, slug)
    form = RosterForm(request.POST, request.FILES) if request.method == "POST" else RosterForm()
    if form.is_valid():
        try:
            people, notes = form.read()
            counts = add_to_roster(tournament, people)
            summary = f"Added {counts.added:,} to the roster" + (
                f", and updated {counts.changed:,}." if counts.changed else "."
            )
            messages.success(request, " ".join([summary, *notes]))
            return redirect("roster", slug)
        except InputError as error:
            form.add_error(form.filled_field, ValidationError(["Nobody was added.", *error.causes]))
    show, search = request.GET.get("show", ""), search_text(request)
    entries = tournament.roster.filter(SHOWN.get(show, Q())).select_related("participant")
    if search:
        columns = ("email", "name", "external_id", "team", "participant__name")
        entries = entries.filter(Q(*((f"{column}__icontains", search) for column in columns), _connector=Q.OR))
    members = Participant.objects.members().filter(tournament=tournament, kind=Participant.Kind.HUMAN)
    context = {
        "form": form,
        "page": page_of(request, entries, 100),
        "show": show,
        "search": search,
        "counts": roster_counts(tournament),
        "unmailed_count": not_yet_mailed(tournament).count(),
        "unlisted_count": members.filter(user__isnull=False, is_organiser=False, roster_entry=None).count(),
    }
    return render(request, "markets/people/roster.html", tournament_context(request, tournament, "manage") | context)


@require_POST
def mail(request: HttpRequest, slug: str) -> HttpResponse:
    _queue_mail(request, not_yet_mailed(organised_tournament(request, slug)))
    return redirect("roster", slug)


def links(request: HttpRequest, slug: str) -> HttpResponse:
    tournament, site = organised_tournament(request, slug), site_url(request)
    headers = {"Content-Disposition": f'attachment; filename="{slug}-roster.csv"'}
    # Without the byte order mark, Excel garbles names that are not ASCII.
    response = HttpResponse("\ufeff", content_type="text/csv; charset=utf-8", headers=headers)
    writer = csv.writer(response)
    writer.writerow(["email", "name", "id", "team", "link", "joined_as"])
    for entry in tournament.roster.select_related("participant"):
        link, joined_as = ("", entry.participant.name) if entry.participant else (site + entry.invitation_path, "")
        writer.writerow(map(neutralise, [entry.email, entry.name, entry.external_id, entry.team, link, joined_as]))
    return response


@locks_tournament
def one_entry(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    tournament = organised_tournament(request, slug)
    entry = get_object_or_404(tournament.roster, pk=pk)
    if "delete" in request.POST:
        take_off_roster(entry)
        messages.success(request, f"Took {entry} off the roster.")
        return redirect("roster", slug)
    if "replace" in request.POST:
        replace_invitation(entry)
        messages.success(request, "This is a new link. The earlier one no longer works.")
        return redirect(request.path)
    if "mail" in request.POST:
        # Only in the state that the page showed, so that a page left open does not send it again.
        _queue_mail(request, tournament.roster.filter(pk=pk, mail_state__in=_states_named(request.POST["mail"])))
        return redirect(request.path)
    # A copy, since validating writes what was typed into the instance.
    form = EntryForm(request.POST if request.method == "POST" else None, instance=copy(entry))
    if form.is_valid():
        try:
            correct_entry(entry, **form.cleaned_data)
            messages.success(request, f"Saved {entry}.")
            return redirect("roster", slug)
        except Refused as refusal:
            show_refusal(form, refusal)
    context = {"entry": entry, "form": form, "link": site_url(request) + entry.invitation_path}
    return render(
        request, "markets/people/roster_entry.html", tournament_context(request, tournament, "manage") | context
    )


def _states_named(text: str) -> list[str]:
    return [state for state in RosterEntry.Mail.values if state == text]


def _queue_mail(request: HttpRequest, entries: QuerySet[RosterEntry]) -> None:
    try:
        count = queue_invitations(entries, site_url(request))
    except Refused as refusal:
        messages.error(request, refusal.message)
        return
    if count:
        messages.success(request, f"Emailing {count:,} invitation{pluralize(count)}. Reload to see how that went.")
    else:
        messages.warning(request, "Nothing more was sent: this had been done since the page was opened.")
