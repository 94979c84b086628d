"""Reads ForecastBench's question, resolution and forecast sets. See docs/files.md."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from markets.domain.attributes import Attributes, read_attributes
from markets.domain.errors import Refused
from markets.domain.history import check_known_at
from markets.domain.log import NO_TIME, Log
from markets.domain.terms import LONGEST_NAME, TEXT_LIMITS, Terms
from markets.domain.times import parse_iso, to_instant
from markets.domain.validity import LONGEST_RATIONALE, check_forecast, check_terms, is_web_address
from markets.files.dataset import Dataset, Forecaster, QuestionRow
from markets.files.decoding.allowance import check_room
from markets.files.decoding.grids import cell_text
from markets.files.decoding.json_records import Record, parse_json_values
from markets.files.decoding.loading import decode_text
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError, quoted
from markets.files.filters import check_conditions_apply, where_conditions
from markets.files.layouts.base import Findings, Layout, check_read_as_published, file_reference, moment_on
from markets.files.layouts.given import Given
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import Table

QUESTIONS, RESOLUTIONS, FORECASTS = "questions", "resolutions", "forecasts"
ROUND_FIELDS = ("forecast_due_date", "question_set")
ROUND_FIELD = re.compile(rb'"(?:forecast_due_date|question_set)"\s*:')
# The fields that name the round come before the long list or after it.
ENDS = 10_000

# What --where can choose by.
TAGS, AUTHORS = ("round", "source", "kind"), ("model", "organization")


class ForecastBench(Layout):
    """ForecastBench's sets, which can come in any order, as the forecasts or as the questions."""

    def recognises(self, given: Given) -> bool:
        return not given.options.columns and any(_read_set(file, given.options) for file in _files(given))

    def read(self, given: Given) -> Dataset:
        options = given.options
        check_read_as_published("ForecastBench", options)
        check_conditions_apply([*TAGS, *AUTHORS], options)
        files, unread = _sort_by_kind(given)
        findings = Findings(Problems(options.skip_bad_rows))
        rounds = Rounds(given, findings)
        adders = {QUESTIONS: rounds.add_questions, RESOLUTIONS: rounds.add_resolutions, FORECASTS: rounds.add_forecasts}
        in_order = [file for kind in adders for file in files[kind]]
        for done, file in enumerate(in_order, 1):
            if published := _read_set(file, options):
                adders[published.kind](published)
            options.on_progress(done, len(in_order))
        dataset = rounds.dataset()
        notes = findings.notes_on(dataset, is_any_left=bool(dataset.questions))
        if not dataset.questions:
            raise InputError(
                "No question meets --where." if options.where else "Give the ForecastBench question sets too."
            )
        sets = ", ".join(f"{len(files[kind]):,} {kind.removesuffix('s')} set(s)" for kind in adders)
        report = f"Read as ForecastBench: {sets}." + (f" Did not read {quoted(unread)}." if unread else "")
        return replace(dataset, notes=[report, *notes])


def _files(given: Given) -> list[InputFile]:
    return [
        file for source in (*given.forecasts, *given.questions) for file in source.files if file not in given.listings
    ]


def _sort_by_kind(given: Given) -> tuple[dict[str, list[InputFile]], list[str]]:
    """Return the files of each kind of set, and the names of the other files in folders.

    Each set is opened again later, so only one is ever in memory.
    """
    files: dict[str, list[InputFile]] = {QUESTIONS: [], RESOLUTIONS: [], FORECASTS: []}
    unread = []
    for file in _files(given):
        if published := _read_set(file, given.options):
            files[published.kind].append(file)
        elif file in (*given.forecasts, *given.questions):
            raise InputError(f"{file.name}: the other files are ForecastBench's, and this is none of its three sets.")
        else:
            unread.append(file.name)
    return files, unread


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

    file: Table
    kind: str
    round: date
    document: Record

    def records(self, findings: Findings) -> Iterator[tuple[int, Subject, Record]]:
        """Yield each record with its position in the list, from 1, and its subject."""
        for row, record in enumerate(self.document[self.kind], 1):
            if not isinstance(record, dict) or not (_text_field(record, "id") and _text_field(record, "source")):
                findings.problems.add(self.file, row, None, "Expected an object with an id and a source.")
            elif isinstance(record["id"], list):
                findings.count(f"Skipped {{}} combination(s) of two questions among the {self.kind}.")
            else:
                yield row, Subject(self.round, _text_field(record, "source"), _text_field(record, "id")), record


