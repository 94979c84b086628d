"""What every page about one board starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode

from markets.domain.errors import Busy, Refused
from markets.web.context import tournament_context
from scoring.models import Board, BoardVersion
from scoring.presenting.claims import without_old_claims
from scoring.presenting.pages import board_context
from scoring.presenting.shapes import NamedTeams, PublishedStandings
from scoring.services.reading import Pruned, find_board, find_version, read_board, read_teams


@dataclass(frozen=True)
class ShownBoard:
    """The board and version that a page shows. `tags` are those of a slice that the reader picked."""

    board: Board
    version: BoardVersion | None
    as_published: PublishedStandings
    tags: Sequence[str] = ()

    @classmethod
    def from_request(cls, request: HttpRequest, slug: str, board_slug: str, sliceable: bool = False) -> "ShownBoard":
        board = find_board(request.user, slug, board_slug)
        version = find_version(board, request.GET.get("version"))
        tags = [tag.strip() for tag in request.GET.getlist("tag") if sliceable and tag.strip()]
        return cls(board, version, read_board(board, version, tags), tags)

    @property
    def standings(self) -> PublishedStandings:
        return without_old_claims(self.as_published)

    @property
    def teams(self) -> NamedTeams:
        return read_teams(self.board, self.version)

    @property
    def past_number(self) -> int | None:
        return self.version.number if self.version and self.version.pk != self.board.published_id else None

    def context(self, request: HttpRequest) -> dict[str, Any]:
        version = {"version": self.past_number} if self.past_number else {}
        shared = tournament_context(request, self.board.tournament, "board") | board_context(self.standings)
        return shared | {
            "board": self.board,
            "version": self.version,
            "base": f"/t/{self.board.tournament.slug}/b/{self.board.slug}/",
            # Links from a past version stay on that version, and those from a slice on that slice.
            "at_version": _query(version),
            "at_slice": _query({**version, "tag": self.tags}),
            "slice_tags": self.tags,
        }


def explain_refusals(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Wrap a board's view so that a pruned version or an invalid query gets a page that says why."""

    @wraps(view)
    def serve(request: HttpRequest, slug: str, **path: Any) -> HttpResponse:
        try:
            return view(request, slug=slug, **path)
        except Pruned as pruned:
            board = pruned.board
            status, context = 410, {"message": pruned.message, "next_kept": pruned.next_kept}
        except Busy:
            raise
        except Refused as refusal:
            board = find_board(request.user, slug, path.get("board", "primary"))
            status, context = 400, {"message": refusal.message}
        context |= tournament_context(request, board.tournament, "board") | {"board": board}
        return render(request, "scoring/refusal.html", context, status=status)

    return serve


def _query(parameters: dict[str, Any]) -> str:
    text = urlencode(parameters, doseq=True)
    return text and f"?{text}"
