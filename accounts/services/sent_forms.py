"""One-time keys for filled-in forms, so that a second copy of a form changes nothing more.

Django masks the CSRF token afresh for each page, so the same token with the same fields is the same form sent again.
"""

import base64
import hashlib
import json

from cryptography.fernet import Fernet
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from accounts.models import SentForm


class Overtaken(Exception):
    """Raised for a copy of a form whose sender has changed something since."""


def fingerprint(request: HttpRequest) -> str:
    """Return a secret that only this browser's copies of this form share. It is never stored."""
    cookies = [request.COOKIES.get(name) for name in (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)]
    files = [_content_digest(file) for _, uploads in request.FILES.lists() for file in uploads]
    return json.dumps([cookies, request.get_full_path(), sorted(request.POST.lists()), files])


def _content_digest(file: UploadedFile) -> str:
    """Hash an uploaded file's content.

    Its name and size would not do: a sheet with one figure corrected keeps both.
    """
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()


def use_key(request: HttpRequest, part: int = 0) -> tuple[SentForm, bool]:
    """Store the key of a form, or of one part of it, and say whether this is its first use."""
    digest = salted_hmac(f"form's key {part}", fingerprint(request), algorithm="sha256").hexdigest()
    return SentForm.objects.get_or_create(digest=digest, defaults={"user_id": request.user.pk})


def cipher_for(secret: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("cipher", secret, algorithm="sha256").digest()))
