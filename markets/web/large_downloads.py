"""Sends a large file from disk, so that a reader who is slow to take it holds no memory."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from threading import Lock
from typing import IO

from django.http import HttpRequest, StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from markets.domain.errors import Busy
from markets.web.admission import CROWDED, release_connection

BLOCK = 2**19
# Each download holds a thread for as long as its reader takes. A whole class can share an address, but no one
# address or account gets every place.
MOST_DOWNLOADS, MOST_FOR_ONE_READER = 128, 96

_downloads: Counter[str] = Counter()
_counting = Lock()


def write_to_disk(pieces: Iterable[bytes]) -> IO[bytes]:
    """Return a temporary file of these pieces, which is deleted once nothing refers to it."""
    file = TemporaryFile()  # noqa: SIM115 (the downloads that share it keep it open)
    file.writelines(pieces)
    file.flush()
    return file


def send_file(request: HttpRequest | Request, file: IO[bytes], headers: Mapping[str, str]) -> StreamingHttpResponse:
    """Stream a file that other downloads may be reading too, or raise `Busy` if too many are under way."""
    release_connection()
    size = os.fstat(file.fileno()).st_size
    response = StreamingHttpResponse(_Blocks(file, size, _reader_of(request)), headers=headers)
    response["Content-Length"] = size
    return response


class _Blocks:
    """A file's contents, and the place of their download. Django closes it when the reply ends or breaks off."""

    def __init__(self, file: IO[bytes], size: int, reader: str) -> None:
        self._file, self._size = file, size
        held = ExitStack()
        held.enter_context(_download_place(reader))
        self.close = held.close

    def __iter__(self) -> Iterator[bytes]:
        return (os.pread(self._file.fileno(), BLOCK, start) for start in range(0, self._size, BLOCK))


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


def _reader_of(request: HttpRequest | Request) -> str:
    if request.user.is_authenticated:
        return f"account {request.user.pk}"
    return f"address {BaseThrottle().get_ident(request)}"  # type: ignore[arg-type]
