"""Keeps Python's collector of cycles away from the program's own modules."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_for_good() -> Iterator[None]:
    """For imports. What they make lives as long as the process, so the collector need never search it.

    Searching it took a third of a command's time, and stopped every thread of a server for a tenth of a second.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