def _read_set(file: InputFile, options: ReadOptions) -> PublishedSet | None:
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
        return PublishedSet(file_reference(file.name), kinds[0], _read_day(written, "forecast_due_date"), document)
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


def _may_be_a_set(file: InputFile) -> bool:
    """Return whether a file could be a set, without decoding it.

    A file that was named is opened whatever it is called, and one in a folder only if it is JSON.
    """
    if not isinstance(file.content, bytes) and file.path.suffix.lower() != ".json":
        return False
    data = file.data
    # In UTF-16, every other byte of these names is zero.
    ends = (data[:ENDS] + data[-ENDS:]).replace(b"\x00", b"")
    return ends.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"{") and bool(ROUND_FIELD.search(ends))


class Rounds:
    """A builder of one dataset from the sets of any number of rounds.

    Add every question set before any other. A question that the tournament has keeps its terms.
    """

    def __init__(self, given: Given, findings: Findings) -> None:
        self._options, self._findings, self._wanted = given.options, findings, where_conditions(given.options)
        self._asked = {key: row.terms for key, row in given.known.items()}
        self._rounds = {key.partition("/")[0] for key in given.known}
        self._bad_subjects: set[Subject] = set()
        self._rows: dict[str, QuestionRow] = {}
        self._attributes: dict[str, Attributes] = {}
        self._forecasts: list[tuple[str, str, float]] = []
        self._rationales: dict[int, str] = {}
        self._backgrounds: dict[str, str] = {}

    def add_questions(self, published: PublishedSet) -> None:
        self._rounds.add(str(published.round))
        for row, subject, record in published.records(self._findings):
            self._bad_subjects.add(subject)
            with self._findings.problems.at(published.file, row):
                background = _text_field(record, "background")
                for terms in _read_questions(subject, record, self._findings):
                    check_room(published.file.name, questions=len(self._asked))
                    self._asked.setdefault(terms.key, terms)
                    self._backgrounds.setdefault(terms.key, background)
                    self._include_question(terms.key, "question")
                self._bad_subjects.remove(subject)

    def add_resolutions(self, published: PublishedSet) -> None:
        for row, subject, record in published.records(self._findings):
            with self._findings.problems.at(published.file, row):
                key = self._question_key(subject, record)
                if key not in self._asked:
                    self._findings.count("Left out {} resolution(s) of questions that are in no question set here.")
                elif self._include_question(key, "resolution"):
                    self._settle(_resolve(self._asked[key], record, self._options.now))

    def add_forecasts(self, published: PublishedSet) -> None:
        if not self._is_set_wanted(published):
            self._findings.count("--where left out {} forecast set(s).")
            return
        if str(published.round) not in self._rounds:
            raise InputError(f"{published.file.name}: give the question set of its round, {published.round}, too.")
        if not _text_field(published.document, "model"):
            raise InputError(f"{published.file.name}: a forecast set needs a 'model', to say whose it is.")
        attributes = self._set_attributes(published.document)
        for row, subject, record in published.records(self._findings):
            with self._findings.problems.at(published.file, row):
                name = _forecaster_name(published.document, record)
                self._attributes[name] = attributes
                self._add_forecast(subject, record, name)

    def dataset(self) -> Dataset:
        places = {key: place for place, key in enumerate(self._rows)}
        names: dict[str, int] = {}
        size = len(self._forecasts)
        log = Log.end_to_end(
            question=np.array([places[key] for key, _, _ in self._forecasts]),
            forecaster=np.array([names.setdefault(name, len(names)) for _, name, _ in self._forecasts]),
            time=np.full(size, NO_TIME),
            length=np.ones(size, dtype=np.int64),
            values=np.array([value for _, _, value in self._forecasts], dtype=float),
        )
        annulled = Counter(row.outcome for row in self._rows.values())["annulled"]
        self._findings.count("{} question(s) resolved to neither 0 nor 1, and so are annulled.", annulled)
        forecasters = [Forecaster(name, attributes=self._attributes[name]) for name in names]
        return Dataset(list(self._rows.values()), forecasters, log, self._rationales, backgrounds=self._backgrounds)

    def _set_attributes(self, document: Record) -> Attributes:
        """Return a set's attributes. `organization` entered the model, `model_organization` made it."""
        maker = _text_field(document, "model_organization") or _text_field(document, "organization")
        try:
            return read_attributes({"organisation": maker})
        except Refused:
            self._findings.count("Left out the organisation of {} forecast set(s), as it is not one short line.")
            return {}

    def _add_forecast(self, subject: Subject, record: Record, name: str) -> None:
        if subject in self._bad_subjects:
            self._findings.count("Skipped {} forecast(s) on the questions with a fault.")
            return
        key = self._question_key(subject, record)
        if key not in self._asked:
            raise Refused("id", f"There is no question '{key}' in the round's question set.")
        value = _number_field(record, "forecast")
        if record.get("imputed") is True:
            self._findings.count("Left out {} forecast(s) that the benchmark had filled in for someone.")
        elif value is None:
            self._findings.blanks += 1
        elif self._include_question(key, "forecast"):
            check_forecast(self._asked[key], [value])
            self._add_rationale(_text_field(record, "reasoning"))
            self._forecasts.append((key, name, value))

    def _add_rationale(self, text: str) -> None:
        if len(text) > LONGEST_RATIONALE:
            self._findings.count(f"Cut {{}} reasoning(s) to the limit of {LONGEST_RATIONALE:,} characters.")
        if text:
            self._rationales[len(self._forecasts)] = text[:LONGEST_RATIONALE]

    def _question_key(self, subject: Subject, record: Record) -> str:
        """Return the key of a record's question. A market has one, whatever the record's date."""
        if subject.key() in self._asked or not _text_field(record, "resolution_date"):
            return subject.key()
        return subject.key(_read_day(record["resolution_date"], "resolution_date"))

    def _include_question(self, key: str, what: str) -> bool:
        """Add the question to the dataset if it meets --where, and return whether it does."""
        if key in self._rows:
            return True
        terms = self._asked[key]
        for name, _, value in (tag.partition(":") for tag in terms.tags):
            if name in self._wanted and not self._wanted[name].admits_text(value):
                self._findings.count(f"--where left out {{}} {what}(s).")
                return False
        self._rows[key] = QuestionRow(terms)
        return True

    def _is_set_wanted(self, published: PublishedSet) -> bool:
        own = {name: _text_field(published.document, name) for name in AUTHORS} | {"round": str(published.round)}
        return all(self._wanted[name].admits_text(own[name]) for name in self._wanted.keys() & own.keys())

    def _settle(self, new: QuestionRow) -> None:
        """Record a question's outcome, keeping the earliest of several that agree.

        Older sets list a market once for each horizon, and a folder may hold two copies of a set.
        """
        key = new.terms.key
        earlier = self._rows[key]
        if earlier.outcome and new.outcome not in ("", earlier.outcome):
            raise Refused("resolved_to", f"'{key}' has already resolved as {earlier.outcome}.")
        is_sooner = new.known_at and earlier.known_at and new.known_at < earlier.known_at
        if is_sooner or not earlier.outcome:
            self._rows[key] = new


