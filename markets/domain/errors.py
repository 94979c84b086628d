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
    """A refusal of a well-formed request that comes too late: the question closed, the rules froze."""


class Forbidden(Refused):
    """A refusal of a well-formed request that this person may not make."""


class Gone(Refused):
    """A refusal to give something that once existed and is no longer stored."""


class Busy(Refused):
    """A refusal of a valid request that could not be stored in time."""


@contextmanager
def batch_item(index: int) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        refusal.item = index
        raise
