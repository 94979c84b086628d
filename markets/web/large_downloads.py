"""Sends a file without holding it in memory for a reader who is slow to take it."""

from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from threading import BoundedSemaphore

from django.db import connection
from django.http import FileResponse, HttpResponse
from django.http.response import HttpResponseBase

from markets.domain.errors import Busy
from markets.web.lanes import CROWDED, giving_way

LARGEST_SENT_WHOLE = 1_000_000
BLOCK = 2**19
# Each holds one of the server's threads for as long as its reader takes.
_places = BoundedSemaphore(32)


class _Streamed(FileResponse):
    # Each block takes a turn at the interpreter, outside every lane. Django's are 4 kB.
    block_size = BLOCK
    _holds_a_place = True

    def close(self) -> None:
        if self._holds_a_place:
            self._holds_a_place = False
            _places.release()
        super().close()


def download_of(pieces: Iterable[bytes], name: str, content_type: str) -> HttpResponseBase:
    """Raises `Busy` if too many large ones are being sent."""
    file = SpooledTemporaryFile(LARGEST_SENT_WHOLE)  # noqa: SIM115 (a streamed reply closes it)
    for piece in giving_way(pieces):
        # A large piece would be copied in memory first.
        if len(piece) > LARGEST_SENT_WHOLE:
            file.rollover()
        file.write(piece)
    size = file.tell()
    file.seek(0)
    if size > LARGEST_SENT_WHOLE and _places.acquire(blocking=False):
        if not connection.in_atomic_block:
            connection.close()
        return _Streamed(file, as_attachment=True, filename=name, content_type=content_type)
    with file:
        if size > LARGEST_SENT_WHOLE:
            raise Busy(None, CROWDED, "unavailable")
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return HttpResponse(file.read(), content_type=content_type, headers=headers)
