"""What each process under `serve` runs: the web server, a Celery worker or the scheduler."""

import faulthandler
import os
import resource
import signal
from importlib import import_module
from typing import NamedTuple

from celery import Task, signals
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels
from setproctitle import setproctitle

from brierboard.celery import app

# A request needs a thread to have its arrival timed, even if it then waits. Threads start on demand and end when idle.
# The limits on admission let other requests hold about 400, so the rest are always there for forecasts.
MOST_THREADS = 512
# The server counts idle connections too, and a new one waits while there are this many.
MOST_CONNECTIONS = 8192
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
STANDARD_ERROR = 2


class Worker(NamedTuple):
    """A Celery worker. Without a `pool`, it takes the one in the settings."""

    queue: str
    pool: str = ""
    concurrency: int = 0
    # Where processes share cores, forecasts go first, then boards.
    niceness: int = 5
    # How often it looks in the folder of messages, when there is no Redis.
    poll_seconds: float = 0.2


# Each kind of work has a worker of its own, so that none waits behind another.
WORKERS = {
    "scorer": Worker("celery", poll_seconds=0.01),
    "fetcher": Worker("outbound", "threads", concurrency=8),
    "importer": Worker("imports", "solo"),
    "reporter": Worker("reports", "solo", niceness=10, poll_seconds=0.02),
    "exporter": Worker("exports", "solo", niceness=10),
}


def load_site() -> None:
    """Import all that the parts need, so that processes forked afterwards share it."""
    for module in ("brierboard.wsgi", "celery.apps.beat", "celery.apps.worker", "celery.bin.celery"):
        import_module(module)


def run_part(name: str, host: str, port: int) -> None:
    """Run one part in this process until it is told to stop."""
    setproctitle(f"brierboard {name}")
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    load_site()
    if name == "web":
        _run_web_server(host, port)
    elif name == "scheduler":
        app.start(["--quiet", "beat"])
    else:
        _run_worker(name, WORKERS[name])


def _run_web_server(host: str, port: int) -> None:
    _allow_open_files(MOST_CONNECTIONS + 2 * MOST_THREADS)
    Granian(
        "brierboard.wsgi:application",
        host,
        port,
        interface=Interfaces.WSGI,
        websockets=False,
        workers=int(os.environ.get("WEB_CONCURRENCY", "2")),
        backpressure=MOST_CONNECTIONS,
        blocking_threads=MOST_THREADS,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
        process_name="brierboard web",
    ).serve()


def _allow_open_files(wanted: int) -> None:
    allowed, most_allowed = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= allowed < wanted:
        is_capped = 0 <= most_allowed < wanted
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_allowed if is_capped else wanted, most_allowed))


def _run_worker(name: str, worker: Worker) -> None:
    os.nice(worker.niceness)
    pool = worker.pool or app.conf.worker_pool
    if pool == "solo":
        signals.task_prerun.connect(_start_time_limit)
        signals.task_postrun.connect(_end_time_limit)
    if "folder" in app.conf.broker_transport_options:
        app.conf.broker_transport_options["polling_interval"] = worker.poll_seconds
    options = {
        "hostname": f"{name}@%h",
        "queues": worker.queue,
        "pool": pool,
        "concurrency": worker.concurrency or app.conf.worker_concurrency,
    }
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(["--quiet", "worker", *alone, *(f"--{option}={value}" for option, value in options.items())])


def _start_time_limit(task: Task, **kwargs: object) -> None:
    """Enforce a task's `time_limit`, which the solo pool ignores. The process ends, and `serve` restarts it."""
    if task.time_limit:
        faulthandler.dump_traceback_later(task.time_limit, exit=True, file=STANDARD_ERROR)


def _end_time_limit(**kwargs: object) -> None:
    faulthandler.cancel_dump_traceback_later()
