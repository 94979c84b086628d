"""The pages that appoint, disqualify, rename, remove and readmit a participant."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.editing import EditForm, locked_when_posted
from accounts.models import signed_in
from accounts.services.tokens import render_with_tokens
from markets.domain.errors import Refused
from markets.domain.public_record import Act
from markets.domain.terms import LONGEST_NAME, LONGEST_REASON
from markets.models import Participant, Tournament
from markets.people.entry import readmit_member, remove_member
from markets.people.naming import (
    LONGEST_REASON_FOR_MENDING,
    can_mend_name,
    hide_name,
    mend_name,
    name_to_restore,
    restore_name,
)
from markets.people.participants import answer_request_to_organise, lock_participant, update_participant
from markets.people.views.model_entrants import one_model_section
from markets.web.context import organised_tournament, tournament_context, visible_tournament
from markets.web.fields import show_refusal


class ModerationForm(EditForm):
    disqualification = forms.CharField(
        label="Reason for disqualifying",
        max_length=LONGEST_REASON,
        required=False,
        help_text="It covers the person and all their bots, and is shown on every board. Clear it to rank them again.",
    )
    is_organiser = forms.BooleanField(
        label="Organiser",
        required=False,
        help_text=Participant._meta.get_field("is_organiser").help_text,
    )
    reason = forms.CharField(
        label="Reason for ranking them again",
        max_length=LONGEST_REASON,
        required=False,
        help_text="Public. Needed if you clear their disqualification.",
    )
    hide_name = forms.BooleanField(label="Replace their name with a pseudonym", required=False)

    def __init__(self, person: Participant, data: QueryDict | None = None) -> None:
        self.person = person
        is_organiser = person.is_organiser or person.is_asked_to_organise
        super().__init__(data, initial=vars(person) | {"is_organiser": is_organiser})
        self.order_fields(["disqualification", "reason"])
        if not person.disqualification:
            del self.fields["reason"]
        if person.is_asked_to_organise:
            self.fields["is_organiser"].help_text = "They have been asked, and have yet to accept."
        if person.has_pseudonym:
            del self.fields["hide_name"]
        if name := name_to_restore(person):
            self.fields["restore_name"] = forms.BooleanField(label=f"Give back the name “{name}”", required=False)
        if person.removed_at:
            del self.fields["is_organiser"]

    def clean(self) -> None:
        is_lifted = self.person.disqualification and self.cleaned_data.get("disqualification") == ""
        if is_lifted and self.cleaned_data.get("reason") == "":
            self.add_error("reason", "Say why they are ranked again.")


class NameForm(EditForm):
    prefix = "mend"

    name = forms.CharField(max_length=LONGEST_NAME, help_text="Later files can have either name.")
    why = forms.CharField(
        label="Reason for mending", max_length=LONGEST_REASON_FOR_MENDING, help_text="Public, with the earlier name."
    )


class RemovalForm(forms.Form):
    removal = forms.CharField(
        label="Reason for removing",
        max_length=LONGEST_REASON,
        help_text="If they have forecast, everyone who can read the tournament sees it, with the date, for good.",
    )


class ReadmissionForm(forms.Form):
    reason = forms.CharField(label="Reason for letting them back in", max_length=LONGEST_REASON, help_text="Public.")


def _lock_person(request: HttpRequest, slug: str, pk: int) -> None:
    lock_participant(get_object_or_404(organised_tournament(request, slug).participants, pk=pk))


@locked_when_posted(_lock_person)
def moderate(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    tournament = organised_tournament(request, slug)
    person = get_object_or_404(tournament.participants, pk=pk)
    is_about_model = "save_attributes" in request.POST or "replace_token" in request.POST
    name_form = NameForm(request.POST if "mend_name" in request.POST else None, initial={"name": person.name})
    if name_form.is_valid():
        try:
            mend_name(person, name_form.cleaned_data["name"], name_form.cleaned_data["why"])
            messages.success(request, f"Their name is now {person}.")
            return _back_to_manage(request, tournament)
        except Refused as refusal:
            show_refusal(name_form, refusal)
    is_moderated = request.method == "POST" and not is_about_model and not name_form.is_bound
    form = ModerationForm(person, request.POST if is_moderated else None)
    if person.kind == Participant.Kind.MODEL:
        del form.fields["is_organiser"]
        form.fields["disqualification"].help_text = "It is shown on every board. Clear it to undo this."
    if form.is_valid():
        values = form.cleaned_data
        try:
            with transaction.atomic():
                update_participant(
                    person,
                    values.get("is_organiser"),
                    values["disqualification"],
                    values.get("reason", ""),
                )
                if values.get("hide_name"):
                    hide_name(person)
                if values.get("restore_name"):
                    restore_name(person)
            waiting = " They have forecast, so they become an organiser only if they accept."
            messages.success(request, f"Saved {person}.{waiting if person.is_asked_to_organise else ''}")
            return _back_to_manage(request, tournament)
        except Refused as refusal:
            show_refusal(form, refusal)
    context = tournament_context(request, tournament, "manage") | {"form": form, "person": person}
    if person.kind == Participant.Kind.MODEL:
        section = one_model_section(request, person)
        if isinstance(section, HttpResponse):
            return section
        return render_with_tokens(request, "markets/people/model.html", context | section)
    if can_mend_name(person) or name_form.is_bound:
        context["name_form"] = name_form
    removal = person.recorded_acts.filter(act=Act.REMOVED).last()
    return render(
        request, "markets/people/moderate.html", context | {"removal_reason": removal.reason if removal else ""}
    )


def remove(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    tournament = organised_tournament(request, slug)
    person = get_object_or_404(tournament.participants, pk=pk)
    data = request.POST if request.method == "POST" else None
    is_readmission = "readmit" in request.POST if data is not None else person.removed_at is not None
    form = ReadmissionForm(data) if is_readmission else RemovalForm(data)
    if form.is_valid():
        try:
            if is_readmission:
                readmit_member(person, form.cleaned_data["reason"])
            else:
                remove_member(person, form.cleaned_data["removal"])
            messages.success(request, f"{person} is back in." if is_readmission else f"Removed {person}.")
            return _back_to_manage(request, tournament)
        except Refused as refusal:
            show_refusal(form, refusal)
    context = tournament_context(request, tournament, "manage") | {"form": form, "person": person}
    return render(request, "markets/people/readmit.html" if is_readmission else "markets/people/remove.html", context)


@require_POST
@login_required
def answer_organising(request: HttpRequest, slug: str) -> HttpResponse:
    tournament = visible_tournament(request, slug)
    try:
        answer_request_to_organise(tournament, signed_in(request), "accept" in request.POST)
        messages.success(request, "You accepted." if "accept" in request.POST else "You declined.")
    except Refused as refusal:
        messages.warning(request, refusal.message)
    return redirect(tournament)


def _back_to_manage(request: HttpRequest, tournament: Tournament) -> HttpResponse:
    """Redirect to Manage, or home for someone who has just stepped down or removed themselves."""
    return redirect("manage", tournament.slug) if tournament.is_organised_by(request.user) else redirect("home")
