"""Published boards, as readers get them."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from django.db.models import F, Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from accounts.models import Viewer
from markets.domain.errors import Gone
from markets.domain.times import iso
from markets.domain.types import QUANTILE_TYPES
from markets.files.dataset import Forecaster
from markets.models import Participant, Tournament
from markets.tournaments.running import awaited_prices
from scoring.core.metrics import NUMERIC_METRICS
from scoring.core.outputs import Entry, Standings
from scoring.core.rules import is_decided_by_ranges
from scoring.models import Board, BoardVersion
from scoring.pipeline.publishing import DAILY_VERSIONS, RECENT_VERSIONS
from scoring.presenting.blends import adds
from scoring.presenting.claims import headline
from scoring.presenting.naming import name_entries, name_team_members
from scoring.presenting.results import winner_sentence
from scoring.presenting.shapes import NamedStandings, NamedTeams, Publication, PublishedStandings
from scoring.services.slices import slice_standings


class Pruned(Gone):
    def __init__(self, board: Board, number: int, next_kept: int) -> None:
        super().__init__(
            None,
            f"Version {number} is no longer kept. A board keeps its latest {RECENT_VERSIONS} versions, and the last "
            f"of each day for {DAILY_VERSIONS} days on which it changed. The next one kept is version {next_kept}.",
            "not_found",
        )
        self.board, self.next_kept = board, next_kept


class Summary(NamedTuple):
    headline: str
    entrants: int
    ranked: int
    questions: int


def main_board(primary: Board) -> Board:
    """Return the board that decides: the numeric one, if a primary board for probabilities has nothing to score."""
    tournament = primary.tournament
    numeric = tournament.boards.filter(metric__in=NUMERIC_METRICS, after_the_fact=False).first()
    if primary.rules.numeric or numeric is None:
        return primary
    published = tournament.questions.filter(published=True).order_by()
    kinds = published.values_list("type", "weight", "resolution__outcome").distinct()
    return numeric if is_decided_by_ranges(kinds) else primary


def boards_to_offer(shown: Board) -> list[Board]:
    """Return the boards for a page's menu. Where every question is numeric, those for probabilities stay empty."""
    tournament = shown.tournament
    boards = list(tournament.boards.all())
    if not any(board.rules.numeric for board in boards):
        return boards
    has_probabilities = tournament.questions.filter(published=True).exclude(type__in=QUANTILE_TYPES).exists()
    return [board for board in boards if has_probabilities or board.rules.numeric or board == shown]


def find_board(viewer: Viewer, slug: str, board_slug: str = "primary") -> Board:
    boards = Board.objects.filter(tournament__in=Tournament.objects.visible_to(viewer), tournament__slug=slug)
    boards = boards.filter(is_primary=True) if board_slug == "primary" else boards.filter(slug=board_slug)
    return get_object_or_404(boards.select_related("tournament"))


def find_version(board: Board, number: int | str | None = None) -> BoardVersion | None:
    """Return the numbered version, or else the published one, which is None until the worker has run."""
    # The bulk of a version is fetched only if it is not already in memory.
    versions = board.versions.defer("standings", "scored_questions", "teams")
    if not number:
        return versions.filter(pk=board.published_id or 0).first()
    if not re.fullmatch("[0-9]{1,10}", str(number)):
        raise Http404
    if version := versions.filter(number=number).first():
        return version
    if int(number) and (later := versions.filter(number__gt=number).last()):
        raise Pruned(board, int(number), later.number)
    raise Http404


def people_in(tournament_id: int) -> dict[int, Forecaster]:
    return _people(Participant.objects.filter(tournament=tournament_id))


def _people(people: QuerySet[Participant]) -> dict[int, Forecaster]:
    rows = people.values_list(
        "id", "name", "kind", "disqualification", "attributes", "has_organised", "tournament__is_journal"
    )
    return {
        pk: Forecaster(name, kind, reason, attributes=own, is_organiser=has_organised and not is_journal)
        for pk, name, kind, reason, own, has_organised, is_journal in rows
    }


def read_board(board: Board, version: BoardVersion | None, tags: Sequence[str] = ()) -> PublishedStandings:
    """Return a version's standings with names, or its slice for these tags.

    The parts below the top level are shared between readers, and must not be changed.
    """
    if version:
        standings = _named_standings(version, version.published_at, board.tournament.revision, _distinct(tags))
    else:
        standings = name_entries(_unscored(board), people_in(board.tournament_id))
    published: PublishedStandings = {**describe_publication(board, version), **standings}
    published["provisional"] |= published["awaited_prices"] > 0
    return published


def read_teams(board: Board, version: BoardVersion | None) -> NamedTeams:
    """Return a version's team standings, with names.

    The parts below the top level are shared between readers, and must not be changed.
    """
    named = version and _named_teams(version, version.published_at, board.tournament.revision)
    return named or {"baseline": {"score": None}, "teams": []}


