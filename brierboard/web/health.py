"""The probes that a load balancer and a monitoring system call, and the checks behind them."""

import logging
import os
import tempfile
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import Min
from django.db.models.functions import Coalesce
from django.http import Http404, HttpRequest, HttpResponse, HttpResponsePermanentRedirect, JsonResponse
from django.middleware.common import CommonMiddleware
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

from markets.models import Delivery, Proposal, Question, Source
from scoring.pipeline.rescoring import boards_behind, seconds_since_sweep

logger = logging.getLogger(__name__)

PROBE_PATHS = ("/healthz", "/readyz", "/metrics")
ROOM_IN_KIB = 1024


class CommonMiddlewareExceptForProbes(CommonMiddleware):
    """Django's common middleware, without the check of the Host header for probes.

    That check stops forged links, and the answers to probes are built from no host. A probe uses an
    IP address or a container's name, which the operator cannot list in advance.
    """

    def process_request(self, request: HttpRequest) -> HttpResponsePermanentRedirect | None:
        if request.path_info in PROBE_PATHS:
            return None
        return super().process_request(request)


def healthz(request: HttpRequest) -> JsonResponse:
    """Report that the process is alive, without asking the database, which a restart would not mend."""
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> JsonResponse:
    """Report whether forecasts can be stored. That needs no broker, so the broker is not checked."""
    try:
        require_storage()
    except NotReady as error:
        logger.error("Not ready, because %s: %s", error, error.__cause__)
        return JsonResponse({"status": str(error)}, status=503)
    return JsonResponse({"status": "ok"})


def metrics(request: HttpRequest) -> HttpResponse:
    """Return the Prometheus metrics. All come from the database, so every web process agrees."""
    if not settings.METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    stale_boards = boards_behind()
    since = stale_boards.aggregate(since=Min(Coalesce("behind_since", "tournament__changed_at")))["since"]
    registry = CollectorRegistry()
    for name, meaning, value in [
        (
            "rescoring_lag_seconds",
            "The longest that any board has been behind",
            (timezone.now() - since).total_seconds() if since else 0,
        ),
        ("boards_behind", "Boards waiting to be rescored", stale_boards.count()),
        ("boards_failing", "Boards whose last rescoring failed", stale_boards.exclude(error="").count()),
        ("sweep_age_seconds", "Since a worker last ran the scheduler's sweep", seconds_since_sweep()),
        (
            "questions_awaiting_resolution",
            "The resolution queue",
            Question.objects.awaiting_resolution().filter(tournament__is_journal=False).count(),
        ),
        (
            "sources_failing",
            "Sources whose last reading failed",
            Source.objects.filter(failures__gt=0).exclude(next_poll_at=None).count(),
        ),
        (
            "source_alerts",
            "Changed answers that nobody has dealt with",
            Proposal.objects.filter(is_pending=True, is_alert=True).count(),
        ),
        ("webhooks_waiting", "Deliveries still to be made", Delivery.objects.exclude(next_attempt_at=None).count()),
    ]:
        Gauge(f"brierboard_{name}", meaning, registry=registry).set(value)
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


class NotReady(Exception):
    """The reason why forecasts cannot be stored.

    Its message is public. The cause, which may name files and hosts, is for the log.
    """


def require_storage() -> None:
    """Raise `NotReady` unless the database could store a forecast now.

    Writing a row would not tell: it would wait for an import's lock, and on a full disk it can still
    fit in a page that has room. So each check takes new space on the database's disk, and gives it back.
    """
    try:
        Question.objects.first()
    except DatabaseError as error:
        raise NotReady("the database is unavailable") from error
    try:
        if settings.USES_SQLITE:
            _try_sqlite_disk()
        else:
            _try_postgresql_disk()
    except (OSError, DatabaseError) as error:
        raise NotReady("the database cannot be written to") from error


def _try_sqlite_disk() -> None:
    database = Path(connection.settings_dict["NAME"]).resolve()
    # Opening the file to find out would drop SQLite's locks on it, in every thread, when it was closed.
    if not os.access(database, os.W_OK):
        raise PermissionError(f"{database} is read-only")
    with tempfile.TemporaryFile(dir=database.parent) as scratch:
        # Random, because a file system that compresses would need no room for zeros.
        scratch.write(os.urandom(ROOM_IN_KIB * 1024))


def _try_postgresql_disk() -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        # A standby is read-only, and so are some hosted databases once they are full.
        cursor.execute("SHOW transaction_read_only")
        if cursor.fetchone() == ("on",):
            raise PermissionError("PostgreSQL is read-only")
        # Rows that outgrow work_mem go to a temporary file, which without temp_tablespaces is beside the tables.
        cursor.execute("SET LOCAL work_mem = '64kB'")
        cursor.execute("SET LOCAL temp_tablespaces = ''")
        cursor.execute("SELECT count(*) FROM unnest(array_fill(repeat('x', 1024), ARRAY[%s]))", [ROOM_IN_KIB])
