"""The lock under which an organiser's edit forms are checked and saved."""

from django.http import HttpRequest

from accounts.editing import locked_when_posted
from markets.storage.changes import lock_tournament
from markets.web.context import organised_tournament


def _lock(request: HttpRequest, slug: str, **path: int) -> None:
    lock_tournament(organised_tournament(request, slug).pk)


locks_tournament = locked_when_posted(_lock)
