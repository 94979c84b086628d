"""Keeps what was typed when a sign-in or a page has expired, so that its author can sign in and carry on."""

import json
import secrets
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET

from accounts.editing import SEEN
from brierboard.web.forms.authorship import is_author
from brierboard.web.middleware import View

TOKEN_FIELD = "csrfmiddlewaretoken"
SESSION_SLOT = "unsent_forms"
MOST_STORED, LARGEST_STORED = 5, 256 * 2**10
SIGN_IN_FIRST = "Your sign-in had expired, so that was not saved. Sign in, and you can send it again as it was."
NOT_SAVED = "That has not been saved yet, because your sign-in or the page had expired."
TOO_LONG = "Your sign-in had expired, so this was not saved. Sign in in another tab, and then send it again."
NOT_YOURS = "That page was opened under another account, so nothing from it was saved."
START_AGAIN = "That page had expired, so nothing was saved. Please try again."


def is_own_form(request: HttpRequest) -> bool:
    """Return whether a browser seems to have posted one of this site's forms.

    Only the CSRF check can vouch for that.
    """
    if request.method != "POST" or request.path.startswith("/api/"):
        return False
    return request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin" and TOKEN_FIELD in request.POST


def keep_typed_text(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not is_own_form(request) or _is_about_signing_in(request):
            return get_response(request)
        was_signed_in = request.user.is_authenticated
        response = get_response(request)
        if was_signed_in:
            return _hand_back(request, response) if response.status_code == 404 else response
        # What is private looks missing to someone who is signed out.
        is_sent_to_sign_in = urlsplit(response.get("Location", "")).path in _sign_in_paths()
        is_turned_away = response.status_code in (403, 404) or is_sent_to_sign_in
        was_dealt_with = getattr(request, "has_failed_csrf", False)
        return _set_aside(request) if is_turned_away and not was_dealt_with else response

    return middleware


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Handle a failed CSRF check, by setting the form aside for its author to send again.

    A form from another site is never offered for sending, since its visitor did not write it.
    """
    request.has_failed_csrf = True  # type: ignore[attr-defined]
    own_origin = f"{request.scheme}://{request.get_host()}"
    if not is_own_form(request) or request.headers.get("Origin", own_origin) != own_origin or not _has_cookies(request):
        return render(request, "403_csrf.html", status=403)
    return _set_aside(request)


@require_GET
def carry_on(request: HttpRequest, key: str) -> HttpResponse:
    if not request.user.is_authenticated:
        return redirect_to_login(request.path)
    stored = request.session.get(SESSION_SLOT, {}).get(key)
    if stored is None:
        return redirect("home")
    return _offer_to_author(request, stored)


def offer_to_send_again(request: HttpRequest, reason: str) -> HttpResponse:
    if _has_files_or_passwords(request):
        return _page(request, {"back": _page_before(request), "fields": []}, reason, status=409)
    return _page(request, _as_sent(request), reason, status=409)


def _offer_to_author(request: HttpRequest, sent: dict[str, Any], status: int = 200) -> HttpResponse:
    if is_author(request, sent.get("token", "")):
        return _page(request, sent, NOT_SAVED, status)
    messages.warning(request, NOT_YOURS)
    return redirect("home")


def _hand_back(request: HttpRequest, not_found: HttpResponse) -> HttpResponse:
    """Show what was typed on a page that now answers 404, so that its author can copy it.

    What they wrote on was deleted or hidden meanwhile, or they were removed from its tournament.
    """
    typed = [value for _, value in _typed_among(_as_sent(request)["fields"])]
    if not typed or _has_files_or_passwords(request):
        return not_found
    return render(request, "gone.html", {"typed": typed}, status=404)


def _set_aside(request: HttpRequest) -> HttpResponse:
    if _has_files_or_passwords(request) or _is_about_signing_in(request):
        messages.warning(request, START_AGAIN)
        needs_sign_in = not request.user.is_authenticated and not _is_about_signing_in(request)
        return redirect_to_login(_page_before(request)) if needs_sign_in else redirect(_page_before(request))
    sent = _as_sent(request)
    if len(json.dumps(sent)) > LARGEST_STORED:
        if request.user.is_authenticated:
            return _offer_to_author(request, sent, status=403)
        # A new token would not say whose the text is.
        return _page(request, sent | {"csrf_token": sent["token"]}, TOO_LONG, status=403)
    key = secrets.token_hex(8)
    stored = [*request.session.get(SESSION_SLOT, {}).items(), (key, sent)]
    request.session[SESSION_SLOT] = dict(stored[-MOST_STORED:])
    if request.user.is_authenticated:
        return redirect("carry_on", key)
    messages.warning(request, SIGN_IN_FIRST)
    return redirect_to_login(reverse("carry_on", args=[key]))


def _as_sent(request: HttpRequest) -> dict[str, Any]:
    fields = [[name, value] for name, values in request.POST.lists() for value in values if name != TOKEN_FIELD]
    action, token = _local(request.get_full_path()), request.POST[TOKEN_FIELD]
    return {"action": action, "back": _page_before(request), "fields": fields, "token": token}


def _page(request: HttpRequest, sent: dict[str, Any], reason: str, status: int = 200) -> HttpResponse:
    typed = [(name.replace("_", " "), value) for name, value in _typed_among(sent["fields"])]
    return render(request, "carry_on.html", sent | {"reason": reason, "typed": typed}, status=status)


def _has_files_or_passwords(request: HttpRequest) -> bool:
    return bool(request.FILES) or any("password" in name for name in request.POST)


def _has_cookies(request: HttpRequest) -> bool:
    """Return false if a sign-in came without cookies, since it would only fail again."""
    return bool(request.COOKIES) or not _is_about_signing_in(request)


def _is_about_signing_in(request: HttpRequest) -> bool:
    return request.path.startswith("/accounts/") and not request.path.startswith(reverse("account"))


def _sign_in_paths() -> tuple[str, ...]:
    return reverse("account_login"), reverse("admin:login")


def _page_before(request: HttpRequest) -> str:
    referer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referer, {request.get_host()}):
        return _local(request.get_full_path())
    return _local(urlsplit(referer)._replace(scheme="", netloc="").geturl())


def _local(path: str) -> str:
    """Return the path, or `/` if a browser would take it for another site, as it does `//host`."""
    return path if url_has_allowed_host_and_scheme(path, None) else "/"


def _typed_among(fields: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the fields that hold typed text, less the digests that check for edit conflicts."""
    return [(name, value) for name, value in fields if value.strip() and name.rpartition("-")[2] != SEEN]
