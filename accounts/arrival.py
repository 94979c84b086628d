"""The time at which a request had arrived in full.

That is the time of its forecasts, however long it then waits.
"""

from collections.abc import Callable, Iterable
from datetime import datetime
from tempfile import SpooledTemporaryFile
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from rest_framework.request import Request

ARRIVED_AT = "brierboard.arrived_at"
# Above any body that can hold forecasts. Only uploaded files are larger, and those are left to stream.
LARGEST_TIMED_BODY = 4 * 2**20
CHUNK_BYTES = 2**16

Application = Callable[[dict[str, Any], Any], Iterable[bytes]]


def record_arrival_times(application: Application) -> Application:
    """Wrap a WSGI application so that each request with a body records when it arrived.

    The clock is read after the last byte, so that a body held back until the outcome is known comes
    too late.
    """

    def timed(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        length = int(environ.get("CONTENT_LENGTH") or 0)
        if not 0 < length <= LARGEST_TIMED_BODY:
            return application(environ, start_response)
        with SpooledTemporaryFile(CHUNK_BYTES) as body:
            while body.tell() < length and (
                piece := environ["wsgi.input"].read(min(CHUNK_BYTES, length - body.tell()))
            ):
                body.write(piece)
            body.seek(0)
            return application(environ | {"wsgi.input": body, ARRIVED_AT: timezone.now()}, start_response)

    return timed


def arrival_time(request: HttpRequest | Request) -> datetime:
    """Return the request's recorded arrival time or, if it has none, the present.

    So for a request that was not timed, call this only once its body has been read.
    """
    return request.META.get(ARRIVED_AT) or timezone.now()
