"""The names in an audit bundle, and how a faulty one is reported. docs/audit.md describes the format."""

from collections.abc import Iterator
from contextlib import contextmanager

from markets.files.errors import InputError

FORMAT, VERSION = "brierboard-audit", 3
MANIFEST, SIGNATURE, TOURNAMENT = "manifest.json", "manifest.sig", "tournament.json"
ROUNDS, CHANGES = "rounds.json", "changes.json"
SETTINGS = ("title", "description", "timezone", "organisers_compete", "open_crowd", "is_simulated")


class Mismatch(InputError):
    """The bundle is not what it claims to be."""


@contextmanager
def well_formed(what: str) -> Iterator[None]:
    """Report any error that malformed JSON causes inside the block as a Mismatch."""
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, IndexError, RecursionError) as error:
        raise Mismatch(f"{what} is malformed: {type(error).__name__}: {error}") from None
