from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from markets.domain.errors import Refused
from markets.models import Tournament
from markets.venues.sources import drafts_from_market, market_forecaster
from markets.web.admin import FormPageAdmin, own_tournaments
from markets.web.current_tournament import current_tournament
from markets.web.fields import show_refusal
from scoring.models import MarketQuestion
from scoring.services.boards import add_board_against


class MarketForm(forms.Form):
    tournament = forms.ModelChoiceField(Tournament.objects.none())
    url = forms.CharField(label="The market's address", max_length=1000, help_text="At Manifold, Polymarket or Kalshi.")
    add_board = forms.BooleanField(
        label="Add a board against the market", required=False, initial=True, help_text="Unless there is one already."
    )


@admin.register(MarketQuestion)
class MarketQuestionAdmin(FormPageAdmin):
    tournament_link = "From a market"

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        tournaments = own_tournaments(request)
        chosen = current_tournament(request)
        if "of" not in request.GET and tournaments.count() == 1:
            chosen = tournaments.get()
        form = MarketForm(request.POST or None, initial={"tournament": chosen})
        form.fields["tournament"].queryset = tournaments  # type: ignore[attr-defined]
        if form.is_valid():
            tournament = form.cleaned_data["tournament"]
            try:
                questions = drafts_from_market(tournament, form.cleaned_data["url"])
                if form.cleaned_data["add_board"]:
                    add_board_against(market_forecaster(tournament.pk))
                advice = "Check it, tick Published or say when it is released, and save."
                if len(questions) == 1:
                    self.message_user(request, f"Here is the draft. {advice}")
                else:
                    self.message_user(
                        request,
                        f"That event has {len(questions)} open markets, and each is now a draft under Questions. "
                        f"Here is the first. {advice}",
                    )
                draft = reverse("admin:markets_question_change", args=[questions[0].pk])
                return redirect(f"{draft}?{urlencode({'_changelist_filters': f'of={tournament.slug}'})}")
            except Refused as refusal:
                show_refusal(form, refusal)
        context = {"title": "Draft a question from a market", "form": form}
        return render(request, "admin/scoring/market.html", self.admin_site.each_context(request) | context)
