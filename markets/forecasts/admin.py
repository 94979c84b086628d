import re
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import PAGE_VAR
from django.core.paginator import Paginator
from django.db.models import Max, Min, Prefetch, QuerySet
from django.http import HttpRequest

from markets.domain.phrases import forecast_phrase
from markets.models import Forecast, Question
from markets.web.admin import OrganiserAdmin, TournamentFilter

PAGES_COUNTED_AHEAD = 10


class LookaheadPaginator(Paginator):
    """Counts rows only up to a few pages past the one shown, since counting millions takes longer than the page."""

    def __init__(self, rows: QuerySet, per_page: int, page_number: int) -> None:
        super().__init__(rows, per_page)
        most = (page_number + PAGES_COUNTED_AHEAD) * per_page
        found = rows.order_by()[: most + 1].count()
        self.count, self.has_more = min(found, most), found > most


@admin.register(Forecast)
class ForecastAdmin(OrganiserAdmin):
    tournament_path = "question__tournament"
    list_display = ["question", "participant", "forecast", "submitted_at", "counts"]
    list_filter = [TournamentFilter]
    # No index gives one tournament's forecasts by time, but one gives them by question.
    ordering = ["-question_id", "-id"]
    # They are prefetched instead, so that they are not joined to all the rows that are sorted.
    list_select_related = ()
    fields = ["question", "participant", "forecast", "submitted_at", "is_imported", "shown_rationale"]
    search_fields = ["participant__name", "question__key"]
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Forecast]:
        unsealed = Question.objects.with_forecasts_visible_to(request.user)
        # PostgreSQL cannot be asked about a NUL.
        slug = request.GET.get("of", "").replace("\0", "")
        chosen = unsealed.filter(tournament__slug=slug) if slug else unsealed
        ends = chosen.aggregate(first=Min("pk", default=0), last=Max("pk", default=0))
        # Without the range, PostgreSQL walks the index through every later tournament's forecasts.
        forecasts = (
            super().get_queryset(request).filter(question__in=unsealed, question__id__range=tuple(ends.values()))
        )
        questions = Prefetch("question", Question.objects.select_related("resolution", "tournament"))
        return forecasts.prefetch_related(questions, "participant")

    def get_paginator(
        self, request: HttpRequest, queryset: QuerySet, per_page: int, *args: Any, **kwargs: Any
    ) -> Paginator:
        asked = request.GET.get(PAGE_VAR, "")
        return LookaheadPaginator(queryset, per_page, int(asked) if re.fullmatch("[0-9]{1,9}", asked) else 1)

    def forecast(self, forecast: Forecast) -> str:
        return forecast_phrase(forecast.question.terms, forecast.stated)

    @admin.display(description="In time", boolean=True)
    def counts(self, forecast: Forecast) -> bool:
        return not forecast.is_too_late
