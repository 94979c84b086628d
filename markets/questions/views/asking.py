from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from markets.domain.errors import Refused
from markets.domain.phrases import options_phrase
from markets.domain.times import labelled
from markets.models import Question, Tournament
from markets.questions.asking import create_questions
from markets.questions.forms.questions import NewQuestionForm
from markets.web.context import organised_tournament, tournament_context
from markets.web.fields import show_refusal


def new_question(request: HttpRequest, slug: str) -> HttpResponse:
    tournament = organised_tournament(request, slug)
    original = _question_to_copy(tournament, request.GET["copy"]) if "copy" in request.GET else None
    form = NewQuestionForm(tournament, request.POST or None, original)
    if "show_options" in request.POST:
        form.keep_only_range_errors()
    elif form.is_valid():
        try:
            [question] = create_questions(tournament, [form.draft()])
            options = f" Its options are: {options_phrase(question.terms)}." if question.edges else ""
            level = messages.WARNING if question.status == "closed" else messages.SUCCESS
            messages.add_message(request, level, f"“{question}” {_status_sentence(question)}{options}")
            return redirect("new_question" if "another" in request.POST else "manage", slug)
        except Refused as refusal:
            show_refusal(form, refusal)
    context = tournament_context(request, tournament, "manage") | {"form": form, "original": original}
    return render(request, "markets/questions/new_question.html", context)


def _question_to_copy(tournament: Tournament, number: str) -> Question:
    if not number.isdecimal():
        raise Http404
    return get_object_or_404(tournament.questions, pk=int(number[:18]))


def _status_sentence(question: Question) -> str:
    zone = question.tournament.zone
    deadline = question.closes_at and labelled(question.closes_at, zone)
    if question.release_at and not question.published:
        return f"is hidden until {labelled(question.release_at, zone)}, and then takes forecasts until {deadline}."
    if question.status == "closed":
        return f"is saved, but takes no forecasts: its deadline, {deadline}, has passed. You can edit it from Manage."
    return f"is open until {deadline}."
