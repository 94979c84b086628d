"""The sections of the organiser's pages that enter and edit models."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import signed_in
from accounts.services.tokens import redirect_with_tokens
from markets.domain.errors import Refused
from markets.models import Participant, Tournament
from markets.people.forms import AttributesForm, EnterModelsForm
from markets.people.model_entrants import (
    RANKED,
    UNRANKED,
    correct_attributes,
    enter_models,
    replace_token,
    would_rank_models,
)


def models_section(request: HttpRequest, tournament: Tournament) -> dict[str, Any] | HttpResponse:
    """Enter the models that were posted and redirect, or return the section's context."""
    form = EnterModelsForm(request.POST if "enter_models" in request.POST else None)
    if form.is_valid():
        entries = form.cleaned_data["models"]
        try:
            return redirect_with_tokens(request, request.path, enter_models(tournament, signed_in(request), entries))
        except Refused as refusal:
            form.add_error("models", refusal.message)
    context = {"models_form": form, "would_rank_models": would_rank_models(tournament)}
    return context | {"model_count": tournament.model_entrants.count()} | tokens_context(request, tournament)


def one_model_section(request: HttpRequest, model: Participant) -> dict[str, Any] | HttpResponse:
    """Replace a model's token or attributes and redirect, or return the section's context."""
    form = AttributesForm(model, request.POST if "save_attributes" in request.POST else None)
    if "replace_token" in request.POST:
        return redirect_with_tokens(request, request.path, [(model, replace_token(model, signed_in(request)))])
    if form.is_valid():
        try:
            correct_attributes(model, form.changes())
            messages.success(request, f"Saved the attributes of {model}.")
            return redirect(request.path)
        except Refused as refusal:
            form.add_error(None, refusal.message)
    return {"attributes_form": form} | tokens_context(request, model.tournament)


def tokens_context(request: HttpRequest, tournament: Tournament) -> dict[str, Any]:
    return {
        "models_standing": RANKED if tournament.models_compete else UNRANKED,
        "forecasts_url": request.build_absolute_uri(f"/api/v1/tournaments/{tournament.slug}/forecasts/"),
    }
