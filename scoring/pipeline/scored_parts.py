"""Keeps each board's per-question results up to date, scoring only the questions that changed.

Results are stored in parts, each holding the questions that were scored together. A row for every
question would cost more than scoring it, where questions are many and forecasts few.

A large tournament's questions are cut into shares, which workers lock one at a time. A question's results do
not depend on what it was scored with, and second copies are dropped, so it does not matter who scores what.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

import numpy as np

from markets.domain.log import Log
from markets.storage.bulk import fetch_binary, read_in_batches
from scoring.core.inputs import Records
from scoring.core.per_question.batch import Batch
from scoring.core.per_question.periods import REASONS, fill_in_openings, scored_period
from scoring.core.per_question.results import DROPPED, LAYOUT_VERSION, LAYOUTS, SUMMARY, Results
from scoring.models import Board, ScoredPart
from scoring.pipeline.locks import AdvisoryLocks
from scoring.pipeline.overlap import overlapped
from scoring.pipeline.snapshot import Snapshot

COLUMNS = ("keys", *LAYOUTS)
INSERT = (
    f"INSERT INTO scoring_scoredpart (board_id, stamp, {', '.join(COLUMNS)}) "
    f"VALUES (%s, %s, {', '.join('%s' for _ in COLUMNS)}) RETURNING id"
)
SELECT = f"SELECT {', '.join(COLUMNS)} FROM scoring_scoredpart WHERE board_id = %s AND stamp = %s ORDER BY id"
# A question's id and revision.
Key = tuple[int, int]


class Superseded(Exception):
    """Another worker has replaced results that this one was counting on."""


def refresh_parts(snapshot: Snapshot, call_for_help: Callable[[], None] = lambda: None) -> bool:
    """Score the questions that lack results, and return whether all the results are now stored.

    If they are not, another worker is scoring the rest, and will publish.
    """
    missing = _MissingResults(snapshot)

    def score(keys: list[Key], forecasts: Log, boards: list[Board]) -> list[list]:
        questions = [snapshot.questions[snapshot.resolved[key]] for key in keys]
        batch = Batch(fill_in_openings(questions, forecasts), forecasts)
        packed_keys = np.array(keys, "<i8").tobytes()
        rows = []
        for board in boards:
            part = {"keys": packed_keys, **batch.score(board.rules, snapshot.roles(board)).pack()}
            rows.append([board.pk, _rules_stamp(board), *(part[column] for column in COLUMNS)])
        return rows

    with AdvisoryLocks() as locks:
        shares = _lock_unscored_shares(snapshot, missing, locks, call_for_help)
        for parts in overlapped(score, _batches(shares, missing, snapshot.last_forecast_id)):
            for part in parts:
                fetch_binary(INSERT, part)
    missing.refresh()
    return not missing.among(snapshot.resolved)


def stored_results(snapshot: Snapshot, board: Board) -> Results:
    """Return a board's results for every question of the snapshot."""
    summaries, rules = np.zeros(len(snapshot.questions), dtype=SUMMARY), board.rules
    for position, question in enumerate(snapshot.questions):
        if question.status != "resolved":
            summaries["reason"][position] = REASONS.index(scored_period(question, rules).reason)
    return read_results(board, snapshot.resolved, summaries)


def read_results(board: Board, wanted: dict[Key, int], summaries: Records) -> Results:
    """Read the results of the wanted questions into these positions of `summaries`, or raise `Superseded`."""
    parts = [dict(zip(COLUMNS, row, strict=True)) for row in fetch_binary(SELECT, [board.pk, _rules_stamp(board)])]
    awaited = dict(wanted)
    # Results from an older revision, and second copies, are dropped.
    stored_keys = _keys(b"".join(part["keys"] for part in parts))
    positions = np.array([awaited.pop(key, DROPPED) for key in stored_keys], dtype=np.int64)
    if awaited:
        raise Superseded
    return Results.assemble(summaries, parts, positions)


def _rules_stamp(board: Board) -> str:
    return f"{LAYOUT_VERSION}.{board.revision}"


def _keys(packed: bytes) -> list[Key]:
    return np.frombuffer(packed, dtype=[("id", "<i8"), ("revision", "<i8")]).tolist()


def drop_dead_parts(snapshot: Snapshot, board: Board) -> None:
    """Drop each part that is at least half out of date, so that dead results never outweigh live ones."""
    unseen = set(snapshot.resolved)
    revisions = dict(stamp.key for stamp in snapshot.stamps)
    dropped = []
    for pk, stamp, packed in ScoredPart.objects.filter(board=board).order_by("id").values_list("id", "stamp", "keys"):
        keys = _keys(bytes(packed))
        current = unseen.intersection(keys)
        # Another worker may be ahead of this snapshot.
        newer = [key for key in keys if key not in current and key[1] > revisions.get(key[0], key[1])]
        if stamp == _rules_stamp(board) and 2 * (len(current) + len(newer)) > len(keys):
            unseen -= current
        else:
            dropped.append(pk)
    ScoredPart.objects.filter(pk__in=dropped).delete()


class _MissingResults:
    """The questions that each board has no results for."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._keys = {board: set(snapshot.resolved) for board in snapshot.boards}
        self._seen: set[int] = set()
        self.refresh()

    def refresh(self) -> None:
        boards = {(board.pk, _rules_stamp(board)): board for board in self._keys}
        parts = ScoredPart.objects.filter(board__in=list(self._keys))
        for pk, board_id, stamp, packed in parts.values_list("id", "board", "stamp", "keys"):
            if pk not in self._seen and (board := boards.get((board_id, stamp))):
                self._keys[board].difference_update(_keys(bytes(packed)))
            self._seen.add(pk)

    def among(self, keys: Iterable[Key]) -> list[Key]:
        anywhere = set().union(*self._keys.values())
        return [key for key in keys if key in anywhere]

    def boards_lacking(self, keys: list[Key]) -> list[Board]:
        return [board for board, missing in self._keys.items() if not missing.isdisjoint(keys)]


def _lock_unscored_shares(
    snapshot: Snapshot, missing: _MissingResults, locks: AdvisoryLocks, call_for_help: Callable[[], None]
) -> Iterator[list[Key]]:
    """Lock and yield the unscored shares that no other worker holds.

    Each is locked only when it is asked for, so that a quick worker gets more of them than a slow
    one.
    """
    keys, count = list(snapshot.resolved), snapshot.share_count
    shares = [keys[len(keys) * each // count : len(keys) * (each + 1) // count] for each in range(count)]
    undone = {number: share for number, share in enumerate(shares) if missing.among(share)}
    call_once = cache(call_for_help)
    for number, share in undone.items():
        if locks.try_lock_briefly(f"score share {number} of tournament {snapshot.tournament_id}"):
            if len(undone) > 1:
                call_once()
            missing.refresh()
            yield missing.among(share)


def _batches(
    shares: Iterable[list[Key]], missing: _MissingResults, last_forecast_id: int
) -> Iterator[tuple[list[Key], Log, list[Board]]]:
    for keys in shares:
        for place, forecasts in read_in_batches([question_id for question_id, _ in keys], last_forecast_id):
            yield keys[place], forecasts, missing.boards_lacking(keys[place])
