from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from markets.domain.public_record import group_for_reading
from markets.record.entries import describe_changes, public_changes
from markets.web.admission import admit_by_rows
from markets.web.context import page_of, tournament_context, visible_tournament


def changes(request: HttpRequest, slug: str) -> HttpResponse:
    tournament = visible_tournament(request, slug)
    admit_by_rows(request, tournament.questions.count())
    everything = group_for_reading(public_changes(tournament))
    about = request.GET.get("about", "")
    subjects = sorted({change.subject for change in everything})
    chosen = [change for change in everything if about not in subjects or change.subject == about]
    page = page_of(request, chosen)
    context = {"page": page, "changes": describe_changes(tournament, list(page)), "subjects": subjects, "about": about}
    return render(request, "markets/record/changes.html", tournament_context(request, tournament, "changes") | context)
