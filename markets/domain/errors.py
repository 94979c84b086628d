"""The errors with which a rule refuses.

The API, the admin, the pages and the file readers each show them their own way.
"""

from collections.abc import Iterator
from contextlib import contextmanager


class Refused(Exception):
    def __init__(self, field: str | None, message: str, code: str = "invalid") -> None:
        super().__init__(message)
        self.field, self.message, self.code = field, message, code
        self.item: int | None = None


class Conflict(Refused):
    """The request is well formed, but comes too late: the question closed, the rules froze."""


class Forbidden(Refused):
    """The request is well formed, but this person may not make it."""


class Gone(Refused):
    """What was asked for was once there, and is no longer kept."""


class Busy(Refused):
    """Nothing is wrong with the request, but it could not be stored in time."""


@contextmanager
def batch_item(index: int) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        refusal.item = index
        raise
