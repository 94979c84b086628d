"""Writes the audit bundle. docs/audit.md describes the format."""

import csv
import hashlib
import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from django.db.models import Count, Max
from django.utils import timezone

from markets.domain.errors import Conflict
from markets.domain.history import Amended, Resolved
from markets.domain.log import Log
from markets.domain.numbers import number_text
from markets.domain.public_record import Act
from markets.domain.signing import MANIFEST_CONTEXT
from markets.domain.times import iso
from markets.files import bundle as bundle_format
from markets.files.cells.formulas import neutralise
from markets.files.cells.writing import written_cell
from markets.files.mapping import QUESTION_COLUMNS
from markets.forecasts.submitting import instance_signer
from markets.models import Amendment, Forecast, Question, Resolution, TeamMember, Tournament
from markets.models.questions import asked_at
from markets.record.entries import began_at, describe_changes, public_changes
from markets.storage.bulk import read_in_batches
from scoring.core.inputs import Bools
from scoring.presenting.reports import add_calibration
from scoring.services.reading import read_board, read_teams

FORECASTS = "forecasts.csv"
BEING_RESCORED = "The boards are being rescored. Try again in a moment."
ROUND_FIELDS = (
    *("number", "is_hand_picked", "scheduled_at", "pooled_at", "opens_at", "closes_at"),
    *("addresses", "left_out", "pool"),
)


def bundle_state(tournament: Tournament) -> object:
    """Return what a bundle depends on, besides the revisions of its tournament and boards."""
    questions = tournament.questions.filter(published=True)
    sealed = questions.none() if tournament.open_crowd else questions.with_status("open")
    # A forecast raises the revision only if its question was ever resolved.
    unresolved = questions.filter(first_resolved_at=None).exclude(pk__in=sealed)
    return (
        tournament.public,
        sealed.count(),
        Forecast.objects.filter(question__in=unresolved).count(),
        questions.aggregate(Count("frozen_at"), Max("edited_at")),
        tournament.round_rules.aggregate(Count("pk"), Count("ended_at")),
        tournament.boards.filter(next_due_at__lte=timezone.now()).exists(),
    )


def build_bundle(tournament_id: int) -> bytes:
    """Return a zip of what any reader of the tournament may see, at the revision that its boards reflect."""
    with TemporaryDirectory() as folder:
        # Unpacked, the forecasts can be hundreds of megabytes.
        forecasts_path = Path(folder) / FORECASTS
        files, now = _gather_files(tournament_id, forecasts_path)
        return _signed_zip(files, forecasts_path, now)


def _gather_files(tournament_id: int, forecasts_path: Path) -> tuple[dict[str, bytes], datetime]:
    """Write the forecasts to this path, and return the other files with the moment that they all describe."""
    tournament, now = Tournament.objects.get(pk=tournament_id), timezone.now()
    boards = list(tournament.boards.select_related("published"))
    if any(board.is_stale for board in boards):
        raise Conflict(None, BEING_RESCORED, "stale")
    # `verify` works out the claims as of the bundle's time, and the worker's clock may be ahead of this one.
    now = max([now, *(board.published.published_at for board in boards if board.published)])
    if any(board.next_due_at and board.next_due_at <= now for board in boards):
        raise Conflict(None, BEING_RESCORED, "stale")
    questions = list(tournament.questions.filter(published=True).select_related("resolution"))
    sealed = {each.pk: each.key for each in questions if each.takes_forecasts_at(now) and not tournament.open_crowd}
    people, shown = tournament.participants.in_bulk(), {board.reference_id for board in boards if board.reference_id}
    names = {pk: person.name for pk, person in people.items()}
    memberships = TeamMember.objects.of(tournament_id).memberships()
    changes = describe_changes(tournament, public_changes(tournament))
    shown.update(memberships, *(change["entrants"] for change in changes))
    renamed = {pk for change in changes if change["act"] == Act.RENAMED for pk in change["entrants"]}
    files = {
        "questions.csv": _csv(
            ["question", *QUESTION_COLUMNS],
            ([written_cell(getattr(each, name)) for name in ("key", *QUESTION_COLUMNS)] for each in questions),
        )
    }
    shown |= _write_forecasts(forecasts_path, [each for each in questions if each.pk not in sealed], names)
    if not shown <= names.keys():
        raise Conflict(None, BEING_RESCORED, "stale")
    standings = [add_calibration(read_board(board, board.published), None, "") for board in boards]
    files |= {f"boards/{board['slug']}.json": _json(board) for board in standings}
    if memberships:
        files |= {f"teams/{board.slug}.json": _json(read_teams(board, board.published)) for board in boards}
    length = tournament.length
    files[bundle_format.TOURNAMENT] = _json(
        {name: getattr(tournament, name) for name in ("slug", *bundle_format.SETTINGS, "models_compete", "is_journal")}
        | {"public": tournament.public}
        | length._asdict()
        | {"newest_versions": {key: day and day.isoformat() for key, day in length.newest_versions.items()}}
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
        raise Conflict(None, BEING_RESCORED, "stale")
    return files, now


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


def _csv(header: list[str], rows: Iterable[list[str]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(map(neutralise, row) for row in rows)
    return text.getvalue().encode()


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=1, default=iso, allow_nan=False).encode()


def _signed_zip(files: dict[str, bytes], forecasts_path: Path, now: datetime) -> bytes:
    signer = instance_signer()
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    with forecasts_path.open("rb") as forecasts:
        hashes[FORECASTS] = hashlib.file_digest(forecasts, "sha256").hexdigest()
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
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        archive.write(forecasts_path, FORECASTS)
        for name, data in (signed | files).items():
            archive.writestr(name, data)
    return zipped.getvalue()


def _write_forecasts(path: Path, questions: list[Question], names: dict[int, str]) -> set[int]:
    """Write the forecasts on these questions as CSV, by question, and return the ids of their authors."""
    keys = {question.pk: neutralise(question.key) for question in questions}
    safe_names = {pk: neutralise(name) for pk, name in names.items()}
    authors: set[int] = set()
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["forecaster", "question", "submitted_at", "forecast", "imported"])
        for log, is_imported in _forecasts_in_batches(sorted(keys)):
            authors.update(log.forecaster.tolist())
            if not authors <= names.keys():
                raise Conflict(None, BEING_RESCORED, "stale")
            times = log.time.astype("datetime64[us]").astype(str).tolist()
            columns = (
                [safe_names[pk] for pk in log.forecaster.tolist()],
                [keys[pk] for pk in log.question.tolist()],
                ["" if time == "NaT" else f"{time}Z" for time in times],
                [neutralise("|".join(map(number_text, log.values_of(row))) or "withdrawn") for row in range(len(log))],
                np.where(is_imported, "yes", "no").tolist(),
            )
            writer.writerows(zip(*columns, strict=True))
    return authors


def _forecasts_in_batches(question_ids: list[int]) -> Iterator[tuple[Log, Bools]]:
    """Yield the forecasts on these questions, by question, with whether each was imported."""
    for place, log in read_in_batches(question_ids):
        asked = question_ids[place]
        log = replace(log, question=np.array(asked)[log.question]).take(np.argsort(log.question, kind="stable"))
        imported = Forecast.objects.filter(question__in=asked, is_imported=True).values_list("pk", flat=True)
        yield log, np.isin(log.id, list(imported))