def describe_publication(board: Board, version: BoardVersion | None) -> Publication:
    return {
        "tournament": board.tournament.slug,
        "slug": board.slug,
        "title": board.title,
        "is_primary": board.is_primary,
        "after_the_fact": board.after_the_fact,
        "organisers_compete": board.tournament.organisers_compete,
        "models_compete": board.tournament.models_compete,
        "version": version.number if version else None,
        "published_at": iso(version.published_at) if version else None,
        "awaited_prices": awaited_prices(board.tournament) if board.is_against_a_market else 0,
        "stale": board.is_stale,
        "why_stale": board.why_stale,
    }


@lru_cache(maxsize=24)
def _named_standings(
    version: BoardVersion, published_at: datetime, tournament_revision: int, tags: tuple[str, ...]
) -> NamedStandings:
    """Return a version's standings with names. The unused arguments complete the cache key.

    A version never changes, and names and tags only with the revision. The time tells a version
    from another with a reused id.
    """
    standings = slice_standings(version, tags) if tags else version.read_standings()
    return name_entries(standings, people_in(version.board.tournament_id))


@lru_cache(maxsize=24)
def _named_teams(version: BoardVersion, published_at: datetime, tournament_revision: int) -> NamedTeams | None:
    teams = version.read_teams()
    return name_team_members(teams, people_in(version.board.tournament_id)) if teams else None


def _distinct(tags: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted({tag.casefold(): tag for tag in tags}.values()))


def summarise_tournaments(tournaments: Sequence[Tournament]) -> dict[int, Summary]:
    """Sum up each tournament's deciding board, if it ranks anyone."""
    boards = Board.objects.filter(Q(is_primary=True) | Q(metric__in=NUMERIC_METRICS), tournament__in=tournaments)
    listed = list(boards.select_related("tournament", "reference").annotate(scored_at=F("published__published_at")))
    with_ranges = {board.tournament_id for board in listed if not board.is_primary}
    deciding = {
        (main_board(board) if board.tournament_id in with_ranges else board).pk for board in listed if board.is_primary
    }
    tops = [
        (board, cut)
        for board in listed
        if board.pk in deciding and board.published_id and (cut := _summary(board.published_id, board.scored_at))
    ]
    ids = [entry["entrant"] for _, (top, *_) in tops for entry in top["entries"]]
    ids += [top["rules"]["reference"] for _, (top, *_) in tops]
    people = _people(Participant.objects.filter(pk__in=ids))
    found = {}
    for board, (top, entrants, ranked) in tops:
        named: PublishedStandings = {**describe_publication(board, None), **name_entries(top, people)}
        winner = winner_sentence(named) if board.tournament.finished_at else ""
        title = headline(named, winner).title
        found[board.tournament_id] = Summary(title, entrants, ranked, top["questions"]["scored"])
    return found


@lru_cache(maxsize=1000)
def _summary(version_id: int, published_at: datetime) -> tuple[Standings, int, int] | None:
    """Cut a version down to what its headline's title needs, and count its entrants and the ranked among them."""
    version = BoardVersion.objects.filter(pk=version_id).only("standings").first()
    if version is None:
        return None
    standings = version.read_standings()
    ranked = [entry for entry in standings["entries"] if entry["rank"]]
    # The runner-up tells a leader from the only ranked entrant, and one verdict shows that there are enough questions.
    judged = [each for each in ranked if each["verdict"] != "too_few"]
    kept = {each["entrant"] for each in (*ranked[:2], *judged[:1])}
    top: Standings = {
        **standings,
        "rules": {"reference": standings["rules"]["reference"]},
        "crowd": {"score": None, "verdict": standings["crowd"].get("verdict")},
        "questions": {"scored": standings["questions"]["scored"], "excluded": []},
        "entries": [each for each in standings["entries"] if each["entrant"] in kept or _is_in_title(each, standings)],
    }
    return (top, len(standings["entries"]), len(ranked)) if ranked else None


def _is_in_title(entry: Entry, standings: Standings) -> bool:
    is_good = entry["verdict"] == "better" or adds(entry)
    return entry["rank"] == 1 or "ahead_of_leader" in entry or (is_good and standings["rules"]["reference"] is not None)


def _unscored(board: Board) -> Standings:
    return {
        "rules": board.rules.to_json() | {"reference": board.reference_id},
        "provisional": True,
        "finished": board.tournament.finished_at is not None,
        "lead": None if board.after_the_fact else "too_few",
        "repeatable": None,
        "claims": None,
        "imported": False,
        "questions": {"scored": 0, "excluded": []},
        "baseline": {"score": None},
        "crowd": {"score": None},
        "entries": [],
    }
