from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from markets.domain.revisions import rule_phrase
from markets.domain.terms import SKIPPED_BY_BASELINE
from markets.domain.types import QUANTILE_TYPES
from markets.forecasts.submitting import instance_signer
from markets.models import Amendment, Resolution, Tournament
from scoring.presenting.checks import six_checks
from scoring.services.reading import boards_to_offer, find_board, main_board
from scoring.views.context import ShownBoard, explain_refusals


@explain_refusals
def rules(request: HttpRequest, slug: str) -> HttpResponse:
    asked = request.GET.get("board", "").replace("\0", "")
    shown = ShownBoard.from_request(request, slug, asked or main_board(find_board(request.user, slug)).slug)
    tournament = shown.board.tournament
    checks = six_checks(shown.standings, shown.board.is_against_a_market, _count_caveats(tournament))
    context = {
        "tab": "rules",
        "boards": boards_to_offer(shown.board),
        "checks": checks,
        "revisions": tournament.revisions and rule_phrase(tournament.revisions),
        "public_key": instance_signer().public_key,
    }
    return render(request, "scoring/rules.html", shown.context(request) | context)


def _count_caveats(tournament: Tournament) -> dict[str, int]:
    facts = tournament.questions.filter(published=True).aggregate(
        no_criteria=Count("id", filter=Q(criteria="")),
        no_source=Count("id", filter=Q(source_name="", source_url="")),
        no_deadline=Count("id", filter=Q(closes_at=None)),
        coin_flip=Count(
            "id", filter=Q(baseline=[]) & ~Q(type__in=QUANTILE_TYPES) & ~Q(baseline_source=SKIPPED_BY_BASELINE)
        ),
        weighted=Count("id", filter=~Q(weight__in=[0, 1])),
        practice=Count("id", filter=Q(weight=0)),
    )
    resolved = Resolution.objects.filter(question__tournament=tournament).values("question")
    return facts | {
        "amended": Amendment.objects.filter(question__tournament=tournament).values("question").distinct().count(),
        "corrected": resolved.annotate(times=Count("id")).filter(times__gt=1).count(),
    }
