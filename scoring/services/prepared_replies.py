"""Has a Celery worker run a large tournament's expensive views, so that the web process only sends their replies.

The web process checks that the reader may see the tournament. The worker runs the same view as that reader, and
stores its reply. Nothing is prepared until someone asks for it.
"""

import io
import re
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any
from weakref import WeakValueDictionary

from celery import Task, shared_task
from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.urls import resolve
from rest_framework.authentication import SessionAuthentication

from accounts.models import User
from markets.models import Tournament
from markets.web.admission import LARGE_READS, admit
from markets.web.context import IN_A_WORKER, READERS_OWN_PART, visible_tournament
from markets.web.large_downloads import DiskCopy, send_file, wait_to_send
from scoring.models import PreparedResult
from scoring.services.prepared_results import (
    ANONYMOUS,
    PIECE_BYTES,
    await_result,
    find_result,
    is_large,
    read_pieces,
    result_key,
    store_result,
)

View = Callable[..., Any]

# Any of these makes a board a slice or a past version, which no process has in memory.
SLICE_OR_VERSION = ("tag", "version")
REPORT_WAIT_SECONDS, EXPORT_WAIT_SECONDS = 20, 300
OWN_PARTS = re.compile(READERS_OWN_PART.format("([a-z_/.]+)").encode())
# Downloads of one result share a file, for as long as any of them lasts.
_files: WeakValueDictionary[int, DiskCopy] = WeakValueDictionary()


def prepared_by_worker(
    only_with: Collection[str] = (),
    same_for_everyone: bool = False,
    is_export: bool = False,
    depends_on: Callable[[Tournament], object] = lambda tournament: None,
) -> Callable[[View], View]:
    """Decorate a view whose reply is settled by its address, its reader and the state of a tournament's boards.

    `only_with` names the query parameters without which it is cheap. An export is slow enough to need a worker of its
    own. `depends_on` gives anything else that can change the reply.
    """
    task = prepare_export if is_export else prepare_report

    def decorate(view: View) -> View:
        @wraps(view)
        def serve(request: HttpRequest, **path: Any) -> HttpResponseBase:
            is_cheap = only_with and not any(name in request.GET for name in only_with)
            if is_cheap or IN_A_WORKER in request.META:
                return view(request, **path)
            tournament = visible_tournament(request, path["slug"])
            reader = None if same_for_everyone else (request.user.pk, tournament.is_organised_by(request.user))
            address = request.path if is_export else request.build_absolute_uri()
            key = result_key(tournament, address, reader, depends_on(tournament))
            result = find_result(key)
            if result is None and not is_large(tournament):
                return view(request, **path)
            if result is None:
                seconds = EXPORT_WAIT_SECONDS if is_export else REPORT_WAIT_SECONDS
                result = await_result(request, task, key, _task_arguments(request, tournament), seconds)
            return _response(request, tournament, result)

        return serve

    return decorate


def _task_arguments(request: HttpRequest, tournament: Tournament) -> dict[str, Any]:
    """Describe a request without its cookies or token, which must not reach the broker."""
    environ = {
        "PATH_INFO": request.path_info,
        "QUERY_STRING": request.META.get("QUERY_STRING", ""),
        "HTTP_HOST": request.get_host(),
        "wsgi.url_scheme": request.scheme,
    }
    return {"tournament_id": tournament.pk, "user_id": request.user.pk or ANONYMOUS, "environ": environ}


def _response(request: HttpRequest, tournament: Tournament, result: PreparedResult) -> HttpResponseBase:
    status, headers = result.details["status"], result.details["headers"]
    if result.size > PIECE_BYTES:
        admit(request, LARGE_READS)
        if "Content-Disposition" in headers:
            file = _files.get(result.pk) or _files.setdefault(result.pk, DiskCopy(read_pieces(result)))
            return send_file(request, file, headers)
        wait_to_send(result.size)
    content = b"".join(read_pieces(result))
    if headers["Content-Type"].startswith("text/html"):
        context = {"tournament": tournament}
        content = OWN_PARTS.sub(lambda part: render_to_string(part[1].decode(), context, request).encode(), content)
    return HttpResponse(content, status=status, headers=headers)


class _WorkersRequest(WSGIRequest):
    def get_host(self) -> str:
        """Return the host unchecked. The web process has checked it, and may allow hosts that this one does not."""
        return self.META["HTTP_HOST"]


def _prepare_reply(key: str, tournament_id: int, user_id: int, environ: dict[str, str]) -> None:
    if find_result(key):
        return
    tournament = Tournament.objects.get(pk=tournament_id)
    request = _WorkersRequest({**environ, "REQUEST_METHOD": "GET", "wsgi.input": io.BytesIO(), IN_A_WORKER: True})
    request.user = User.objects.filter(pk=user_id).first() or AnonymousUser()
    response: Any = convert_exception_to_response(_run_view)(request)
    details = {"status": response.status_code, "headers": dict(response.headers)}
    failed_for = None if response.status_code == 200 else user_id
    store_result(tournament, key, response.getvalue(), details, failed_for)


def _run_view(request: HttpRequest) -> Any:
    match = resolve(request.path_info)
    view = match.func
    if api_view := getattr(view, "cls", None):
        # The web process has checked the token and counted the request.
        view = api_view.as_view(authentication_classes=[SessionAuthentication], throttle_classes=[])
    response = view(request, **match.kwargs)
    return response.render() if hasattr(response, "render") else response


prepare_report: Task = shared_task(name="report", time_limit=settings.SCORING_SECONDS)(_prepare_reply)
prepare_export: Task = shared_task(name="export", time_limit=3600)(_prepare_reply)
