"""Builds a board from its stored results, and swaps it in whole unless a newer one is there."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache

from markets.models import Participant
from markets.storage.changes import brief_transaction
from markets.storage.signals import board_published
from scoring.core.outputs import Entry, Standings
from scoring.core.per_question.results import Results
from scoring.core.rules import CHOICES
from scoring.core.standings.board import build_standings
from scoring.core.standings.cutoffs import knowledge_cutoffs
from scoring.core.standings.progress import season_progress
from scoring.core.standings.teams import team_standings
from scoring.models import Board, BoardVersion, ScoredQuestion
from scoring.pipeline.locks import AdvisoryLocks
from scoring.pipeline.overlap import overlapped
from scoring.pipeline.scored_parts import drop_dead_parts, stored_results
from scoring.pipeline.snapshot import Snapshot

RECENT_VERSIONS, DAILY_VERSIONS = 50, 100


def publish(snapshot: Snapshot, call_for_help: Callable[[], None] = lambda: None) -> bool:
    """Publish each board that no other worker is publishing, and return whether there was any."""
    # These can be newer than the snapshot. Changing one raises the revision, so another version then follows.
    cutoffs = cutoffs_in(snapshot.tournament_id)
    has_published = False
    with AdvisoryLocks() as locks:
        own = _lock_stale_boards(snapshot, locks, call_for_help)
        inputs = ((snapshot, board, stored_results(snapshot, board), previous, cutoffs) for board, previous in own)
        for version, next_due_at in overlapped(_next_version, inputs):
            _swap_in(version, snapshot.revision, next_due_at)
            drop_dead_parts(snapshot, version.board)
            has_published = True
    return has_published


def _lock_stale_boards(
    snapshot: Snapshot, locks: AdvisoryLocks, call_for_help: Callable[[], None]
) -> Iterator[tuple[Board, BoardVersion | None]]:
    """Lock and yield each board that is still out of date, with its latest version.

    Another worker may have published that version since the snapshot.
    """
    call_once = cache(call_for_help)
    for board in snapshot.boards:
        stale_boards = Board.objects.filter(pk=board.pk, scored_revision__lt=snapshot.revision).select_related(
            "published"
        )
        if locks.try_lock_briefly(f"publish board {board.pk}") and (current := stale_boards.first()):
            if snapshot.share_count > 1 and board != snapshot.boards[-1]:
                call_once()
            yield board, current.published


def cutoffs_in(tournament_id: int) -> dict[int, int]:
    people = Participant.objects.filter(tournament=tournament_id, attributes__has_key="knowledge_cutoff")
    return knowledge_cutoffs(dict(people.values_list("id", "attributes")))


def _next_version(
    snapshot: Snapshot, board: Board, results: Results, previous: BoardVersion | None, cutoffs: dict[int, int]
) -> tuple[BoardVersion, datetime | None]:
    """Return a board's next version, and when its claims go out of date if nothing else changes."""
    questions = snapshot.questions
    season = replace(snapshot.season, is_exploration=board.after_the_fact)
    roles = replace(snapshot.roles(board), cutoffs=cutoffs)
    standings = build_standings(questions, results, board.rules, roles, season, CHOICES["bins"])
    left_out = {item["question"] for item in standings["questions"]["excluded"]}
    scored, listed = [], []
    for question, stamp, opens_at in zip(
        questions, snapshot.stamps, results.summaries["opens_at"].tolist(), strict=True
    ):
        if stamp.resolution_id is not None and question.key not in left_out:
            scored.append(stamp)
            listed.append(ScoredQuestion(stamp.id, stamp.resolution_id, opens_at))
    standings["imported"] = any(stamp.has_imported_forecasts for stamp in scored)
    teams = team_standings(questions, results, board.rules, roles, snapshot.memberships)
    version = BoardVersion(
        board=board,
        standings=json.dumps(standings, allow_nan=False, separators=(",", ":")),
        scored_questions=json.dumps(listed),
        last_forecast_id=snapshot.last_forecast_id,
        progress=json.dumps(season_progress(standings, questions, results), allow_nan=False),
        teams=json.dumps(teams, allow_nan=False, separators=(",", ":")),
        earlier_ranks=_earlier_ranks(previous, standings),
    )
    revisions = ",".join(str(stamp.revision) for stamp in scored)
    contents = f"{version.standings}{version.scored_questions}{revisions}{version.teams if teams else ''}"
    version.digest = hashlib.sha256(contents.encode()).hexdigest()
    claims = standings["claims"]
    return version, datetime.fromisoformat(claims["next_due"]) if claims and claims["next_due"] else None


def _earlier_ranks(previous: BoardVersion | None, standings: Standings) -> str:
    """Return the ranks that movement is measured from, as JSON.

    A version that only lists a new question, or makes a new claim, keeps the movement of the one
    before.
    """
    entries = previous.read_standings()["entries"] if previous else []
    if previous is None or not entries:
        return "null"
    if _placings(entries) == _placings(standings["entries"]):
        return previous.earlier_ranks
    return json.dumps({entry["entrant"]: entry["rank"] for entry in entries})


def _placings(entries: list[Entry]) -> list[tuple]:
    return [(entry["entrant"], entry["rank"], entry["score"]) for entry in entries]


@brief_transaction()
def _swap_in(version: BoardVersion, revision: int, next_due_at: datetime | None) -> None:
    older = Board.objects.filter(pk=version.board_id, scored_revision__lt=revision)
    board = older.select_for_update(no_key=True).order_by().first()
    if board is None:
        return
    latest = board.versions.only("number", "digest", "board_id").first()
    if latest is None or latest.digest != version.digest:
        version.number = latest.number + 1 if latest else 1
        version.save()
        board.published = version
        _prune(board)
        board_published.send(Board, tournament_id=board.tournament_id, slug=board.slug, version=version.number)
    board.scored_revision, board.error, board.failed_at, board.behind_since = revision, "", None, None
    board.next_due_at = next_due_at
    board.save(update_fields=["published", "scored_revision", "next_due_at", "error", "failed_at", "behind_since"])


def _prune(board: Board) -> None:
    """Delete all but the latest versions, and the last of each of the latest days that had any."""
    versions = list(board.versions.values_list("pk", "published_at"))
    last_of_day = {published_at.date(): pk for pk, published_at in reversed(versions)}
    kept = {*list(last_of_day.values())[-DAILY_VERSIONS:], *(pk for pk, _ in versions[:RECENT_VERSIONS])}
    board.versions.filter(pk__in=[pk for pk, _ in versions if pk not in kept]).only("pk").delete()
