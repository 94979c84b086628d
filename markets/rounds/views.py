"""A benchmark's rounds: the public record of them, and the forms that set them going."""

import csv
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.api import allow_token_authentication
from accounts.models import signed_in
from accounts.services.tokens import redirect_with_tokens, render_with_tokens
from markets.domain.errors import Refused
from markets.domain.rounds import HOW_CHOSEN, Candidate, hours_phrase, in_drawing_order, rule_phrase, running_notices
from markets.files.cells.formulas import neutralise
from markets.models import PoolPreview, PriceLookup, Round, Tournament
from markets.models.rounds import stated_rules
from markets.people.model_entrants import enter_models
from markets.people.views.model_entrants import tokens_context
from markets.rounds.forms import BenchmarkForm, PickedRoundForm, RuleForm
from markets.rounds.pool_previews import collect_result, request_preview
from markets.rounds.reports import rounds_visible_to
from markets.rounds.rules import dismiss_failure, request_round, state_rule, stop_rounds
from markets.tournaments.running import create_tournament, renew_invitation
from markets.web.admission import admit_by_rows
from markets.web.context import locks_tournament, organised_tournament, page_of, tournament_context, visible_tournament
from markets.web.fields import show_refusal

MOST_PREVIEWED = 200
REFRESH_SECONDS = 3


