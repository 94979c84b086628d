from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from markets.domain.public_record import ACTS_ON_PEOPLE, Act, group_revisions
from markets.record.entries import describe_changes, public_changes
from markets.web.admission import admit_by_rows
from markets.web.context import page_of, tournament_context, visible_tournament

# The page's filters. An act that none of them lists is about questions.
SUBJECTS = {
    "people": tuple(act for act in ACTS_ON_PEOPLE if act != Act.IMPORTED),
    "outcomes": (
        *(Act.RESOLVED_EARLY, Act.CORRECTED, Act.REVISED, Act.REVISIONS_STATED),
        *(Act.ANNULLED, Act.DISPUTED, Act.TAKEN_BACK, Act.FINISHED),
    ),
    "imports": (Act.IMPORTED,),
}


def changes(request: HttpRequest, slug: str) -> HttpResponse:
    tournament = visible_tournament(request, slug)
    admit_by_rows(request, tournament.questions.count())
    everything = group_revisions(public_changes(tournament))[::-1]
    about = request.GET.get("about", "")
    subject_of = {act: subject for subject, acts in SUBJECTS.items() for act in acts}
    subjects = sorted({subject_of.get(change.act, "questions") for change in everything})
    chosen = [
        change for change in everything if about not in subjects or subject_of.get(change.act, "questions") == about
    ]
    page = page_of(request, chosen)
    context = {"page": page, "changes": describe_changes(tournament, list(page)), "subjects": subjects, "about": about}
    return render(request, "markets/record/changes.html", tournament_context(request, tournament, "changes") | context)
