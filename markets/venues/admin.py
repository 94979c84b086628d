from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import path
from django.utils import timezone
from django.utils.text import capfirst
from django.views.decorators.http import require_POST

from accounts.models import User
from markets.domain.errors import Refused
from markets.domain.times import as_typed
from markets.models import Question, Source
from markets.questions.forms.questions import help_with_zone
from markets.storage.changes import lock_question
from markets.venues.connectors.base import SourceError
from markets.venues.connectors.outbound import FetchError
from markets.venues.sources import checked_source, save_source, take_reading
from markets.web.admin import ServiceAdmin, ServiceForm, TournamentFilter, own_tournaments
from markets.web.current_tournament import enter_tournament
from markets.web.fields import MOMENT_HELP

MARKET_FIELDS = ["market", "yes_means"]
JSON_FIELDS = ["url", "expression", "comparison", "threshold", "read_from", "time_expression"]


class SourceForm(ServiceForm):
    read_from = forms.CharField(
        required=False,
        help_text=f"It is not read before this. {MOMENT_HELP} Or “deadline”, which follows an extension.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            tournament, field = self.instance.question.tournament, self.fields["read_from"]
            self.initial["read_from"] = as_typed(self.instance.read_from, "read_from", tournament.zone)
            field.help_text = help_with_zone(str(field.help_text), tournament)


@admin.register(Source)
class SourceAdmin(ServiceAdmin):
    form = SourceForm
    tournament_path = "question__tournament"
    change_form_template = "admin/markets/source_form.html"
    list_display = ["question", "kind", "is_healthy", "health", "polled_at", "next_poll_at", "auto_confirm"]
    list_filter = [TournamentFilter, "kind"]
    list_select_related = ["question__tournament"]
    ordering = ["-failures", "-id"]

    def get_fieldsets(self, request: HttpRequest, obj: Source | None = None) -> list:
        return [
            (None, {"fields": ["question", *(["health"] if obj else []), "kind", "auto_confirm"]}),
            ("A market", {"fields": MARKET_FIELDS}),
            ("Any JSON address", {"fields": JSON_FIELDS}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Source | None = None) -> list[str]:
        return ["question", "health"] if obj else []

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        questions = Question.objects.filter(tournament__in=own_tournaments(request), connected_source=None)
        return super().formfield_for_foreignkey(db_field, request, queryset=questions.filter(resolution=None), **kwargs)

    def has_delete_permission(self, request: HttpRequest, obj: Source | None = None) -> bool:
        return obj is not None and not (obj.is_market and obj.question.is_frozen)

    def lock(self, row: Source) -> None:
        lock_question(row.question)

    def create(self, user: User, values: dict[str, Any]) -> Source:
        return save_source(Source(question=values.pop("question")), **values)

    def update(self, instance: Source, values: dict[str, Any]) -> Source:
        return save_source(instance, **values)

    @admin.display(description="Healthy", boolean=True)
    def is_healthy(self, source: Source) -> bool | None:
        return source.failures == 0 if source.polled_at else None

    def health(self, source: Source) -> str:
        if source.failures:
            return f"Failed {source.failures} time(s) in a row. {source.last_report}"
        if source.question.status == "scheduled":
            return "Not read until the question is released."
        if not source.question.published:
            return "Not read while the question is a draft."
        is_early = not source.is_market and source.read_from and source.read_from > timezone.now()
        return source.last_report or ("Waiting for the time to read from." if is_early else "Not read yet.")

    def get_urls(self) -> list:
        view = self.admin_site.admin_view(require_POST(self.try_view))
        return [path("try/", view, name="markets_source_try"), *super().get_urls()]

    def try_view(self, request: HttpRequest) -> HttpResponse:
        """Read the source as the form now describes it and show the result, storing nothing."""
        context = self.admin_site.each_context(request) | {"title": "Test of the source"}
        fields = ["kind", *MARKET_FIELDS, *(name for name in JSON_FIELDS if name != "read_from")]
        form, asked = forms.modelform_factory(Source, fields=fields)(request.POST), request.POST.get("question", "")
        try:
            if not form.is_valid() or not asked.isdecimal():
                raise Refused(None, "Choose the question and the kind of source first.")
            form.instance.question = get_object_or_404(Question, pk=asked, tournament__in=own_tournaments(request))
            enter_tournament(request, form.instance.question.tournament)
            source = checked_source(form.instance, read_from=request.POST.get("read_from", ""))
            context["question"] = source.question
            context["reading"], context["raw"] = take_reading(source)
        except (Refused, FetchError, SourceError) as error:
            labels = {field.name: capfirst(field.verbose_name) for field in self.opts.fields}
            label = labels.get(error.field or "") if isinstance(error, Refused) else None
            context["problem"] = f"{label}: {error}" if label else str(error)
        return TemplateResponse(request, "admin/markets/source_test.html", context)
