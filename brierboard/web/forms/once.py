"""Makes every form safe to send twice, by giving a second copy the first one's redirect.

A forecast stores its key in its own transaction instead. Other views may hash a password, send mail or fetch a
market, so their key is stored before they run, and no lock is held meanwhile.
"""

import json
import time
from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import rotate_token
from django.utils import timezone

from accounts.models import SentForm
from accounts.services.sent_forms import Overtaken, cipher_for, fingerprint, use_key
from brierboard.web.forms.unsent import is_own_form, offer_to_send_again
from brierboard.web.middleware import TAKES_FORECASTS, View, outage_response

PATIENCE = timedelta(seconds=30)
OVERTAKEN = "You have already sent this form, and have changed something since. It was not sent again."
ALREADY_SENT = "You have already sent this form, so it was not sent again. Check what was saved."


class OnceMiddleware:
    def __init__(self, get_response: View) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not is_own_form(request) or TAKES_FORECASTS.fullmatch(request.path_info):
            return self.get_response(request)
        try:
            return self._handle_once(request)
        except OperationalError:
            return outage_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return offer_to_send_again(request, OVERTAKEN) if isinstance(error, Overtaken) else None

    def _handle_once(self, request: HttpRequest) -> HttpResponse:
        cipher = cipher_for(fingerprint(request))
        sent, is_first = use_key(request)
        while not is_first:
            if sent.reply == b"" or (sent.reply is None and timezone.now() > sent.sent_at + PATIENCE):
                return offer_to_send_again(request, ALREADY_SENT)
            if sent.reply:
                if sent.user_id and SentForm.objects.filter(user_id=sent.user_id, sent_at__gt=sent.sent_at).exists():
                    return offer_to_send_again(request, OVERTAKEN)
                return _redirect_again(request, *json.loads(cipher.decrypt(bytes(sent.reply))))
            time.sleep(0.1)
            sent, is_first = use_key(request)
        response, row = self.get_response(request), SentForm.objects.filter(pk=sent.pk)
        if response.status_code == 302:
            # The copy's redirect may be followed before this request's own middleware saves the session.
            if request.session.modified and not request.session.is_empty():
                request.session.save()
            cookies = [morsel.OutputString() for morsel in response.cookies.values()]
            outcome = [response["Location"], cookies, request.session.session_key]
            row.update(reply=cipher.encrypt(json.dumps(outcome).encode()))
        elif _saved_without_redirecting(request, response):
            row.update(reply=b"")
        else:
            row.delete()
        return response


def _saved_without_redirecting(request: HttpRequest, response: HttpResponse) -> bool:
    """Return whether this is an admin pop-up closing, or a page that saved part of what was typed."""
    is_closing = "admin/popup_response.html" in (getattr(response, "template_name", None) or ())
    return is_closing or any(message.level == messages.SUCCESS for message in messages.get_messages(request))


def _redirect_again(request: HttpRequest, location: str, cookies: list[str], session_key: str | None) -> HttpResponse:
    response = HttpResponseRedirect(location)
    for cookie in cookies:
        response.cookies.load(cookie)
    # Signing in changes the session, and the copy must end up in the new one.
    if session_key and session_key != request.COOKIES.get(settings.SESSION_COOKIE_NAME):
        request.session = SessionStore(session_key)
        request.session.modified = True
        if SESSION_KEY in request.session:
            rotate_token(request)
    return response
