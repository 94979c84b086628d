"""The pages that appoint, disqualify, rename, remove and readmit a participant."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.editing import locked_when_posted
from accounts.models import signed_in
from accounts.services.tokens import render_with_tokens
from markets.domain.errors import Refused
from markets.domain.public_record import Act
from markets.models import Participant, Tournament
from markets.people.entry import readmit_member, remove_member
from markets.people.forms.moderation import ModerationForm, NameForm, ReadmissionForm, RemovalForm
from markets.people.names_in_files import mend_name
from markets.people.naming import can_mend_name, hide_name, restore_name
from markets.people.participants import answer_request_to_organise, lock_participant, update_participant
from markets.people.views.model_entrants import one_model_section
from markets.web.context import organised_tournament, tournament_context, visible_tournament
from markets.web.fields import show_refusal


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
        return render_with_tokens(request, "markets/model.html", context | section)
    if can_mend_name(person) or name_form.is_bound:
        context["name_form"] = name_form
    removal = person.recorded_acts.filter(act=Act.REMOVED).last()
    return render(request, "markets/moderate.html", context | {"removal_reason": removal.reason if removal else ""})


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
    return render(request, "markets/readmit.html" if is_readmission else "markets/remove.html", context)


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
