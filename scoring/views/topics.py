from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from markets.web.context import page_of
from scoring.services.caching import cached_board
from scoring.services.prepared_replies import prepared_by_worker
from scoring.services.reports import topic_prefixes, topic_table
from scoring.views.context import ShownBoard, explain_refusals


@cached_board
@prepared_by_worker()
@explain_refusals
def topics(request: HttpRequest, slug: str, board: str) -> HttpResponse:
    shown = ShownBoard.from_request(request, slug, board)
    page = page_of(request, shown.standings["entries"])
    context = shown.context(request) | {"page": page}
    if shown.version and page and (prefixes := topic_prefixes(shown.version)):
        table = topic_table(shown.version, list(page), request.GET.get("by") or prefixes[0])
        context |= {"prefixes": prefixes, "table": table}
    return render(request, "scoring/topics.html", context)
