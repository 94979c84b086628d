"""The organiser's pages: creating, managing, finishing and deleting a tournament."""

from contextlib import suppress

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.models import signed_in
from accounts.services.tokens import render_with_tokens
from markets.domain.errors import Refused
from markets.models import Question, Tournament
from markets.people.views.model_entrants import models_section
from markets.people.views.roster import roster_counts
from markets.rounds.reports import failed_rounds
from markets.tournaments.deleting import delete_tournament, why_not_deletable
from markets.tournaments.forms import DeletionForm, NewTournamentForm
from markets.tournaments.running import (
    create_tournament,
    finish_tournament,
    renew_invitation,
    update_tournament,
    why_not_finishable,
)
from markets.web.context import organised_tournament, page_of, search_text, tournament_context
from markets.web.fields import show_refusal


@login_required
def new_tournament(request: HttpRequest) -> HttpResponse:
    user, form = signed_in(request), NewTournamentForm(request.POST or None)
    if user.may_create_tournaments and form.is_valid():
        try:
            tournament = create_tournament(user, **form.cleaned_data)
            renew_invitation(tournament)
            return redirect("new_question", tournament.slug)
        except Refused as refusal:
            show_refusal(form, refusal)
    return render(
        request,
        "markets/tournaments/new_tournament.html",
        {"form": form},
        status=200 if user.may_create_tournaments else 403,
    )


def manage(request: HttpRequest, slug: str) -> HttpResponse:
    tournament, search = organised_tournament(request, slug), search_text(request)
    questions, code = Question.objects.filter(tournament=tournament), tournament.invitation_code
    # An organiser knows people as the roster lists them, whatever they call their accounts.
    on_roster = Q(roster_entry__name__icontains=search) | Q(roster_entry__external_id__icontains=search)
    people = tournament.participants.filter(Q(name__icontains=search) | on_roster).select_related("roster_entry")
    section = models_section(request, tournament)
    if isinstance(section, HttpResponse):
        return section
    context = tournament_context(request, tournament, "manage") | {
        "open_count": questions.with_status("open").count(),
        "waiting_count": questions.awaiting_resolution().count(),
        "alert_count": questions.filter(proposals__is_alert=True, proposals__is_pending=True).distinct().count(),
        "failed_rounds": failed_rounds(tournament),
        "invitation": code and request.build_absolute_uri(reverse("join", args=[code])),
        "page": page_of(request, people.order_by("name"), 100),
        "search": search,
        "roster_counts": roster_counts(tournament),
    }
    return render_with_tokens(request, "markets/pages/manage.html", context | section)


def finish(request: HttpRequest, slug: str) -> HttpResponse:
    tournament = organised_tournament(request, slug)
    if request.method == "POST" or tournament.finished_at:
        # If it is refused, the page says why.
        with suppress(Refused):
            finish_tournament(tournament)
            messages.success(request, f"“{tournament}” has finished.")
            return redirect("results", slug)
    context = {"obstacle": why_not_finishable(tournament)}
    return render(
        request, "markets/tournaments/finish.html", tournament_context(request, tournament, "manage") | context
    )


@require_POST
def change_invitation(request: HttpRequest, slug: str) -> HttpResponse:
    renew_invitation(organised_tournament(request, slug), enabled="off" not in request.POST)
    return redirect("manage", slug)


@require_POST
def change_entry(request: HttpRequest, slug: str) -> HttpResponse:
    entry = Tournament.Entry.OPEN if "open" in request.POST else Tournament.Entry.INVITED
    tournament = update_tournament(organised_tournament(request, slug), entry=entry)
    messages.success(request, f"Who can forecast now: {tournament.get_entry_display().lower()}.")
    return redirect("manage", slug)


def delete(request: HttpRequest, slug: str) -> HttpResponse:
    tournament, user = organised_tournament(request, slug), signed_in(request)
    form = DeletionForm(tournament, request.POST if request.method == "POST" else None)
    if form.is_valid():
        # If it is refused, the page says why.
        with suppress(Refused):
            delete_tournament(tournament, user)
            messages.success(request, f"Deleted “{tournament}”.")
            return redirect("home")
    context = {"form": form, "obstacle": why_not_deletable(tournament, user)}
    return render(
        request,
        "markets/tournaments/delete_tournament.html",
        tournament_context(request, tournament, "manage") | context,
    )
