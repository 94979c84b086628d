"""The queue of questions awaiting resolution, and the Resolve page."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.db.models import Prefetch, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from accounts.models import signed_in
from markets.domain.errors import Refused
from markets.domain.phrases import outcome_as_typed
from markets.domain.times import as_typed
from markets.models import Proposal, Question
from markets.questions.forms.resolutions import ResolutionForm
from markets.questions.resolutions import draft_resolution, resolve
from markets.venues.proposals import confirm, dismiss, proposal_evidence
from markets.web.admin import OrganiserAdmin, TournamentFilter
from scoring.models import QueuedQuestion
from scoring.services.preview import preview_proposal, preview_resolution


class Queue(ChangeList):
    """The list of questions awaiting resolution.

    Only the list is narrowed: an open question can be resolved early, and a resolved one corrected.
    """

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet:
        questions = super().get_queryset(request, exclude_parameters)
        pending = Prefetch("proposals", Proposal.objects.filter(is_pending=True).defer("raw_reply"), to_attr="pending")
        return questions.filter(pk__in=Question.objects.awaiting_resolution()).prefetch_related(pending)


@admin.register(QueuedQuestion)
class QueueAdmin(OrganiserAdmin):
    tournament_link = "To resolve"
    list_display = ["title", "tournament", "closes_at", "status", "proposal", "act"]
    list_filter = [TournamentFilter]
    list_select_related = ["tournament", "resolution"]
    search_fields = ["title", "key"]
    ordering = ["closes_at"]
    show_full_result_count = False
    actions = ["review"]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return Queue

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """Show the queue, counting its rows as "questions", since the page's name cannot follow a number."""
        words = {"title": "Questions awaiting resolution", "module_name": "questions"}
        return super().changelist_view(request, words | (extra_context or {}))

    def question_link(self, question: Question) -> tuple[str, str]:
        address = reverse("admin:scoring_queuedquestion_change", args=[question.pk])
        return address, "Correct" if question.outcome else "Resolve"

    @admin.display(description="Action")
    def act(self, question: Question) -> str:
        address, _ = self.question_link(question)
        return format_html('<a class="button" href="{}">Resolve</a>', address)

    def proposal(self, question: Any) -> str:
        contexts = ({"proposal": each, "zone": question.tournament.zone} for each in question.pending)
        parts = [render_to_string("admin/scoring/proposal.html", context) for context in contexts]
        return format_html_join("", "<p>{}</p>", ((part,) for part in parts))

    @admin.action(description="Confirm or dismiss the selected proposals", permissions=["view"])
    def review(self, request: HttpRequest, queryset: QuerySet) -> HttpResponse | None:
        """Show the selected questions' proposals, and then confirm or dismiss them.

        The second page names the proposals that were shown, so a newer one is never confirmed
        unseen.
        """
        questions = list(queryset.values_list("pk", flat=True))
        proposals = Proposal.objects.filter(question__in=questions).select_related("question__tournament")
        if "proposal" not in request.POST:
            return self._review_page(request, questions, proposals.filter(is_pending=True))
        shown = [each for each in proposals if str(each.pk) in request.POST.getlist("proposal")]
        if "dismiss" in request.POST:
            dismiss(shown)
            return None
        for proposal in shown:
            try:
                resolution = confirm(proposal, signed_in(request), str(proposal.pk) in request.POST.getlist("pinned"))
                self.message_user(request, f"“{proposal.question}”: {resolution}.")
            except Refused as refusal:
                self.message_user(request, f"“{proposal.question}”: {refusal}", messages.WARNING)
        return None

    def _review_page(self, request: HttpRequest, questions: list[int], proposals: QuerySet[Proposal]) -> HttpResponse:
        viewer = signed_in(request)
        reviewed = [
            (each, preview_proposal(each, each.known_at, viewer), preview_proposal(each, each.pinned_at, viewer))
            for each in proposals.defer("raw_reply")
        ]
        dropped = sum(1 for _, preview, _ in reviewed if preview and preview.is_off_primary_board)
        context = {"title": "Proposals", "questions": questions, "proposals": reviewed, "dropped": dropped}
        return TemplateResponse(
            request, "admin/scoring/confirm_proposals.html", self.admin_site.each_context(request) | context
        )

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        question = self.get_object(request, object_id)
        if question is None:
            raise Http404
        form = ResolutionForm(question, request.POST or None)
        proposals = list(question.proposals.all())
        if earlier := question.resolutions.exclude(known_at=None).last():
            standing = earlier.outcome if earlier == question.resolution else ""
            form.propose(outcome_as_typed(question.terms, standing), earlier.known_at)
        for proposal in [each for each in proposals if each.is_pending][:1]:
            form.propose(
                outcome_as_typed(question.terms, proposal.outcome), proposal.known_at, proposal_evidence(proposal)
            )
        title = "Correct the resolution" if question.outcome else "Resolve"
        context: dict[str, Any] = {"title": title, "question": question, "form": form, "proposals": proposals}
        if form.is_valid() and "edit" not in request.POST:
            answers = form.answers()
            try:
                if "confirm" in request.POST:
                    resolution = resolve(question, signed_in(request), *answers, form.cleaned_data["replaces"])
                    self.message_user(request, f"“{question}”: {resolution}. Its boards are being rescored.")
                    return redirect(self.list_url(question.tournament))
                context |= self._preview(request, question, form)
            except Refused as refusal:
                form.show(refusal)
                if refusal.code == "changed":
                    form.accept_latest_resolution()
        return TemplateResponse(request, "admin/scoring/resolve.html", self.admin_site.each_context(request) | context)

    def _preview(self, request: HttpRequest, question: Question, form: ResolutionForm) -> dict[str, Any]:
        draft = draft_resolution(question, *form.answers())
        # What is confirmed is the instant that was previewed, even if it was typed as "now".
        exact = {"known_at": as_typed(draft.known_at, "known_at", question.tournament.zone, question.closes_at)}
        confirmed = ResolutionForm(question, {**form.data, **exact})
        for field in confirmed.fields.values():
            field.widget = forms.HiddenInput()
        return {"draft": draft, "preview": preview_resolution(draft, signed_in(request)), "form": confirmed}
