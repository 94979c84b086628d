"""Writes the audit bundle. docs/audit.md describes the format."""

import csv
import hashlib
import io
import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from importlib.metadata import version
from typing import Any

from django.utils import timezone

from markets.domain.errors import Conflict
from markets.domain.history import Amended, Resolved
from markets.domain.moments import iso
from markets.domain.numbers import number_text
from markets.domain.public_record import Act
from markets.domain.signing import MANIFEST_CONTEXT
from markets.files.bundle import format as bundle_format
from markets.files.cells.formulas import neutralise
from markets.files.dataset import QUESTION_COLUMNS
from markets.forecasts.receipts import instance_signer
from markets.models import Amendment, Question, Resolution, TeamMember, Tournament
from markets.models.questions import asked_at
from markets.record.entries import began_at, changes_in, described
from scoring.audit.forecasts_file import BEHIND, FORECASTS, PackedForecasts, packed_forecasts, zipped_with
from scoring.presenting.reports import with_calibration
from scoring.services.reading import read_board, read_teams

ROUND_FIELDS = (
    *("number", "is_hand_picked", "scheduled_at", "pooled_at", "opens_at", "closes_at"),
    *("addresses", "left_out", "pool"),
)


def build_bundle(tournament_id: int) -> bytes:
    return b"".join(bundle_in_pieces(tournament_id))


def bundle_in_pieces(tournament_id: int) -> list[bytes]:
    """What any reader of the tournament may see, at the revision that its boards reflect."""
    tournament, now = Tournament.objects.get(pk=tournament_id), timezone.now()
    boards = list(tournament.boards.select_related("published"))
    if any(board.is_stale for board in boards):
        raise Conflict(None, BEHIND, "stale")
    # `verify` works out the claims as of the bundle's time, and the worker's clock may be ahead of this one.
    now = max([now, *(board.published.published_at for board in boards if board.published)])
    if any(board.next_due_at and board.next_due_at <= now for board in boards):
        raise Conflict(None, BEHIND, "stale")
    questions = list(tournament.questions.filter(published=True).select_related("resolution"))
    sealed = {each.pk: each.key for each in questions if each.takes_forecasts_at(now) and not tournament.open_crowd}
    people, shown = tournament.participants.in_bulk(), {board.reference_id for board in boards if board.reference_id}
    names = {pk: person.name for pk, person in people.items()}
    memberships = TeamMember.objects.of(tournament_id).memberships()
    changes = described(tournament, changes_in(tournament))
    shown.update(memberships, *(change["entrants"] for change in changes))
    renamed = {pk for change in changes if change["act"] == Act.RENAMED for pk in change["entrants"]}
    files = {
        "questions.csv": _csv(
            ["question", *QUESTION_COLUMNS],
            ([_cell(getattr(each, name)) for name in ("key", *QUESTION_COLUMNS)] for each in questions),
        )
    }
    forecasts = packed_forecasts(tournament, [each for each in questions if each.pk not in sealed], names)
    shown |= forecasts.authors
    if not shown <= names.keys():
        raise Conflict(None, BEHIND, "stale")
    standings = [with_calibration(read_board(board, board.published), None, "") for board in boards]
    files |= {f"boards/{board['slug']}.json": _json(board) for board in standings}
    if memberships:
        files |= {f"teams/{board.slug}.json": _json(read_teams(board, board.published)) for board in boards}
    files[bundle_format.TOURNAMENT] = _json(
        {name: getattr(tournament, name) for name in ("slug", *bundle_format.SETTINGS, "models_compete", "is_journal")}
        | tournament.length._asdict()
        | {
            "boards": [
                {name: board[name] for name in ("slug", "title", "is_primary", "after_the_fact", "rules")}
                for board in standings
            ],
            "forecasters": [
                {name: getattr(people[pk], name) for name in ("id", "name", "kind", "disqualification", "attributes")}
                | {
                    "unranked": people[pk].why_unranked(tournament),
                    "sole_name": not people[pk].has_namesake,
                    "is_organiser": people[pk].has_organised and not tournament.is_journal,
                    "is_renamed": pk in renamed and not people[pk].has_pseudonym,
                }
                for pk in sorted(shown)
            ],
            "teams": [{"id": pk, **membership._asdict()} for pk, membership in memberships.items()],
            "settings_frozen": any(question.frozen_at for question in questions),
            "boards_frozen": tournament.boards_frozen_at is not None,
            "sealed": list(sealed.values()),
            "copied": [question.key for question in questions if question.copied_from],
            "edited": {question.key: question.edited_at or question.created_at for question in questions},
            "began_at": began_at(tournament),
            "asked": {each.key: asked_at(each.created_at, each.released_at, each.edited_at) for each in questions},
            "amendments": _history(Amendment, tournament, Amended._fields),
            "resolutions": _history(Resolution, tournament, Resolved._fields),
        }
    )
    files[bundle_format.CHANGES] = _json(changes)
    rounds = _rounds(tournament, questions)
    if any(rounds.values()):
        files[bundle_format.ROUNDS] = json.dumps(rounds, default=iso, allow_nan=False).encode()
    if not Tournament.objects.filter(pk=tournament_id, revision=tournament.revision).exists():
        raise Conflict(None, BEHIND, "stale")
    return _signed_zip(files, forecasts, now)


def _history(log: type[Amendment | Resolution], tournament: Tournament, fields: tuple[str, ...]) -> dict[str, list]:
    rows = defaultdict(list)
    for row in log.objects.filter(question__tournament=tournament, question__published=True).values(
        "question__key", *fields
    ):
        rows[row.pop("question__key")].append(row)
    return rows


def _rounds(tournament: Tournament, questions: list[Question]) -> dict[str, list]:
    rules = tournament.round_rules.values("number", "terms", "seed", "first_round_at", "stated_at", "ended_at")
    keys = defaultdict(list)
    for question in questions:
        keys[question.round_id].append(question.key)
    rounds = [
        {name: getattr(round, name) for name in ROUND_FIELDS}
        | {"rule": round.rule and round.rule.number, "questions": keys[round.pk]}
        for round in tournament.rounds.exclude(opens_at=None).select_related("rule").order_by("id")
    ]
    before_notice = tournament.rounds.filter(predates_notice=True).only("tournament", "number", "is_hand_picked")
    return {"rules": list(rules), "rounds": rounds, "before_notice": [round.name for round in before_notice]}


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return "|".join(map(_cell, value))
    if isinstance(value, float | int):
        return number_text(value)
    return iso(value) if isinstance(value, datetime) else value or ""


def _csv(header: list[str], rows: Iterable[list[str]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(map(neutralise, row) for row in rows)
    return text.getvalue().encode()


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=1, default=iso, allow_nan=False).encode()


def _signed_zip(files: dict[str, bytes], forecasts: PackedForecasts, now: datetime) -> list[bytes]:
    signer = instance_signer()
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    hashes[FORECASTS] = forecasts.sha256
    manifest = _json(
        {
            "format": bundle_format.FORMAT,
            "version": bundle_format.VERSION,
            "software": f"brierboard {version('brierboard')}",
            "created_at": now,
            "public_key": signer.public_key,
            "files": hashes,
        }
    )
    signed = {
        bundle_format.MANIFEST: manifest,
        bundle_format.SIGNATURE: signer.sign(MANIFEST_CONTEXT + manifest).encode(),
    }
    return zipped_with(forecasts, signed | files)
