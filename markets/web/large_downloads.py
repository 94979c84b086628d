"""Sends a large file from disk, so that a reader who is slow to take it holds no memory."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from threading import Lock

from django.http import HttpRequest, StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from markets.domain.errors import Busy
from markets.web.admission import CROWDED, release_connection

BLOCK = 2**19
# Each download holds a thread for as long as its reader takes. A whole class can share an address, but no one
# address or account gets every place.
MOST_DOWNLOADS, MOST_FOR_ONE_READER = 128, 96
# Two processes at this rate nearly fill a gigabit link. Readers on a faster one would take the cores from forecasts.
BYTES_PER_SECOND = 50_000_000

_downloads: Counter[str] = Counter()
_counting, _sending = Lock(), Lock()


def wait_to_send(size: int) -> None:
    """Keep all of this process's large replies together within its rate."""
    with _sending:
        time.sleep(size / BYTES_PER_SECOND)


class DiskCopy:
    """Content in a temporary file, which is deleted once no download refers to this."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
        self._file.writelines(pieces)
        self._file.flush()
        self.size = self._file.tell()

    def blocks(self) -> Iterator[bytes]:
        """Yield the content. Any number of threads may do so at once."""
        for start in range(0, self.size, BLOCK):
            yield os.pread(self._file.fileno(), BLOCK, start)


def send_file(request: HttpRequest | Request, file: DiskCopy, headers: Mapping[str, str]) -> StreamingHttpResponse:
    """Stream a file, or raise `Busy` if too many downloads are under way."""
    release_connection()
    response = StreamingHttpResponse(_Download(file, _identify_reader(request)), headers=headers)
    response["Content-Length"] = file.size
    return response


class _Download:
    """Holds a place while a file is sent. Django closes it when the reply ends or breaks off."""

    def __init__(self, file: DiskCopy, reader: str) -> None:
        self._file, self._held = file, ExitStack()
        self._held.enter_context(_download_place(reader))

    def __iter__(self) -> Iterator[bytes]:
        for block in self._file.blocks():
            wait_to_send(len(block))
            yield block

    def close(self) -> None:
        self._held.close()


@contextmanager
def _download_place(reader: str) -> Iterator[None]:
    with _counting:
        if _downloads.total() >= MOST_DOWNLOADS or _downloads[reader] >= MOST_FOR_ONE_READER:
            raise Busy(None, CROWDED, "unavailable")
        _downloads[reader] += 1
    try:
        yield
    finally:
        with _counting:
            _downloads[reader] -= 1
            if not _downloads[reader]:
                del _downloads[reader]


def _identify_reader(request: HttpRequest | Request) -> str:
    if request.user.is_authenticated:
        return f"account {request.user.pk}"
    return f"address {BaseThrottle().get_ident(request)}"  # type: ignore[arg-type]
