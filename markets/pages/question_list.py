from django.db.models import F, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.models import signed_in
from markets.forecasts.own_forecasts import latest_forecasts
from markets.journal.entries import journal_entries
from markets.models import Forecast, Question, Tournament
from markets.models.questions import HIDDEN_STATUSES, STATUSES
from markets.web.context import page_of, search_text, tournament_context, visible_tournament


def question_list(request: HttpRequest, slug: str) -> HttpResponse:
    tournament = visible_tournament(request, slug)
    context = tournament_context(request, tournament, "questions")
    questions = Question.objects.visible_to(request.user).filter(tournament=tournament)
    status, search = request.GET.get("status"), search_text(request)
    if status in STATUSES:
        questions = questions.with_status(status)
    if round_id := request.GET.get("round", ""):
        questions = questions.filter(round=int(round_id[:18])) if round_id.isdecimal() else questions.none()
    if search:
        questions = questions.filter(Q(title__icontains=search) | Q(key=search))
    questions = questions.select_related("tournament", "resolution").order_by(
        F("closes_at").desc(nulls_last=True), "-id"
    )
    statuses = [name for name in STATUSES if name not in HIDDEN_STATUSES or context["organises"]]
    context |= {"page": page_of(request, questions), "statuses": statuses, "status": status, "search": search}
    context["round"] = round_id
    answers = _own_answers(request, tournament, list(context["page"]))
    context["rows"] = [(question, answers.get(question.pk)) for question in context["page"]]
    return render(request, "markets/pages/questions.html", context)


def _own_answers(request: HttpRequest, tournament: Tournament, questions: list[Question]) -> dict[int, Forecast]:
    if not request.user.is_authenticated:
        return {}
    if tournament.is_journal:
        return {
            entry.question_id: entry for entry in journal_entries(signed_in(request)).filter(question__in=questions)
        }
    return latest_forecasts(signed_in(request), questions)