def _forecaster_name(document: Record, record: Record) -> str:
    """Name a forecaster by model, user and organisation.

    Two organisations can enter the same model, and a survey's set holds many people.
    """
    name = " ".join(filter(None, [_text_field(document, "model"), _text_field(record, "user_id")]))
    if organization := _text_field(document, "organization"):
        name = f"{name} ({organization})"
    if len(name) > LONGEST_NAME:
        raise Refused("model", f"With its organization, the name is over the limit of {LONGEST_NAME} characters.")
    return name


def _read_questions(subject: Subject, record: Record, findings: Findings) -> list[Terms]:
    days = record.get("resolution_dates")
    if isinstance(days, list):
        check_room(subject.group[:80], questions=len(days))
        return [_terms(subject, record, _read_day(day, "resolution_dates"), ()) for day in days]
    if _text_field(record, "resolution_dates"):
        raise Refused("resolution_dates", 'Expected a list of dates or, for a market, "N/A".')
    price = _frozen_price(record)
    if not price:
        findings.count("{} market(s) have no frozen price, so their baseline is a coin flip.")
    return [_terms(subject, record, None, price)]


def _resolve(terms: Terms, record: Record, now: datetime) -> QuestionRow:
    """Return a question with its outcome. Until `_resolve` is true, `resolved_to` is a price."""
    if not isinstance(record.get("resolved"), bool):
        raise Refused("resolved", "Expected true or false.")
    if not record["resolved"]:
        return QuestionRow(terms)
    value = _number_field(record, "resolved_to")
    if value not in (0, 1):
        # A market can be cancelled, or settled at a probability.
        return QuestionRow(terms, "annulled")
    known_at = moment_on(_read_day(record.get("resolution_date"), "resolution_date"), "known_at", terms.closes_at)
    check_known_at(known_at, terms.closes_at, now)
    return QuestionRow(terms, "yes" if value else "no", known_at)


