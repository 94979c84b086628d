"""The names in an audit bundle, and how a faulty one is reported. docs/audit.md describes the format."""

from collections.abc import Iterator
from contextlib import contextmanager

from markets.files.problems import InputError

FORMAT, VERSION = "brierboard-audit", 1
MANIFEST, SIGNATURE, TOURNAMENT = "manifest.json", "manifest.sig", "tournament.json"
AMENDMENT_FIELDS = ("text", "earlier_closes_at", "closes_at", "created_at")
RESOLUTION_FIELDS = ("outcome", "known_at", "evidence", "created_at")


class Mismatch(InputError):
    """The bundle is not what it claims to be."""


@contextmanager
def well_formed(what: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, IndexError, RecursionError) as error:
        raise Mismatch(f"{what} is malformed: {type(error).__name__}: {error}") from None
