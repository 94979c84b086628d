"""Tells the three kinds of set by their contents, and names what is in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from markets.domain.errors import Refused
from markets.files.decoding.grids import cell_text
from markets.files.decoding.json_records import Record, parse_json_values
from markets.files.decoding.loading import decode_text
from markets.files.decoding.sources import Source
from markets.files.errors import InputError
from markets.files.layouts.published import Findings, file_reference
from markets.files.options import ReadOptions

QUESTIONS, RESOLUTIONS, FORECASTS = "questions", "resolutions", "forecasts"
ROUND_FIELDS = ("forecast_due_date", "question_set")
ROUND_FIELD = re.compile(rb'"(?:forecast_due_date|question_set)"\s*:')
# The fields that name the round come before the long list or after it.
ENDS = 10_000


class Subject(NamedTuple):
    """A market, or a series of data, in one round."""

    round: date
    source: str
    id: str

    @property
    def group(self) -> str:
        return f"{self.source}/{self.id}"

    def key(self, day: date | None = None) -> str:
        """Return the key of a series' question for one day, or of a market's only question."""
        return f"{self.round}/{self.group}/{day}" if day else f"{self.round}/{self.group}"


@dataclass(frozen=True)
class PublishedSet:
    """One of ForecastBench's files, parsed."""

    name: str
    kind: str
    round: date
    document: Record

    def records(self, findings: Findings) -> Iterator[tuple[int, Subject, Record]]:
        """Yield each record with its position in the list, from 1, and its subject."""
        for row, record in enumerate(self.document[self.kind], 1):
            if not isinstance(record, dict) or not (_text_field(record, "id") and _text_field(record, "source")):
                findings.problems.add(
                    file_reference(self.name), row, None, "Expected an object with an id and a source."
                )
            elif isinstance(record["id"], list):
                findings.count(f"Skipped {{}} combination(s) of two questions among the {self.kind}.")
            else:
                yield row, Subject(self.round, _text_field(record, "source"), _text_field(record, "id")), record


def _read_set(file: Source, options: ReadOptions) -> PublishedSet | None:
    """Parse a file as one of the three kinds of set, or return None if it is none."""
    if not _may_be_a_set(file):
        return None
    document, *others = parse_json_values(file.name, decode_text(file, options)[0]).values()
    if others or not isinstance(document, dict) or document.keys().isdisjoint(ROUND_FIELDS):
        return None
    kinds = [kind for kind in (FORECASTS, RESOLUTIONS, QUESTIONS) if isinstance(document.get(kind), list)]
    if not kinds:
        return None
    # A question set's name starts with its round.
    written = _text_field(document, "forecast_due_date") or _text_field(document, "question_set")
    try:
        return PublishedSet(file.name, kinds[0], _read_day(written, "forecast_due_date"), document)
    except Refused as refusal:
        raise InputError(f"{file.name}, forecast_due_date: {refusal.message}") from None


def _text_field(record: Record, name: str) -> str:
    text = cell_text(record.get(name)).replace("\x00", "").strip()
    return "" if text == "N/A" else text


def _read_day(written: Any, field: str) -> date:
    try:
        return date.fromisoformat(cell_text(written)[:10])
    except ValueError:
        raise Refused(field, f"'{cell_text(written)}' is not a date such as 2027-03-01.") from None


def _may_be_a_set(file: Source) -> bool:
    """Return whether a file could be a set, without decoding it.

    A file that was named is opened whatever it is called, and one in a folder only if it is JSON.
    """
    if not isinstance(file.content, bytes) and file.path.suffix.lower() != ".json":
        return False
    data = file.data
    # In UTF-16, every other byte of these names is zero.
    ends = (data[:ENDS] + data[-ENDS:]).replace(b"\x00", b"")
    return ends.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"{") and bool(ROUND_FIELD.search(ends))
