from datetime import timedelta

from celery import shared_task
from django.contrib.sessions.models import Session
from django.utils import timezone

from accounts.models import SentForm


@shared_task(name="tidy")
def tidy() -> None:
    """Delete old forms' keys, and expired sessions, which can hold the text of an unsent form."""
    old_keys = SentForm.objects.filter(sent_at__lt=timezone.now() - timedelta(days=1))
    for expired in (old_keys, Session.objects.filter(expire_date__lt=timezone.now())):
        if expired.exists():
            expired.delete()
