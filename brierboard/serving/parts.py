"""What Celery's workers and its scheduler load."""

import faulthandler
import os

import django
from celery import Task, signals

from brierboard.celery import app
from brierboard.loading import loading_for_good

__all__ = ["app"]

STANDARD_ERROR = 2

with loading_for_good():
    django.setup()
# Where they share cores with the web server, forecasts go first.
os.nice(5)


@signals.task_prerun.connect
def start_time_limit(task: Task, **kwargs: object) -> None:
    """Enforces a task's `time_limit` in the solo pool, which ignores it. The process ends, and `serve` restarts it."""
    if task.time_limit and app.conf.worker_pool == "solo":
        faulthandler.dump_traceback_later(task.time_limit, exit=True, file=STANDARD_ERROR)


@signals.task_postrun.connect
def end_time_limit(**kwargs: object) -> None:
    faulthandler.cancel_dump_traceback_later()
