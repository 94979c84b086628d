"""Sending the site's mail, and telling the visitor when it cannot be sent."""

import logging
import smtplib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.forms import ResetPasswordForm
from allauth.core import ratelimit
from allauth.core.exceptions import ImmediateHttpResponse
from django.conf import settings
from django.contrib import messages
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends import smtp
from django.core.mail.backends.base import BaseEmailBackend
from django.http import HttpRequest
from django.shortcuts import redirect

logger = logging.getLogger(__name__)

# smtplib's errors are all OSErrors. Django raises ValueError for an address that it cannot put in a header.
MAIL_ERRORS = (OSError, ValueError)
# After these, the server certainly does not have the message. After a silence or a dropped line, it may.
REFUSALS = (smtplib.SMTPRecipientsRefused, smtplib.SMTPResponseException, smtplib.SMTPNotSupportedError, ValueError)
AT_SIGN_UP = "account/email/email_confirmation_signup"
NOT_SET_UP = "No email was sent, because this site is not set up to send any."
FAILED = "This site could not send email just now. Try again later, or tell whoever runs it."


class MailAdapter(DefaultAccountAdapter):
    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        if template_prefix == AT_SIGN_UP:
            # The account exists by now, so neither a slow mail server nor a broken one may hold up its owner.
            _send_in_background(self.render_mail(template_prefix, email, context))
            return
        with _reporting_failure(self.request):
            super().send_mail(template_prefix, email, context)

    def send_confirmation_mail(self, request: HttpRequest, emailconfirmation: Any, signup: bool) -> None:
        try:
            super().send_confirmation_mail(request, emailconfirmation, signup)
        except ImmediateHttpResponse:
            # Otherwise allauth would count this one as sent, and silently ignore Re-send for three minutes.
            ratelimit.clear(request, action="confirm_email", key=emailconfirmation.email_address.email.lower())
            raise

    def send_password_reset_mail(self, user: Any, email: str, context: dict[str, Any]) -> None:
        """Send the reset link in the background.

        Only an address with an account gets here, so a wait or a refusal would tell the visitor
        that it has one.
        """
        _send_in_background(self.render_mail("account/email/password_reset_key", email, context))


class ResetForm(ResetPasswordForm):
    def save(self, request: HttpRequest, **options: Any) -> str:
        """Check the mail server first, for every address, so that the answer reveals no account."""
        with _reporting_failure(request), mail_connection():
            pass
        return super().save(request, **options)


@contextmanager
def mail_connection() -> Iterator[BaseEmailBackend]:
    """Open a connection to the mail server, and check that the server answers."""
    with get_connection() as backend:
        if isinstance(backend, smtp.EmailBackend) and backend.connection:
            # Without a password or TLS, connecting alone does not get as far as the greeting.
            backend.connection.ehlo_or_helo_if_needed()
        yield backend


def log_failure(error: Exception) -> None:
    logger.error("Mail could not be sent: %r", error)


@contextmanager
def _reporting_failure(request: HttpRequest) -> Iterator[None]:
    if not settings.SENDS_EMAIL:
        _return_to_form(request, NOT_SET_UP)
    try:
        yield
    except MAIL_ERRORS as error:
        log_failure(error)
        _return_to_form(request, FAILED)


def _return_to_form(request: HttpRequest, reason: str) -> NoReturn:
    messages.error(request, reason)
    raise ImmediateHttpResponse(redirect(request.get_full_path()))


def _send_in_background(message: EmailMessage) -> None:
    """Send a message from a thread. A Celery task would write the link in it to a queue."""
    threading.Thread(target=_send_or_log, args=[message], name="mail", daemon=False).start()


def _send_or_log(message: EmailMessage) -> None:
    try:
        message.send()
    except MAIL_ERRORS as error:
        log_failure(error)
