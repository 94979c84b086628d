"""Starts the parts of an instance as child processes, restarts any that dies, and stops them together.

It loads the program once and forks, so the parts share most of their memory and start at once.
"""

import multiprocessing
import signal
import socket
import sys
import threading
import time
from collections.abc import Sequence
from multiprocessing.process import BaseProcess

import psutil
from django.db import connection

from brierboard.cli.bootstrap import set_up_django
from brierboard.loading import frozen_imports
from brierboard.serving.parts import STOP_SIGNALS, WORKERS, load_site, run_part
from markets.domain.errors import Refused

GRACE_SECONDS = 10
RESTART_SECONDS = 2
POLL_SECONDS = 0.2
LONGEST_STOP_SECONDS = 60


def supervise(parts: Sequence[str], host: str, port: int, banner: str) -> int:
    """Run these parts, and return the exit status: 0 after a signal, else 1 or 2 if the site never came up."""
    try:
        _prepare_to_fork(migrate="web" in parts)
    except Refused as refusal:
        print(refusal.message, file=sys.stderr)
        return 2
    stopping = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stopping.set())

    def launch(name: str) -> BaseProcess:
        child = multiprocessing.Process(target=run_part, args=(name, host, port), name=name)
        child.start()
        return child

    children = {name: launch(name) for part in parts for name in (WORKERS if part == "worker" else [part])}
    announced, stopped_for = "web" not in parts, dict.fromkeys(children.keys() & WORKERS, 0.0)
    try:
        while not stopping.wait(POLL_SECONDS):
            if not announced and not children["web"].is_alive():
                return 1
            if not announced and _is_listening(host, port):
                print(banner, flush=True)
                announced = True
            for name, seconds in stopped_for.items():
                # Counted in waits and not by the clock, since a pause of the whole machine is no fault of the worker.
                stopped_for[name] = seconds + POLL_SECONDS if _is_stopped(children[name]) else 0
                if stopped_for[name] > LONGEST_STOP_SECONDS:
                    print(f"The {name} has frozen, and is being replaced.", file=sys.stderr)
                    children[name].kill()
                    stopped_for[name] = 0
            # A worker's trouble with the broker must not take the site down with it.
            for name in [name for name, child in children.items() if not child.is_alive()]:
                if not stopping.wait(RESTART_SECONDS):
                    print(f"The {name} process ended, and is being restarted.", file=sys.stderr)
                    children[name] = launch(name)
        return 0
    finally:
        _stop(list(children.values()))


def _prepare_to_fork(migrate: bool) -> None:
    """Load the site and migrate, and then close the database, since no two processes may share a connection."""
    set_up_django(migrate=migrate, repair=True)
    with frozen_imports():
        load_site()
    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()  # type: ignore[attr-defined]
    # macOS cannot fork safely, so there each part loads its own copy.
    if multiprocessing.get_start_method() != "spawn":
        multiprocessing.set_start_method("fork", force=True)


def _is_stopped(child: BaseProcess) -> bool:
    """Return whether a signal has suspended the child, which then cannot enforce its own time limits."""
    return child.is_alive() and psutil.Process(child.pid).status() == psutil.STATUS_STOPPED


def _is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


def _stop(children: list[BaseProcess]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        child.join(max(0, deadline - time.monotonic()))
        child.kill()
        child.join()
