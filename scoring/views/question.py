import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Paginator
from django.db.models import Case, Q, When
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.api import allow_token_authentication
from accounts.models import signed_in
from markets.domain.errors import Busy
from markets.domain.times import to_microseconds
from markets.forecasts.forms import ForecastForm, forecast_form
from markets.forecasts.own_forecasts import has_scored_journal_forecast
from markets.forecasts.views.forecasting import save_posted_forecast
from markets.models import Forecast, Question
from markets.models.forecasts import LONGEST_EXCERPT, ForecastQuerySet, too_late
from markets.web.admission import LARGE_READS, MUCH_TEXT, WRITES, admit
from markets.web.context import page_of, tournament_context
from scoring.presenting.charts.figure import Figure
from scoring.presenting.charts.over_time import MOST_STEPS, Prices, history_figure
from scoring.presenting.crowd import MOST_SEARCHED, Crowd, standing_forecasts
from scoring.services.crowds import crowd_on
from scoring.views.figures import send_figure, tournament_title

OWN_SHOWN = 10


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
            crowd = crowd_on(request, question)
            context |= {"crowd": crowd, "history": _history(question, crowd)}
        except Busy:
            context["crowd_is_awaited"] = True
        if not request.user.is_authenticated and sum(map(_text_length, page)) > MUCH_TEXT:
            admit(request, LARGE_READS)
        if question.kind.has_order:
            context["standing_forecasts"] = _standing_forecasts(question)
    return render(request, "scoring/question.html", context)


@allow_token_authentication
def question_figure(request: HttpRequest, slug: str, pk: int, name: str, extension: str) -> HttpResponse:
    unsealed = Question.objects.with_forecasts_visible_to(request.user).select_related("tournament", "resolution")
    question = get_object_or_404(unsealed, pk=pk, tournament__slug=slug)
    figure = _history(question, crowd_on(request, question))
    if figure is None or figure.name != name:
        raise Http404
    figure = replace(figure, source=tournament_title(question.tournament))
    return send_figure(request, figure, extension, [slug, f"question-{pk}"])


def _history(question: Question, crowd: Crowd | None) -> Figure | None:
    """Draw an unsealed question's forecasts over time."""
    if crowd is None or crowd.chart is None:
        return None
    prices = _prices(question, crowd)
    drawn = {forecaster for forecaster, *_ in crowd.chart["dots"]} | ({prices.participant} if prices else set())
    names = dict(question.tournament.participants.filter(pk__in=drawn).values_list("pk", "name"))
    return history_figure(replace(question.terms, zone=question.tournament.zone), crowd.chart, names, prices)


def _prices(question: Question, crowd: Crowd) -> Prices | None:
    """Return the forecasts of the primary board's reference, or else of a market, thinned to what can be drawn."""
    tournament = question.tournament
    reference = tournament.boards.filter(is_primary=True).values("reference")
    markets = tournament.participants.filter(Q(pk__in=reference) | Q(kind="market"))
    in_time = question.forecasts.exclude(submitted_at__gte=crowd.end).in_order()
    for market in markets.order_by(Case(When(pk__in=reference, then=0), default=1), "pk").values_list("pk", flat=True):
        if ids := list(in_time.filter(participant=market).values_list("pk", flat=True)):
            kept = in_time.filter(pk__in=[*ids[:: math.ceil(len(ids) / MOST_STEPS)], ids[-1]])
            return Prices(market, [(to_microseconds(each.submitted_at or crowd.start), each.stated) for each in kept])
    return None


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


def _standing_forecasts(question: Question) -> list[Sequence[float]]:
    counted = Forecast.objects.filter(question=question).exclude(too_late(question)).in_order().reverse()
    return standing_forecasts((each.participant_id, each.stated) for each in counted[:MOST_SEARCHED])
