"""An import from the admin, as a job. Its row says what is to be done; a message only says when to look."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from django.db import OperationalError, transaction
from django.db.models import F, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from accounts.models import User
from brierboard.importing.running import check_before_locking, compare, import_compared
from brierboard.importing.storing import Progress
from brierboard.importing.upload_progress import reporting_progress
from brierboard.importing.upload_reading import Settings, UploadReading
from markets.domain.errors import Conflict, Forbidden, Refused
from markets.files.decoding.sources import Source
from markets.files.errors import InputError
from markets.models import Upload, UploadedFile
from scoring.core.rules import RuleError
from scoring.pipeline.turns import Turns

logger = logging.getLogger(__name__)

RETENTION = timedelta(hours=6)
# A file that takes more memory than there is would otherwise kill one worker after another, for ever.
MOST_ATTEMPTS = 3
REFUSALS = (InputError, Refused, RuleError)
# Arguments: upload_id.
import_queued = Signal()


@transaction.atomic
def keep_upload(user: User, forecasts: Sequence[Source], questions: Sequence[Source], settings: Settings) -> Upload:
    Upload.objects.filter(created_at__lt=timezone.now() - RETENTION).exclude(state=Upload.State.QUEUED).delete()
    first, *others = [*forecasts, *questions]
    name = f"{first.name[:200]} and {len(others):,} more" if others else first.name
    upload = Upload.objects.create(user=user, name=name, settings=settings)
    for file in (*forecasts, *questions):
        UploadedFile.objects.create(upload=upload, name=file.name, content=file.data, holds_questions=file in questions)
    return upload


def change_settings(upload: Upload, settings: Settings) -> None:
    _in_state(upload.pk, Upload.State.DRAFT).update(settings=settings, report=[])


def queue_import(upload: Upload, settings: Settings, previewed: str) -> None:
    """Queue a draft upload for the worker. A second call changes nothing."""
    fresh = {"attempts": 0, "progress": "", "report": []}
    drafts = _in_state(upload.pk, Upload.State.DRAFT)
    if drafts.update(state=Upload.State.QUEUED, settings=settings, previewed=previewed, **fresh):
        import_queued.send(Upload, upload_id=upload.pk)


def queued_uploads() -> list[int]:
    return list(Upload.objects.filter(state=Upload.State.QUEUED).order_by("pk").values_list("pk", flat=True))


def run_import(upload_id: int) -> None:
    """Run a queued import.

    It is safe to run twice, or to kill: the job is marked as done in the transaction that imports
    it.
    """
    queued = _in_state(upload_id, Upload.State.QUEUED)
    with Turns() as turns:
        if not turns.take(f"import upload {upload_id}") or not (upload := queued.select_related("user").first()):
            return
        queued.update(attempts=F("attempts") + 1)
        try:
            with reporting_progress(upload) as progress:
                _import(upload, progress)
        except OperationalError:
            logger.exception("The import of upload %s will be tried again", upload_id)
        except REFUSALS as refusal:
            queued.update(state=Upload.State.DRAFT, report=refusal_messages(refusal))
        except Exception:
            logger.exception("The import of upload %s failed", upload_id)
            queued.update(state=Upload.State.DRAFT, report=["It failed on the server, whose log says why."])


def refusal_messages(refusal: Exception) -> list[str]:
    return list(refusal.causes) if isinstance(refusal, InputError) else [str(refusal)]


def _import(upload: Upload, progress: Progress) -> None:
    if upload.attempts >= MOST_ATTEMPTS:
        raise Refused(None, f"It was cut short {MOST_ATTEMPTS} times. The server may be short of memory or space.")
    if not upload.user.is_active:
        raise Forbidden(None, "Your account was deactivated.")
    progress("Reading the files")
    reading = UploadReading(upload, upload.settings, lambda done, total: progress(f"Read {done:,} of {total:,} files"))
    plan = replace(reading.plan, previewed=upload.previewed)
    dataset = reading.dataset()
    progress("Comparing them with what is stored")
    comparison = compare(dataset, plan)
    check_before_locking(comparison)
    with transaction.atomic():
        report = import_compared(comparison, plan, progress)
        if not _in_state(upload.pk, Upload.State.QUEUED).update(state=Upload.State.DONE, report=report):
            raise Conflict(None, "Another worker has done this.")
        upload.files.all().delete()


def _in_state(upload_id: int, state: str) -> QuerySet[Upload]:
    return Upload.objects.filter(pk=upload_id, state=state)
