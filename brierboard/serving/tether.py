"""Runs the supervisor so that no process under it outlives its parent: python -m THIS_MODULE HOST PORT PART ...

A parent that is killed cannot stop its children, and only Linux can signal them for it. So each process watches for
itself. It ends at once, which frees the port for the next server; what was acknowledged is already committed.
"""

import os
import signal
import sys
import threading
import time

# The parent says who it is, because it may be dead before its child can ask.
PARENT_VARIABLE = "BRIERBOARD_PARENT_ID"
# Not an argument, since the demo's holds a password and anyone can list a process's arguments.
BANNER_VARIABLE = "BRIERBOARD_BANNER"
WATCH_SECONDS = 0.05


def tether_to_parent() -> None:
    parent_id = int(os.environ[PARENT_VARIABLE])
    os.environ[PARENT_VARIABLE] = str(os.getpid())
    threading.Thread(target=_exit_when_orphaned, args=[parent_id], name="tether", daemon=True).start()


def _exit_when_orphaned(parent_id: int) -> None:
    # A signal delivered to this thread would not wake the main one, which handles it.
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    while os.getppid() == parent_id:
        time.sleep(WATCH_SECONDS)
    os._exit(1)


# A process that is spawned, as on macOS, imports this module again under this name. A forked one runs the hook.
if __name__ == "__mp_main__":
    tether_to_parent()
    os.register_at_fork(after_in_child=tether_to_parent)

if __name__ == "__main__":
    from brierboard.loading import frozen_imports

    with frozen_imports():
        from brierboard.serving.supervisor import supervise

    os.environ[PARENT_VARIABLE] = str(os.getpid())
    os.register_at_fork(after_in_child=tether_to_parent)
    host, port, *parts = sys.argv[1:]
    sys.exit(supervise(parts, host, int(port), os.environ.pop(BANNER_VARIABLE, "")))
