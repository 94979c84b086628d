from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from markets.domain.terms import LONGEST_REASON
from markets.forecasts.notes import hide_text, show_text
from markets.models import Forecast, Question
from markets.web.context import organised_tournament, tournament_context


class HidingForm(forms.Form):
    reason = forms.CharField(
        label="Reason for hiding", max_length=LONGEST_REASON, help_text="It is shown in place of the text."
    )


def hide_forecast_text(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    tournament = organised_tournament(request, slug)
    unsealed = Question.objects.with_forecasts_visible_to(request.user).filter(tournament=tournament)
    forecast = get_object_or_404(Forecast.objects.for_display(request.user), pk=pk, question__in=unsealed)
    if "show" in request.POST:
        show_text(forecast)
        messages.success(request, f"The text by {forecast.participant} is shown again.")
        return redirect(forecast.question)
    form = HidingForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        hide_text(forecast, form.cleaned_data["reason"])
        messages.success(request, f"Hid the text by {forecast.participant}.")
        return redirect(forecast.question)
    context = tournament_context(request, tournament, "questions") | {"form": form, "forecast": forecast}
    return render(request, "markets/forecasts/hide_text.html", context)
