"""Emailing a roster's invitations. A request marks them, and the worker sends them.

Each is claimed before it is handed to the mail server, and is never tried again unless an organiser asks.
"""

import logging
import time
from smtplib import SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends import smtp
from django.core.mail.backends.base import BaseEmailBackend
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from accounts.mail import MAIL_ERRORS, NOT_SET_UP
from markets.domain.errors import Refused
from markets.models import RosterEntry, Tournament

logger = logging.getLogger(__name__)

Mail = RosterEntry.Mail
# The worker has other jobs, so whatever is left waits for the task's next run.
SECONDS_PER_RUN = 10


def not_yet_mailed(tournament: Tournament) -> QuerySet[RosterEntry]:
    return _mailable(tournament.roster.filter(mail_state__in=[Mail.UNSENT, Mail.FAILED]))


def queue_invitations(entries: QuerySet[RosterEntry], site_url: str) -> int:
    if not settings.SENDS_EMAIL:
        raise Refused(None, NOT_SET_UP)
    return _mailable(entries).update(mail_state=Mail.QUEUED, mail_site=site_url, mail_error="")


def waiting_invitations() -> QuerySet[RosterEntry]:
    return _mailable(RosterEntry.objects.filter(mail_state=Mail.QUEUED))


def send_waiting_invitations() -> None:
    if not waiting_invitations().exists():
        return
    stop_at = time.monotonic() + SECONDS_PER_RUN
    try:
        with get_connection() as connection:
            if isinstance(connection, smtp.EmailBackend) and connection.connection:
                # So that a server that connects but never talks leaves no message in doubt.
                connection.connection.ehlo_or_helo_if_needed()
            while entry := waiting_invitations().select_related("tournament").first():
                _send(entry, connection)
                if time.monotonic() > stop_at:
                    break
    except MAIL_ERRORS as error:
        logger.error("Invitations could not be sent: %s", type(error).__name__)
        waiting_invitations().update(mail_state=Mail.FAILED, mail_error="The mail server could not be reached.")


def _mailable(entries: QuerySet[RosterEntry]) -> QuerySet[RosterEntry]:
    return entries.filter(participant=None).exclude(email="")


def _send(entry: RosterEntry, connection: BaseEmailBackend) -> None:
    """Send one invitation, and record how that went.

    A fault of the connection is raised, and one of this message alone is not.
    """
    row = RosterEntry.objects.filter(pk=entry.pk, code=entry.code)
    if not row.filter(mail_state=Mail.QUEUED).update(mail_state=Mail.SENDING):
        return
    claimed = row.filter(mail_state=Mail.SENDING)
    try:
        connection.send_messages([_message(entry)])
    except (SMTPRecipientsRefused, ValueError):
        claimed.update(mail_state=Mail.FAILED, mail_error="The mail server refused this address.")
    except SMTPResponseException as error:
        claimed.update(mail_state=Mail.FAILED, mail_error=f"The mail server refused it, with code {error.smtp_code}.")
    else:
        claimed.update(mail_state=Mail.SENT, mailed_at=timezone.now())


def _message(entry: RosterEntry) -> EmailMessage:
    title = " ".join(entry.tournament.title.split())
    context = {"name": entry.name, "title": title, "link": entry.mail_site + entry.invitation_path}
    body = render_to_string("markets/people/invitation_mail.txt", context)
    return EmailMessage(f"{settings.ACCOUNT_EMAIL_SUBJECT_PREFIX}You are invited to {title}", body, to=[entry.email])
