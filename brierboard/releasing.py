"""Lets a reader's own request release the questions that are due, so that none waits for a worker that is down."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from brierboard.probes import PROBE_PATHS
from markets.domain.moments import EPOCH
from markets.questions.releases import release_due_questions

logger = logging.getLogger(__name__)

LOOK_EVERY = timedelta(seconds=1)


class ReleaseMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response, self.looked_at, self.looking = get_response, EPOCH, threading.Lock()

    def __call__(self, request: HttpRequest) -> HttpResponse:
        is_reader = request.method == "GET" and request.path_info not in PROBE_PATHS
        is_time = abs(timezone.now() - self.looked_at) >= LOOK_EVERY
        # One thread looks, so that a busy database holds up no other.
        if is_reader and is_time and self.looking.acquire(blocking=False):
            try:
                release_due_questions()
            except OperationalError as error:
                logger.warning("Could not release the questions that are due; the next look will: %s", error)
            finally:
                self.looked_at = timezone.now()
                self.looking.release()
        return self.get_response(request)
