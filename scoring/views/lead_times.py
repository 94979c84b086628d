from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from markets.domain.terms import LEAD
from markets.web.context import page_of
from scoring.presenting.lead_times import points_by_entrant
from scoring.presenting.pages import lead_times_context
from scoring.services.caching import cached_board
from scoring.services.explorations import lead_time_curve
from scoring.services.prepared_replies import prepared_by_worker
from scoring.services.reports import topic_prefixes
from scoring.views.context import ShownBoard, explain_refusals
from scoring.views.figures import figures_query


@cached_board
@prepared_by_worker()
@explain_refusals
def lead_times(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board)
    standings, context = shown.standings, shown.context(request)
    if shown.version and standings["entries"]:
        curve = lead_time_curve(shown.version, standings, request.GET.get("lead_times", "").strip())
        page = page_of(request, points_by_entrant(curve))
        context |= lead_times_context(curve, standings) | figures_query(request, shown)
        context |= {
            "chosen": ",".join(point["before"] for point in curve["points"]),
            "page": page,
            "has_bands": LEAD in topic_prefixes(shown.version),
        }
    return render(request, "scoring/lead_times.html", context)
