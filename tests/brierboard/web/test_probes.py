import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection, transaction

from tests.harness.factories import ask, forecast

UNWRITABLE = (503, {"status": "the database cannot be written to"})


def readiness(client):
    response = client.get("/readyz")
    return response.status_code, response.json()


@pytest.mark.parametrize("behind_tls", [False, True])
@pytest.mark.parametrize("host", ["10.1.2.3:8000", "[fd00::5]:8000", "web", "brierboard_web_1:8000"])
def test_only_probes_may_use_any_host(db, client, settings, host, behind_tls):
    settings.SECURE_SSL_REDIRECT, settings.SECURE_REDIRECT_EXEMPT = behind_tls, ["^(healthz|readyz|metrics)$"]

    def status(path, **headers):
        return client.get(path, headers={"Host": host, **headers}).status_code

    assert [status(path) for path in ("/healthz", "/readyz", "/metrics")] == [200, 200, 404]
    settings.METRICS_TOKEN = "scrape"
    assert (status("/metrics"), status("/metrics", Authorization="Bearer scrape")) == (401, 200)
    for path in ("/", "/accounts/password/reset/", "/api/v1/tournaments/", "/healthz/", "/metrics/more", "/t/readyz"):
        assert status(path) == 400, path


@contextmanager
def no_room():
    """Limits that anyone can set, on any system. tests/drills fills a real disk."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL temp_file_limit = 0")
            yield
            transaction.set_rollback(True)
        return
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**19, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_not_ready_without_room_to_write(db, client):
    with no_room():
        answer = readiness(client)
    assert answer == UNWRITABLE
    assert readiness(client) == (200, {"status": "ok"})


def test_ready_while_a_long_write_holds_its_locks(committing_db, cup, client):
    def ask_from_another_connection():
        try:
            return readiness(client)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool, transaction.atomic():
        forecast("alice", ask(cup), 0.7)
        # The locks are held until the answer is in, so a probe that waited for them would never give one.
        assert pool.submit(ask_from_another_connection).result(timeout=50) == (200, {"status": "ok"})
