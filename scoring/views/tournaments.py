from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from markets.models import Question, Tournament
from markets.web.context import page_of
from scoring.services.reading import summarise_tournaments


def tournament_list(request: HttpRequest) -> HttpResponse:
    page = page_of(request, Tournament.objects.visible_to(request.user).filter(is_journal=False), 20)
    shown = list(page)
    open_questions = Question.objects.filter(tournament__in=shown).with_status("open").order_by()
    open_counts = dict(open_questions.values_list("tournament").annotate(Count("id")))
    leads = summarise_tournaments(shown)
    cards = [(tournament, open_counts.get(tournament.pk, 0), leads.get(tournament.pk)) for tournament in shown]
    return render(request, "scoring/home.html", {"page": page, "cards": cards})
