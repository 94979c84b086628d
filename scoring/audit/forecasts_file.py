"""A bundle's forecasts.csv, which is nearly all the work of making one."""

import csv
import hashlib
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Literal, NamedTuple

import numpy as np
from django.db.models import Count, Max

from markets.domain.errors import Conflict
from markets.domain.log import Log
from markets.domain.numbers import number_text
from markets.files.cells.formulas import neutralise
from markets.models import Forecast, Question, Tournament
from markets.storage.log_batches import read_in_batches
from markets.web.lanes import giving_way
from scoring.core.inputs import Bools

FORECASTS = "forecasts.csv"
ROWS_PER_STEP = 500
BEHIND = "The boards are being rescored. Try again in a moment."


class PackedForecasts(NamedTuple):
    """`member` and `directory` make an archive of this one file. Who has joined, besides the `authors`, is sealed."""

    member: bytes
    directory: bytes
    sha256: str
    authors: frozenset[int]


# Only the latest, since one can be tens of megabytes.
_kept: dict[tuple, PackedForecasts] = {}


def packed_forecasts(tournament: Tournament, questions: list[Question], names: dict[int, str]) -> PackedForecasts:
    """A new name raises the revision, and so does a forecast on a question that was ever resolved."""
    never_resolved = [question.pk for question in questions if question.first_resolved_at is None]
    uncounted = Forecast.objects.filter(question__in=never_resolved).aggregate(Count("id"), Max("id"))
    listed = tuple((question.pk, question.key) for question in questions)
    state = tournament.pk, tournament.created_at, tournament.revision, listed, *uncounted.values()
    if (packed := _kept.get(state)) is None:
        _kept.clear()
        packed = _kept[state] = _pack(questions, names)
    return packed


def _pack(questions: list[Question], names: dict[int, str]) -> PackedForecasts:
    # Unpacked, it can be hundreds of megabytes.
    with TemporaryDirectory() as folder:
        path = Path(folder) / FORECASTS
        authors = frozenset(_write(path, questions, names))
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        with TemporaryFile() as zipped:
            with _archive(zipped, "w") as archive:
                archive.write(path, FORECASTS)
                member_size = zipped.tell()
            zipped.seek(0)
            return PackedForecasts(zipped.read(member_size), zipped.read(), sha256, authors)


def zipped_with(forecasts: PackedForecasts, files: dict[str, bytes]) -> list[bytes]:
    """One archive in two pieces. The first is shared by every download, and is never copied in memory."""
    with TemporaryFile() as zipped:
        # Adding to an archive reads only its directory, so a hole can stand in for the forecasts.
        zipped.seek(len(forecasts.member))
        zipped.write(forecasts.directory)
        with _archive(zipped, "a") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        zipped.seek(len(forecasts.member))
        return [forecasts.member, zipped.read()]


def _archive(file: IO[bytes], mode: Literal["w", "a"]) -> zipfile.ZipFile:
    return zipfile.ZipFile(file, mode, zipfile.ZIP_DEFLATED, compresslevel=3)


def _write(path: Path, questions: list[Question], names: dict[int, str]) -> set[int]:
    """Returns whose they are."""
    keys = {question.pk: neutralise(question.key) for question in questions}
    safe_names = {pk: neutralise(name) for pk, name in names.items()}
    authors: set[int] = set()
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["forecaster", "question", "submitted_at", "forecast", "imported"])
        for log, is_imported in giving_way(_in_steps(sorted(keys))):
            authors.update(log.forecaster.tolist())
            if not authors <= names.keys():
                raise Conflict(None, BEHIND, "stale")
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


def _in_steps(question_ids: list[int]) -> Iterator[tuple[Log, Bools]]:
    """Their forecasts, by question, with whether each was imported."""
    for place, log in read_in_batches(question_ids):
        asked = question_ids[place]
        log = replace(log, question=np.array(asked)[log.question]).take(np.argsort(log.question, kind="stable"))
        imported = Forecast.objects.filter(question__in=asked, is_imported=True).values_list("pk", flat=True)
        is_imported = np.isin(log.id, list(imported))
        for start in range(0, len(log), ROWS_PER_STEP):
            rows = np.arange(start, min(start + ROWS_PER_STEP, len(log)))
            yield log.take(rows), is_imported[rows]
