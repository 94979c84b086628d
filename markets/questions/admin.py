from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils.html import format_html, format_html_join

from accounts.editing import EditForm, locked_when_posted
from accounts.models import User, signed_in
from markets.domain.errors import Refused
from markets.domain.history import LONGEST_EVIDENCE
from markets.domain.phrases import edges_as_typed, options_phrase, outcome_phrase
from markets.domain.terms import TERM_NAMES, TEXT_LIMITS, TIME_TERMS
from markets.domain.times import labelled
from markets.models import Question
from markets.models.questions import STATUSES
from markets.questions.amendments import amend
from markets.questions.asking import (
    EDITABLE_WHEN_FROZEN,
    create_questions,
    delete_question,
    is_deletable,
    update_question,
)
from markets.questions.forms.questions import QuestionForm, help_with_zone
from markets.questions.releases import publish_questions
from markets.web.admin import ServiceAdmin, ServiceForm, TournamentFilter
from markets.web.current_tournament import enter_tournament
from markets.web.fields import MOMENT_HELP, EdgesField, show_refusal


class QuestionAdminForm(QuestionForm, ServiceForm):
    pass


class AmendmentForm(EditForm):
    text = forms.CharField(
        label="Clarification or reason",
        max_length=LONGEST_EVIDENCE,
        widget=forms.Textarea,
        help_text="Published with today's date. It cannot be edited afterwards.",
    )
    closes_at = forms.CharField(label="New deadline", required=False, max_length=64)
    title = forms.CharField(
        required=False,
        max_length=TEXT_LIMITS["title"],
        widget=forms.TextInput({"class": "vLargeTextField"}),
        help_text="Change it only to mend a slip. The earlier wording stays public.",
    )

    def __init__(self, question: Question, data: QueryDict | None) -> None:
        super().__init__(data, initial={"title": question.title})
        purpose = "Only to extend it." if question.closes_at else "It has none yet. You can give it one in the future."
        self.fields["closes_at"].help_text = help_with_zone(f"{purpose} {MOMENT_HELP}", question.tournament)

    def clean_title(self) -> str:
        """Return the new title, or "" if the box was left alone."""
        return self.cleaned_data["title"] if "title" in self.changed_data else ""


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(status, status) for status in STATUSES]

    def queryset(self, request: HttpRequest, queryset: Any) -> QuerySet:
        return queryset.with_status(self.value()) if self.value() in STATUSES else queryset


