"""Makes every form safe to send twice.

Django masks the CSRF token afresh for each page. So the same token with the same fields is the same form sent again,
by a double tap or a reload, and gets the first one's reply. No view or template has to take part.
"""

import hashlib
import json
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.db import OperationalError, connection
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import rotate_token

from accounts.arrival import arrival_of
from accounts.services.sent_forms import Reply, Sending
from brierboard.forms.carrying_on import is_own_form, offer_to_send_again
from brierboard.outages import unavailable
from markets.domain.errors import Busy
from markets.storage.waiting import commit_in_time

View = Callable[[HttpRequest], HttpResponse]

PATIENCE_SECONDS = 30
LOOK_EVERY_SECONDS = 0.1
ALREADY_SENT = "You have already sent this form, and have changed something since. It was not sent again."
STILL_GOING = "You have already sent this form, and it has had no reply yet. Check whether it was saved."


def once_only(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not is_own_form(request):
            return get_response(request)
        try:
            return _handle_once(request, get_response)
        except (OperationalError, Busy):
            return unavailable(request)

    return middleware


def _handle_once(request: HttpRequest, get_response: View) -> HttpResponse:
    sending, gives_up_at = Sending(_fingerprint(request)), time.monotonic() + PATIENCE_SECONDS
    # Who sent it is settled before any wait, so that signing out cannot call back a forecast.
    claim = partial(sending.claim, request.user.pk)
    while not commit_in_time(claim, arrival_of(request)):
        if reply := sending.remembered():
            is_stale = reply.status == 302 and sending.is_overtaken()
            return offer_to_send_again(request, ALREADY_SENT) if is_stale else _repeated(request, reply)
        if time.monotonic() > gives_up_at:
            return offer_to_send_again(request, STILL_GOING)
        time.sleep(LOOK_EVERY_SECONDS)
    writes = _WriteWatch()
    with connection.execute_wrapper(writes):
        response = get_response(request)
    if writes.has_written and response.status_code < 400 and not response.streaming:
        sending.remember(_reply_of(request, response))
    else:
        sending.forget()
    return response


def _fingerprint(request: HttpRequest) -> bytes:
    cookies = [request.COOKIES.get(name) for name in (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)]
    digest = hashlib.sha256(json.dumps([cookies, request.get_full_path(), sorted(request.POST.lists())]).encode())
    for _, files in request.FILES.lists():
        for file in files:
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
    return digest.digest()


class _WriteWatch:
    """A form that changed nothing, such as a preview, can simply be handled again."""

    has_written = False

    def __call__(self, execute: Callable, sql: str, *arguments: Any) -> Any:
        self.has_written = self.has_written or sql.lstrip().upper().startswith(("INSERT", "UPDATE", "DELETE"))
        return execute(sql, *arguments)


def _reply_of(request: HttpRequest, response: HttpResponse) -> Reply:
    # The copy may be answered, and its redirect followed, before this request's own middleware gets to save.
    if request.session.modified and not request.session.is_empty():
        request.session.save()
    cookies = [morsel.OutputString() for morsel in response.cookies.values()]
    body = response.content.decode("latin-1")
    return Reply(response.status_code, dict(response.items()), cookies, body, request.session.session_key)


def _repeated(request: HttpRequest, reply: Reply) -> HttpResponse:
    response = HttpResponseRedirect(reply.headers["Location"]) if reply.status == 302 else HttpResponse()
    response.status_code, response.content = reply.status, reply.body.encode("latin-1")
    for name, value in reply.headers.items():
        response[name] = value
    for cookie in reply.cookies:
        response.cookies.load(cookie)
    if reply.session_key and reply.session_key != request.COOKIES.get(settings.SESSION_COOKIE_NAME):
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(reply.session_key)
        if SESSION_KEY in request.session:
            rotate_token(request)
        request.session.modified = True
    return response
