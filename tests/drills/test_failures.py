"""Each drill breaks something under traffic. `Traffic.check` says what must hold afterwards."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import psycopg
import pytest
import redis

from tests.harness.services import wait_until

WORKER, WEB = "scorer", "brierboard web"


def processes(rig, command):
    """Those of this instance whose command line has these words, each followed by its descendants."""
    children = [child for parent in rig.processes for child in psutil.Process(parent.pid).children()]
    parents = [child for child in children if command in " ".join(child.cmdline())]
    return [each for parent in parents for each in (parent, *parent.children(recursive=True))]


def send(targets, number):
    assert targets
    for each in targets:
        with suppress(psutil.NoSuchProcess):
            each.send_signal(number)


@contextmanager
def frozen(targets):
    send(targets, signal.SIGSTOP)
    try:
        yield
    finally:
        send(targets, signal.SIGCONT)


@contextmanager
def worker_held_mid_rescore(rig):
    """On PostgreSQL, just as it stores a board. SQLite has no lock that would stop only the worker."""
    if not rig.servers:
        yield
        return
    with psycopg.connect(rig.servers["postgresql"].url) as connection:
        connection.execute("LOCK scoring_boardversion IN SHARE MODE")
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'scoring_boardversion'::regclass"
        wait_until(lambda: connection.execute(waiting).fetchone(), "the worker to reach the lock")
        yield


def test_web_workers_are_killed(rig, traffic):
    send(processes(rig, WEB)[1:], signal.SIGKILL)
    traffic.carry_on()
    traffic.check()
    assert traffic.failures


@pytest.mark.parametrize("victims", [slice(-2, None), slice(None)], ids=["the processes that score", "all of it"])
def test_the_celery_worker_is_killed_mid_rescore(rig, traffic, victims):
    with worker_held_mid_rescore(rig):
        traffic.stop()
        traffic.resolve(traffic.settled[0], "no")
        send(processes(rig, WORKER)[victims], signal.SIGKILL)
    traffic.check()
    assert not traffic.failures


def test_redis_is_killed_and_comes_back_empty(servers, traffic):
    servers["redis"].stop()
    try:
        traffic.carry_on()
        traffic.stop()
        assert traffic.seen[-1]["stale"]
    finally:
        servers["redis"].start()
    traffic.check()
    assert not traffic.failures


def test_redis_dies_while_every_scoring_process_is_busy(rig, servers, traffic):
    with frozen(processes(rig, WORKER)[1:]):
        traffic.carry_on()
        servers["redis"].stop()
    try:
        traffic.carry_on()
        traffic.stop()
    finally:
        servers["redis"].start()
    traffic.check()


def test_redis_is_flushed(servers, traffic):
    for _ in range(2):
        redis.Redis.from_url(servers["redis"].url).flushall()
        traffic.carry_on()
    traffic.check()
    assert not traffic.failures


def test_redis_is_frozen(servers, traffic):
    with frozen([psutil.Process(servers["redis"].process.pid)]):
        traffic.carry_on()
        traffic.carry_on()
        traffic.stop()
    traffic.check()
    assert not traffic.failures


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["cleanly", "by a crash"])
def test_postgresql_is_restarted(rig, servers, traffic, how):
    servers["postgresql"].stop(how)
    try:
        assert rig.client().get(f"{rig.url}/healthz").status_code == 200
        paths = [f"{rig.url}/readyz", f"{rig.url}/t/{traffic.slug}/", "tournaments/"]
        with ThreadPoolExecutor() as pool:
            assert list(pool.map(lambda path: rig.client().get(path).status_code, paths)) == [503] * 3
    finally:
        servers["postgresql"].start()
    traffic.carry_on()
    traffic.check()


def test_the_first_request_after_a_restart_gets_past_a_pool_of_dead_connections(rig, servers):
    script = """
from django.db import connection
connection.pool.open()
held = [connection.pool.getconn(timeout=30) for _ in range(connection.pool.max_size)]
for each in held[1:]:
    held[0].execute("SELECT pg_terminate_backend(%s, 5000)", [each.info.backend_pid])
for each in reversed(held):
    connection.pool.putconn(each)
print(User.objects.filter(username="alice").count())
"""
    assert rig.python(script).strip() == "1"


def test_two_workers_get_every_task_twice_and_out_of_order(rig, servers, traffic):
    second = rig.spawn("serve", "--only", "worker")
    wait_until(lambda: len(processes(rig, WORKER)) == 6, "two workers of two children each")
    broker = redis.Redis.from_url(servers["redis"].url)
    for _ in range(2):
        with frozen(processes(rig, WORKER)):
            traffic.carry_on()
            # Just after Redis was away, only the scheduler sends any.
            messages = wait_until(lambda: broker.lrange("celery", 0, -1), "messages to pile up")
            broker.rpush("celery", *messages)
        traffic.carry_on()
    traffic.check()
    assert not traffic.failures
    os.killpg(second.pid, signal.SIGKILL)
    second.wait()
    rig.processes.remove(second)


def test_all_of_serve_is_killed(rig, traffic):
    rig.kill()
    rig.start()
    traffic.carry_on()
    traffic.check()
    assert traffic.failures


def test_a_read_only_postgresql_is_not_ready(rig, servers):
    def switch(setting, status):
        with psycopg.connect(servers["postgresql"].url, autocommit=True) as connection:
            connection.execute(f"ALTER SYSTEM SET default_transaction_read_only = {setting}")
            connection.execute("SELECT pg_reload_conf()")
        wait_until(lambda: rig.client().get(f"{rig.url}/readyz").status_code == status, f"a {status}")

    try:
        switch("on", 503)
    finally:
        switch("off", 200)
