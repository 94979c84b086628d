from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.models import signed_in
from markets.domain.errors import Busy
from markets.forecasts.forms import ForecastForm, forecast_form
from markets.forecasts.own_forecasts import has_scored_journal_forecast
from markets.forecasts.views.forecasting import save_posted_forecast
from markets.models import Forecast, Question
from markets.models.forecasts import LONGEST_EXCERPT, ForecastQuerySet, too_late
from markets.web.admission import LARGE_READS, MUCH_TEXT, WRITES, admit
from markets.web.context import page_of, tournament_context
from scoring.services.crowds import crowd_on

OWN_SHOWN = 10
MOST_DRAWN = 20


def question_page(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    visible = Question.objects.visible_to(request.user).select_related("tournament", "resolution")
    question = get_object_or_404(visible, pk=pk, tournament__slug=slug)
    form: HttpResponse | ForecastForm | None = None
    if request.method == "POST":
        form = (
            save_posted_forecast(request, question)
            if request.user.is_authenticated
            else redirect_to_login(request.path)
        )
    if isinstance(form, HttpResponse):
        return form
    if form is not None:
        # It was refused. Showing why must not hold up other forecasts.
        admit(request, WRITES)
    forecasts = Forecast.objects.filter(question=question).for_display_with_excerpts(request.user).in_order().reverse()
    context = tournament_context(request, question.tournament, "questions") | {
        "question": question,
        "amendments": list(question.amendments.all()),
        "resolutions": question.resolutions.select_related("author").order_by("-id"),
    }
    if request.user.is_authenticated:
        context |= _own_part(request, question, forecasts, form)
    if Question.objects.with_forecasts_visible_to(request.user).filter(pk=pk).exists():
        page = page_of(request, forecasts)
        context |= {"unsealed": True, "page": page}
        try:
            context["crowd"] = crowd_on(request, question)
        except Busy:
            context["crowd_is_awaited"] = True
        if not request.user.is_authenticated and sum(map(_text_length, page)) > MUCH_TEXT:
            admit(request, LARGE_READS)
        if question.kind.has_order:
            context["standing_forecasts"] = _standing_forecasts(question)
    return render(request, "scoring/question.html", context)


def _text_length(forecast: Forecast) -> int:
    return len(forecast.shown_rationale) + LONGEST_EXCERPT * len(forecast.loaded_notes)


def _own_part(
    request: HttpRequest, question: Question, forecasts: ForecastQuerySet, sent: ForecastForm | None
) -> dict[str, Any]:
    user = signed_in(request)
    own = forecasts.filter(participant__user=user)
    is_fixed = has_scored_journal_forecast(question, user)
    counted = own.last() if is_fixed else own.first()
    standing = counted.stated if counted else ()
    return {
        "own": Paginator(own, OWN_SHOWN).get_page(request.GET.get("own")),
        "standing": standing,
        "fixed_entry": counted if is_fixed else None,
        "form": sent or forecast_form(question, standing=standing, guesses=counted.guessed if counted else ()),
    }


def _standing_forecasts(question: Question) -> list[tuple[float, ...]]:
    """Return the standing forecasts of the people who forecast most recently."""
    counted = Forecast.objects.filter(question=question).exclude(too_late(question)).in_order().reverse()
    latest: dict[int, tuple[float, ...]] = {}
    for forecast in counted[: 10 * MOST_DRAWN]:
        latest.setdefault(forecast.participant_id, forecast.stated)
    return [stated for stated in latest.values() if stated][:MOST_DRAWN]
