"""A limit on a whole request. A socket's timeout starts again with every byte, so a slow drip never meets it."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import requests
from requests.adapters import HTTPAdapter


@contextmanager
def hanging_up_at(deadline: float, adapter: HTTPAdapter) -> Iterator[None]:
    """Cuts the adapter's connections at this monotonic time, and then raises Timeout."""
    has_hung_up = threading.Event()

    def hang_up(connected: socket.socket) -> None:
        has_hung_up.set()
        with suppress(OSError):
            # Not a TLS socket's own method, which drops state that the reading thread is using.
            socket.socket.shutdown(connected, socket.SHUT_RDWR)

    def watched(pool: Any) -> type:
        class Connection(pool.ConnectionCls):
            def connect(self) -> None:
                super().connect()
                timer = threading.Timer(deadline - time.monotonic(), hang_up, [self.sock])
                timers.callback(timer.cancel)
                timer.start()

        return type(pool.__name__, (pool,), {"ConnectionCls": Connection})

    pools = adapter.poolmanager.pool_classes_by_scheme
    adapter.poolmanager.pool_classes_by_scheme = {scheme: watched(pool) for scheme, pool in pools.items()}
    try:
        with ExitStack() as timers:
            yield
    finally:
        # A reply that was cut short can look whole, or broken in any way.
        if has_hung_up.is_set():
            raise requests.Timeout
