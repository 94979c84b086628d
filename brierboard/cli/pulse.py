"""How `serve` tells that its worker has frozen. On SQLite there is no other to take over."""

import os
import signal
import threading
import time
from contextlib import suppress

PULSE_VARIABLE = "BRIERBOARD_PULSE"
BEAT_SECONDS = 1
LONGEST_SILENCE_SECONDS = 60


class Pulse:
    """A pipe. The worker inherits `writer`, and the environment names it."""

    def __init__(self) -> None:
        self._reader, self.writer = os.pipe()
        os.set_blocking(self._reader, False)
        self._silence = 0.0

    def has_stopped(self, seconds_waited: float) -> bool:
        """Counts the caller's waits and not the clock, since a pause of the whole machine is no fault of the worker."""
        self._silence += seconds_waited
        with suppress(BlockingIOError):
            os.read(self._reader, 4096)
            self._silence = 0
        if self._silence < LONGEST_SILENCE_SECONDS:
            return False
        self._silence = 0
        return True


def start_beating() -> None:
    """If this process was given a pipe. Its own children are not."""
    if writer := os.environ.pop(PULSE_VARIABLE, None):
        threading.Thread(target=_beat, args=[int(writer)], name="pulse", daemon=True).start()


def _beat(writer: int) -> None:
    # A signal delivered to this thread would not wake the main one, which handles it.
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    with suppress(BrokenPipeError):
        while True:
            os.write(writer, b".")
            time.sleep(BEAT_SECONDS)
