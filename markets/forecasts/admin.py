from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from markets.domain.phrases import forecast_phrase
from markets.models import Forecast, Question
from markets.web.admin import OrganiserAdmin, TournamentFilter


@admin.register(Forecast)
class ForecastAdmin(OrganiserAdmin):
    tournament_path = "question__tournament"
    list_display = ["question", "participant", "forecast", "submitted_at", "counts"]
    list_filter = [TournamentFilter]
    list_select_related = ["question__resolution", "question__tournament", "participant"]
    fields = ["question", "participant", "forecast", "submitted_at", "is_imported", "shown_rationale"]
    search_fields = ["participant__name", "question__key"]
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Forecast]:
        unsealed = Question.objects.with_forecasts_visible_to(request.user)
        return super().get_queryset(request).filter(question__in=unsealed)

    def forecast(self, forecast: Forecast) -> str:
        return forecast_phrase(forecast.question.terms, forecast.stated)

    @admin.display(description="In time", boolean=True)
    def counts(self, forecast: Forecast) -> bool:
        return not forecast.is_too_late
