"""Tells who a form was shown to, even once their session and cookies have gone.

Every form carries the CSRF secret. Half of that stays random, and the other half becomes a signature of the account.
"""

from django.http import HttpRequest
from django.middleware import csrf
from django.utils.crypto import constant_time_compare, salted_hmac

HALF = csrf.CSRF_SECRET_LENGTH // 2


def signed_token(request: HttpRequest) -> str:
    """Return a CSRF token that names the account that is signed in, if one is."""
    secret = _secret_in(csrf.get_token(request))
    if request.user.is_authenticated:
        request.META["CSRF_COOKIE"] = _signed_for(request, secret)
    return csrf.get_token(request)


def is_author(request: HttpRequest, token: str) -> bool:
    """Say whether the form with this token was shown to the account that is signed in now."""
    secret = _secret_in(token)
    # Signing in renews the random half, so a form from before it was signed is known by that alone.
    known = (secret, request.META.get("CSRF_COOKIE", ""))
    return any(constant_time_compare(_signed_for(request, secret), each) for each in known)


def _signed_for(request: HttpRequest, secret: str) -> str:
    signature = salted_hmac("form's author", f"{secret[:HALF]}:{request.user.pk}", algorithm="sha256")
    return secret[:HALF] + signature.hexdigest()[:HALF]


def _secret_in(token: str) -> str:
    is_masked = len(token) == csrf.CSRF_TOKEN_LENGTH and not csrf.invalid_token_chars_re.search(token)
    return csrf._unmask_cipher_token(token) if is_masked else token  # type: ignore[attr-defined]