def _number_field(record: Record, name: str) -> float | None:
    text = _text_field(record, name)
    try:
        return None if text.lower() in ("", "nan") else float(text)
    except ValueError:
        raise Refused(name, f"'{text}' is not a number.") from None


def _terms(subject: Subject, record: Record, day: date | None, price: tuple[float, ...]) -> Terms:
    def worded(*names: str) -> str:
        text = "\n\n".join(filter(None, (_text_field(record, name) for name in names)))
        text = text.replace("{forecast_due_date}", str(subject.round))
        return text.replace("{resolution_date}", str(day or "the resolution date"))

    closes_at = moment_on(subject.round, "closes_at")
    due_at = moment_on(day, "due_at") if day else _market_close(record)
    address = _text_field(record, "url")
    terms = Terms(
        subject.key(day),
        title=_truncate(worded("question"), "title") or subject.key(day),
        criteria=_truncate(worded("resolution_criteria", "market_info_resolution_criteria"), "criteria"),
        source_name=subject.source,
        source_url=address if is_web_address(address) and len(address) <= TEXT_LIMITS["source_url"] else "",
        opens_at=moment_on(subject.round, "opens_at"),
        closes_at=closes_at,
        due_at=due_at if due_at and due_at > closes_at else None,
        baseline=price,
        baseline_source="The market's price when the question set was frozen." if price else "",
        group=subject.group,
        tags=(f"round:{subject.round}", f"source:{subject.source}", "kind:dataset" if day else "kind:market"),
    )
    check_terms(terms)
    return terms


def _frozen_price(record: Record) -> tuple[float, ...]:
    price = _number_field(record, "freeze_datetime_value")
    if price is not None and not 0 <= price <= 1:
        raise Refused("freeze_datetime_value", f"A market's price lies from 0 to 1, and {price:g} does not.")
    return () if price is None else (price,)


def _market_close(record: Record) -> datetime | None:
    """Return when a market is expected to settle, if its venue says."""
    with suppress(Refused):
        return to_instant(
            parse_iso(_text_field(record, "market_info_close_datetime"), "due_at"), "due_at", ZoneInfo("UTC")
        )
    return None


def _truncate(text: str, term: str) -> str:
    limit = TEXT_LIMITS[term]
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
