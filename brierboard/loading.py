"""Keeps Python's garbage collector away from the program's own modules."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def frozen_imports() -> Iterator[None]:
    """Hide what is imported inside from the collector, since it lives as long as the process.

    Searching it took a third of a command's time, and stopped every thread of a server for a tenth of a second.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
