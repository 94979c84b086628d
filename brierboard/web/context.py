from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject
from django.utils.http import urlencode

from brierboard.web.forms.authorship import signed_token


def site(request: HttpRequest) -> dict[str, object]:
    return {
        "signup": settings.SIGNUP,
        "sends_email": settings.SENDS_EMAIL,
        "and_return": _return_query(request),
        "csrf_token": SimpleLazyObject(lambda: signed_token(request)),
    }


def _return_query(request: HttpRequest) -> str:
    """Return the `?next=` query that brings a visitor back to this page after signing in or up.

    On the sign-in pages themselves, it leads on to where they were already going.
    """
    is_signing_in = request.path.startswith("/accounts/")
    destination = request.GET.get("next", "") if is_signing_in else request.path
    return f"?{urlencode({'next': destination})}" if destination not in ("", "/") else ""
