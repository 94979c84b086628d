"""Lets days pass for a real instance, so that a test neither waits for a deadline nor races one."""

import os
import time
from contextlib import contextmanager

import time_machine

# Python runs a module of this name as each process starts. The travelling clock starts to tick when it is first read.
SITECUSTOMIZE = """
import time
import time_machine

time_machine.travel(time.time() + {seconds}).start()
time.time()
"""


@contextmanager
def later(site, gap):
    """Stop the site, and put the clock `gap` further ahead, both here and for whatever the site runs next."""
    site.kill()
    with time_machine.travel(time.time() + gap.total_seconds()):
        seconds = time.time() - time_machine.escape_hatch.time.time()
        folder = site.folder / f"ahead-{seconds:.0f}"
        folder.mkdir()
        (folder / "sitecustomize.py").write_text(SITECUSTOMIZE.format(seconds=seconds))
        paths = filter(None, [str(folder), site.environment.get("PYTHONPATH")])
        site.environment = site.environment | {"PYTHONPATH": os.pathsep.join(paths)}
        yield
