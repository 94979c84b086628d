from functools import partial
from typing import Any

from celery import shared_task
from django.db import transaction

from brierboard.importing.uploads import run_import
from markets.storage.jobs import queue_now


@shared_task(name="import")
def import_upload(upload_id: int) -> None:
    run_import(upload_id)


def start_import_on_commit(upload_id: int, **kwargs: Any) -> None:
    transaction.on_commit(partial(queue_now, import_upload, upload_id))
