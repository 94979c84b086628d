"""The parts of Manage that look after models. A token is shown in the reply that made it, and kept nowhere."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest

from accounts.models import signed_in
from markets.domain.errors import Refused
from markets.models import Participant, Tournament
from markets.people.forms.model_entrants import AttributesForm, EnterModelsForm
from markets.people.model_entrants import (
    RANKED,
    UNRANKED,
    correct_attributes,
    enter_models,
    replace_token,
    would_rank_models,
)


def models_section(request: HttpRequest, tournament: Tournament) -> dict[str, Any]:
    """Enters the models that were posted, if any were."""
    form, tokens = EnterModelsForm(request.POST if "enter_models" in request.POST else None), []
    if form.is_valid():
        entries = form.cleaned_data["models"]
        try:
            tokens = enter_models(tournament, signed_in(request), entries)
            form = EnterModelsForm()
        except Refused as refusal:
            form.add_error("models", refusal.message)
    context = {"models_form": form, "would_rank_models": would_rank_models(tournament)}
    return context | {"model_count": tournament.model_entrants.count()} | _tokens_context(request, tournament, tokens)


def one_model_section(request: HttpRequest, model: Participant) -> dict[str, Any]:
    """Replaces its token or corrects its attributes, if either was posted."""
    form, tokens = AttributesForm(model, request.POST if "save_attributes" in request.POST else None), []
    if "replace_token" in request.POST:
        tokens = [(model, replace_token(model, signed_in(request)))]
    if form.is_valid():
        try:
            form = AttributesForm(correct_attributes(model, form.changes()))
            messages.success(request, f"Saved the attributes of {model}.")
        except Refused as refusal:
            form.add_error(None, refusal.message)
    return {"attributes_form": form} | _tokens_context(request, model.tournament, tokens)


def _tokens_context(request: HttpRequest, tournament: Tournament, tokens: list) -> dict[str, Any]:
    return {
        "tokens": tokens,
        "models_standing": RANKED if tournament.models_compete else UNRANKED,
        "forecasts_url": request.build_absolute_uri(f"/api/v1/tournaments/{tournament.slug}/forecasts/"),
    }
