"""Runs the web server, the workers and the scheduler as child processes that stop together.

The fetcher is a second Celery worker, whose threads wait on sources and webhooks. The importer is a third,
so that reading a large upload holds up neither of the others.
"""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from brierboard import capacity
from brierboard.folders import data_folder
from markets.domain.errors import Refused

GRACE_SECONDS = 10
RESTART_SECONDS = 2
LOOK_SECONDS = 0.2
LONGEST_STOP_SECONDS = 60


def require_free_port(host: str, port: int) -> None:
    """Granian would share a port with another instance of itself, and each would get half the requests."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise Refused(None, f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from None


def supervise(parts: Sequence[str], host: str, port: int, banner: str) -> int:
    """Returns the exit status: 0 after a signal, 1 if the site never came up. The banner shows once it has."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    # Both servers import from their working folder, where a stray `markets` or `scoring` could shadow ours.
    environment = os.environ | {
        "BRIERBOARD_DATA_DIR": str(data_folder()),
        "DJANGO_SETTINGS_MODULE": "brierboard.settings",
        "CELERY_SKIP_CHECKS": "1",
        # The processes already fill the cores, and BLAS threads that spin would only take time from them.
        "OPENBLAS_NUM_THREADS": "1",
    }

    def launch(part: str) -> subprocess.Popen:
        return subprocess.Popen(command_for(part, host, port), cwd=Path(__file__).parents[2], env=environment)

    children = {part: launch(part) for part in [*parts, *(["fetcher", "importer"] if "worker" in parts else [])]}
    announced, worker_is_stopped, stopped_for = "web" not in parts, False, 0.0
    try:
        while not stopping.wait(LOOK_SECONDS):
            if not announced and children["web"].poll() is not None:
                return 1
            if not announced and _answers(host, port):
                print(banner, flush=True)
                announced = True
            worker_is_stopped = "worker" in children and _is_stopped(children["worker"], worker_is_stopped)
            # Counted in waits and not by the clock, since a pause of the whole machine is no fault of the worker.
            stopped_for = stopped_for + LOOK_SECONDS if worker_is_stopped else 0
            if stopped_for > LONGEST_STOP_SECONDS:
                print("The worker has frozen, and is being replaced.", file=sys.stderr)
                children["worker"].kill()
                worker_is_stopped = False
            # A worker's trouble with the broker must not take the site down with it.
            for part in [part for part, child in children.items() if child.poll() is not None]:
                if not stopping.wait(RESTART_SECONDS):
                    print(f"The {part} process ended, and is being restarted.", file=sys.stderr)
                    children[part] = launch(part)
        return 0
    finally:
        _stop(list(children.values()))


def command_for(part: str, host: str, port: int) -> list[str]:
    python = [sys.executable, "-m", "brierboard.serving.tether", str(os.getpid())]
    celery = [*python, "celery", "--quiet", "--app", "brierboard.serving.parts"]
    worker = [*celery, "worker", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    if part == "worker":
        return [*worker, "--queues", "celery"]
    if part == "fetcher":
        return [
            *worker,
            "--queues",
            "outbound",
            "--pool",
            "threads",
            "--concurrency",
            "8",
            "--hostname",
            "fetcher@%h",
        ]
    if part == "importer":
        return [*worker, "--queues", "imports", "--pool", "solo", "--hostname", "importer@%h"]
    if part == "scheduler":
        return [*celery, "beat"]
    return [
        *python,
        *("granian", "--interface", "wsgi", "--no-ws", "--host", host, "--port", str(port)),
        *("--workers", os.environ.get("WEB_CONCURRENCY", "2")),
        *("--backpressure", str(capacity.CONNECTIONS), "--blocking-threads", str(capacity.THREADS)),
        *("--respawn-failed-workers", "--workers-kill-timeout", "5", "--log-level", "error"),
        "brierboard.wsgi:application",
    ]


def _is_stopped(child: subprocess.Popen, was_stopped: bool) -> bool:
    """Returns whether a signal has suspended the child, which then cannot enforce its own time limits."""
    if child.poll() is not None:
        return False
    # The system reports each change once. If the change is the child's end, `poll` still notices.
    changed, status = os.waitpid(child.pid, os.WNOHANG | os.WUNTRACED | os.WCONTINUED)
    return os.WIFSTOPPED(status) if changed else was_stopped


def _answers(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


def _stop(children: list[subprocess.Popen]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        try:
            child.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
