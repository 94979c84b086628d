"""The faults. Each is aimed at processes that this run started, which it finds as their descendants."""

import signal
import threading
import time
from contextlib import suppress

import psutil

from tests.harness.services import wait_until

PARTS = {"web": "brierboard web", "worker": "scorer", "scheduler": " beat"}
# A kill costs seconds of start-up, and a freeze next to nothing.
WEIGHTS = {
    ("freeze", "a web process"): 4,
    ("kill", "a web process"): 3,
    ("kill", "web"): 1,
    ("restart", "web"): 0.5,
    ("freeze", "a worker process"): 4,
    ("kill", "a worker process"): 4,
    ("freeze", "worker"): 1,
    ("kill", "worker"): 1,
    ("restart", "worker"): 0.5,
    ("freeze", "scheduler"): 1,
    ("kill", "scheduler"): 0.7,
    ("restart", "scheduler"): 0.3,
    ("kill", "serve"): 0.2,
    ("freeze", "Redis"): 2,
    ("kill", "Redis"): 2,
    ("freeze", "PostgreSQL"): 2,
    ("kill", "PostgreSQL"): 0.7,
    ("restart", "PostgreSQL"): 0.7,
}
# One process in ten stays frozen long enough to lose its advisory locks and its row locks.
SHORT_FREEZE_SECONDS, LONG_FREEZE_SECONDS = 1.5, 35


class Breaker:
    def __init__(self, instance, postgresql, redis, random):
        self.instance, self.random = instance, random
        self.servers = {"PostgreSQL": postgresql, "Redis": redis}
        self._thaws = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for timer, targets in self._thaws:
            timer.cancel()
            _send(targets, signal.SIGCONT)

    def strike(self):
        """Inject one fault, once its target is running, so that every counted fault hit something."""
        [(action, name)] = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
        pause, pick, length = (self.random.random() for _ in range(3))
        time.sleep(0.3 * pause)
        targets = wait_until(lambda: self._processes(name, pick), name, ignoring=psutil.Error)
        if action == "freeze":
            is_long = name == "a worker process" and length < 0.1
            self._freeze(targets, LONG_FREEZE_SECONDS if is_long else SHORT_FREEZE_SECONDS * length)
        elif name == "serve":
            self.instance.kill()
            self.instance.start()
        elif name in self.servers:
            self._stop_and_start(name, targets, action)
        elif action == "restart":
            _send(targets[:1], signal.SIGTERM)
        else:
            _send(targets, signal.SIGKILL)
        return f"{action} {name}"

    def _processes(self, name, pick):
        if name in self.servers:
            return _family(psutil.Process(self.servers[name].process.pid))
        serve = psutil.Process(self.instance.processes[-1].pid)
        if name == "serve":
            return [serve]
        part = name.removeprefix("a ").removesuffix(" process")
        found = [each for child in serve.children() if PARTS[part] in _command(child) for each in _family(child)]
        if name == part:
            return found
        children = [each for each in found[1:] if _command(each)]
        return children and [children[int(pick * len(children))]]

    def _freeze(self, targets, seconds):
        _send(targets, signal.SIGSTOP)
        timer = threading.Timer(seconds, _send, [targets, signal.SIGCONT])
        timer.start()
        self._thaws.append((timer, targets))

    def _stop_and_start(self, name, targets, action):
        """Stop a service and start it again. Redis comes back empty; PostgreSQL recovers from its log."""
        _send(targets if action == "kill" else targets[:1], signal.SIGKILL if action == "kill" else signal.SIGINT)
        server = self.servers[name]
        server.process.wait()
        # PostgreSQL will not start while any process of the old one lives.
        wait_until(lambda: not any(map(_command, targets)), f"{name} to end")
        server.start()


def _family(process):
    return [process, *process.children(recursive=True)]


def _command(process):
    """Return a process's command line, which is empty if it has ended."""
    try:
        return " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return ""


def _send(targets, number):
    for each in targets:
        with suppress(psutil.NoSuchProcess):
            each.send_signal(number)