@admin.register(Question)
class QuestionAdmin(ServiceAdmin):
    form = QuestionAdminForm
    tournament_link = "Questions"
    list_display = ["title", "tournament", "state", "closes_at", "outcome", "act"]
    list_filter = [TournamentFilter, StatusFilter]
    list_select_related = ["tournament", "resolution"]
    search_fields = ["title", "key"]
    ordering = ["-id"]
    actions = ["publish"]

    def get_fieldsets(self, request: HttpRequest, obj: Question | None = None) -> list:
        state = [("State", {"fields": ["state", "act", "automatic_source", "history"]})] if obj else []
        is_frozen = obj is not None and obj.is_frozen
        return [
            *state,
            (
                None,
                {
                    "fields": [
                        "tournament",
                        "title",
                        "key",
                        "criteria",
                        "fixed_type" if is_frozen else "type",
                        "options",
                        "fixed_edges" if is_frozen else "edges",
                        *(["labels"] if obj and obj.edges else []),
                        "published",
                        "release_at",
                    ]
                },
            ),
            ("Window", {"fields": TIME_TERMS}),
            ("Resolution source", {"fields": [name for name in TERM_NAMES if name.startswith("source_")]}),
            ("Baseline and weight", {"fields": ["baseline", "baseline_source", "weight", "weight_reason"]}),
            ("Grouping", {"fields": ["group", "tags"]}),
            ("Numbers", {"fields": ["quantiles", "unit", "scale"]}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Question | None = None) -> list[str]:
        if obj is None:
            return []
        frozen = [name for name in (*TERM_NAMES, "published", "release_at") if name not in EDITABLE_WHEN_FROZEN]
        return [
            "tournament",
            "state",
            "act",
            "automatic_source",
            "history",
            "labels",
            "fixed_type",
            "fixed_edges",
            *(frozen if obj.is_frozen else []),
        ]

    def has_delete_permission(self, request: HttpRequest, obj: Question | None = None) -> bool:
        return obj is not None and is_deletable(obj)

    def create(self, user: User, values: dict[str, Any]) -> Question:
        return create_questions(values.pop("tournament"), [values])[0]

    def update(self, instance: Question, values: dict[str, Any]) -> Question:
        return update_question(instance, **values)

    def delete_model(self, request: HttpRequest, obj: Question) -> None:
        delete_question(obj)

    @admin.action(description="Publish the selected questions now", permissions=["change"])
    def publish(self, request: HttpRequest, queryset: QuerySet[Question]) -> None:
        try:
            published = publish_questions(queryset)
        except Refused as refusal:
            self.message_user(request, f"Nothing was published. {refusal}", messages.ERROR)
            return
        self.message_user(request, f"Published {len(published):,} question{pluralize(len(published))}.")
        if closed := sum(question.status == "closed" for question in published):
            warning = f"The deadline of {closed:,} of them has passed, so nobody can forecast there."
            self.message_user(request, warning, messages.WARNING)

    @admin.display(description="Status")
    def state(self, question: Question) -> str:
        if question.release_at and not question.published:
            status = "missed its release on" if question.has_missed_release() else "scheduled for"
            return f"{status} {labelled(question.release_at, question.tournament.zone)}"
        return question.status

    def outcome(self, question: Question) -> str:
        return outcome_phrase(question.terms, question.outcome)

    @admin.display(description="Type")
    def fixed_type(self, question: Question) -> str:
        return question.kind.description

    @admin.display(description="Edges")
    def fixed_edges(self, question: Question) -> str:
        return EdgesField().prepare_value(edges_as_typed(question.terms))

    @admin.display(description="Actions")
    def act(self, question: Question) -> str:
        # Reversed so that the link for resolving, which the scoring app adds, comes first.
        links = [page.question_link(question) for page in reversed(self.siblings())] if question.published else []
        if not question.tournament.finished_at:
            links.append((f"{reverse('new_question', args=[question.tournament.slug])}?copy={question.pk}", "Copy"))
        return format_html_join(" · ", '<a href="{}">{}</a>', filter(None, links))

    def question_link(self, question: Question) -> tuple[str, str]:
        label = "Clarify or extend" if question.closes_at else "Clarify or set a deadline"
        return reverse("admin:markets_question_amend", args=[question.pk]), label

    @admin.display(description="The options that they make")
    def labels(self, question: Question) -> str:
        return options_phrase(question.terms)

    def automatic_source(self, question: Question) -> str:
        if source := getattr(question, "connected_source", None):
            url = reverse("admin:markets_source_change", args=[source.pk])
            return format_html('<a href="{}">{}</a>. {}', url, source, source.last_report)
        return format_html(
            '<a href="{}?question={}">Connect and test one</a>', reverse("admin:markets_source_add"), question.pk
        )

    def history(self, question: Question) -> str:
        events = [(each.created_at, str(each), each.text) for each in question.amendments.all()]
        events += [(each.created_at, f"Resolution: {each}", each.evidence) for each in question.resolutions.all()]
        if question.frozen_at:
            events.append((question.frozen_at, "Frozen by its first forecast", "Its terms can no longer change."))
        if question.released_at:
            events.append((question.released_at, "Released", "Until then, only organisers could see it."))
        rows = ((labelled(when, question.tournament.zone), what, why) for when, what, why in sorted(events))
        return format_html_join("", "<p>{}: <b>{}.</b> {}</p>", rows) or "None yet"

    def get_urls(self) -> list:
        view = self.admin_site.admin_view(self.amend_view)
        return [path("<int:pk>/amend/", view, name="markets_question_amend"), *super().get_urls()]

    def amend_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        return locked_when_posted(self._lock_if_stored)(self._amend)(request, str(pk))

    def _amend(self, request: HttpRequest, pk: str) -> HttpResponse:
        question = get_object_or_404(self.get_queryset(request), pk=pk)
        enter_tournament(request, question.tournament)
        form = AmendmentForm(question, request.POST or None)
        if form.is_valid():
            try:
                self.message_user(request, f"{amend(question, signed_in(request), **form.cleaned_data)}: published.")
                return redirect("admin:markets_question_change", question.pk)
            except Refused as refusal:
                show_refusal(form, refusal)
        context = {"title": self.question_link(question)[1], "question": question, "form": form}
        return TemplateResponse(request, "admin/markets/amend.html", self.admin_site.each_context(request) | context)