@login_required
def new_benchmark(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    if not user.may_create_tournaments:
        return render(request, "markets/tournaments/new_tournament.html", status=403)
    preview = _requested_preview(request, None)
    data = QueryDict(preview.typed) if preview else request.POST or None
    about, form = BenchmarkForm(data), RuleForm(data)
    if preview or "preview" in request.POST:
        # A name can wait until the rule is right.
        about.errors.clear()
    elif about.is_valid() and form.is_valid():
        models = about.cleaned_data.pop("models")
        try:
            with transaction.atomic():
                tournament = create_tournament(user, "close", **about.cleaned_data)
                renew_invitation(tournament)
                state_rule(tournament, form.rule, form.cleaned_data["first_round_at"])
                tokens = enter_models(tournament, user, models) if models else []
        except Refused as refusal:
            if refusal.item is None:
                show_refusal(about if refusal.field in about.fields else form, refusal)
            else:
                about.add_error("models", refusal.message)
        else:
            return redirect_with_tokens(request, reverse("rounds", args=[tournament.slug]), tokens)
    return _rule_page(request, form, preview, {"about": about})


@locks_tournament
def change_rule(request: HttpRequest, slug: str) -> HttpResponse:
    tournament = organised_tournament(request, slug)
    latest, preview = tournament.round_rules.last(), _requested_preview(request, tournament)
    form = RuleForm(QueryDict(preview.typed) if preview else request.POST or None, latest.rule if latest else None)
    if request.POST and "preview" not in request.POST and form.is_valid():
        try:
            state_rule(tournament, form.rule, form.cleaned_data["first_round_at"])
            messages.success(request, "The rule is in force.")
            return redirect("rounds", slug)
        except Refused as refusal:
            show_refusal(form, refusal)
    return _rule_page(request, form, preview, tournament_context(request, tournament, "rounds"))


@require_POST
def stop(request: HttpRequest, slug: str) -> HttpResponse:
    stop_rounds(organised_tournament(request, slug))
    messages.success(request, "No more rounds will open by themselves. The open questions carry on.")
    return redirect("rounds", slug)


@require_POST
def dismiss(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    dismiss_failure(organised_tournament(request, slug), pk)
    return redirect("manage", slug)


def new_round(request: HttpRequest, slug: str) -> HttpResponse:
    tournament, is_by_rule = organised_tournament(request, slug), "by_rule" in request.POST
    failed = tournament.rounds.filter(rule=None, opens_at=None).values_list("addresses", flat=True).first()
    data = request.POST if request.method == "POST" and not is_by_rule else None
    form = PickedRoundForm(data, initial={"addresses": "\n".join(failed or [])}, label_suffix="")
    if is_by_rule or form.is_valid():
        try:
            request_round(tournament, **({} if is_by_rule else form.cleaned_data))
            return redirect("rounds", slug)
        except Refused as refusal:
            if is_by_rule:
                messages.error(request, refusal.message)
            else:
                show_refusal(form, refusal)
    context = {"form": form, "has_rule": tournament.round_rules.exists()}
    return render(request, "markets/rounds/new_round.html", tournament_context(request, tournament, "rounds") | context)


def round_list(request: HttpRequest, slug: str) -> HttpResponse:
    tournament = visible_tournament(request, slug)
    page = page_of(request, rounds_visible_to(request.user, tournament))
    rules = [(stated, rule_phrase(stated.rule)) for stated in tournament.round_rules.reverse()]
    in_force = rules.pop(0) if rules and not rules[0][0].ended_at else None
    history = stated_rules(tournament)
    failing = PriceLookup.objects.filter(question__tournament=tournament, failures__gt=0)
    context = tournament_context(request, tournament, "rounds") | {
        "page": page,
        "rounds": [(each, HOW_CHOSEN[each.chosen]) for each in page],
        "in_force": in_force,
        "earlier_rules": rules,
        "notices": [(hours_phrase(each.time), each.until) for each in running_notices(history, timezone.now())],
        "least_time": history and hours_phrase(history[-1].rule.time_to_answer),
        "missing_prices": failing.aggregate(count=Count("pk"), error=Max("error")),
        "has_models": tournament.participants.filter(kind="model").exists(),
    }
    return render_with_tokens(request, "markets/rounds/rounds.html", context | tokens_context(request, tournament))


@allow_token_authentication
def pool(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    """Return a round's pool of markets as CSV, in drawing order."""
    opened = Round.objects.filter(tournament=visible_tournament(request, slug), rule__isnull=False)
    round = get_object_or_404(opened.exclude(opens_at=None), pk=pk)
    assert round.rule
    admit_by_rows(request, len(round.pool))
    asked = set(round.questions.values_list("key", flat=True))
    headers = {"Content-Disposition": f'attachment; filename="{slug}-pool-{round.name}.csv"'}
    response = HttpResponse(content_type="text/csv; charset=utf-8", headers=headers)
    writer = csv.writer(response)
    writer.writerow([*Candidate._fields, "asked"])
    for candidate in in_drawing_order(round.candidates, round.rule.seed, round.name):
        cells = [*map(str, candidate.to_json().values()), "yes" if candidate.market in asked else "no"]
        writer.writerow(map(neutralise, cells))
    return response


def _requested_preview(request: HttpRequest, tournament: Tournament | None) -> PoolPreview | None:
    if request.method == "POST" or "preview" not in request.GET:
        return None
    with suppress(ValidationError, PoolPreview.DoesNotExist):
        return PoolPreview.objects.defer("result").get(pk=request.GET["preview"], tournament=tournament)
    messages.warning(request, "That preview has expired.")
    return None


def _rule_page(
    request: HttpRequest, form: RuleForm, preview: PoolPreview | None, context: dict[str, Any]
) -> HttpResponse:
    """Queue a preview if one was asked for. Otherwise show the form, or a page that waits for the worker."""
    if "preview" in request.POST and form.is_valid():
        typed = request.POST.copy()
        typed.pop("csrfmiddlewaretoken", None)
        queued = request_preview(form.rule, context.get("tournament"), typed.urlencode())
        return redirect(f"{request.path}?preview={queued.pk}")
    result = collect_result(preview) if preview else None
    is_waiting = preview and not result and "edit" not in request.GET
    shown = {"form": form, "is_waiting": is_waiting, "preview": result}
    response = render(
        request, "markets/rounds/rule.html", context | shown | {"listed": result and result.markets[:MOST_PREVIEWED]}
    )
    if is_waiting:
        response["Refresh"] = REFRESH_SECONDS
    return response
