"""Gathers the sets of any number of rounds into one dataset."""

from collections import Counter

import numpy as np

from markets.domain.answers import LONGEST_RATIONALE, check_forecast
from markets.domain.attributes import Attributes, read_attributes
from markets.domain.errors import Refused
from markets.domain.log import NO_TIME, Log
from markets.domain.terms import LONGEST_NAME, has_tags
from markets.files.dataset import Dataset, Forecaster, QuestionRow
from markets.files.decoding.allowance import check_room
from markets.files.decoding.json_records import Record
from markets.files.errors import InputError
from markets.files.filters import where_conditions
from markets.files.layouts.forecastbench.questions import _number_field, _read_questions, _resolve
from markets.files.layouts.forecastbench.sets import PublishedSet, Subject, _read_day, _text_field
from markets.files.layouts.given import Given
from markets.files.layouts.published import Findings, file_reference

# What --where can choose by.
TAGS, AUTHORS = ("round", "source", "kind"), ("model", "organization")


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
        self._names: dict[str, int] = {}
        self._attributes: dict[str, Attributes] = {}
        self._forecasts: list[tuple[str, int, float]] = []
        self._rationales: dict[int, str] = {}

    def add_questions(self, published: PublishedSet) -> None:
        self._rounds.add(str(published.round))
        file = file_reference(published.name)
        for row, subject, record in published.records(self._findings):
            self._bad_subjects.add(subject)
            with self._findings.problems.at(file, row):
                for terms in _read_questions(subject, record, self._findings):
                    check_room(published.name, questions=len(self._asked))
                    self._asked.setdefault(terms.key, terms)
                    self._include_question(terms.key, "question")
                self._bad_subjects.remove(subject)

    def add_resolutions(self, published: PublishedSet) -> None:
        file = file_reference(published.name)
        for row, subject, record in published.records(self._findings):
            with self._findings.problems.at(file, row):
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
            raise InputError(f"{published.name}: give the question set of its round, {published.round}, too.")
        file = file_reference(published.name)
        if not _text_field(published.document, "model"):
            raise InputError(f"{published.name}: a forecast set needs a 'model', to say whose it is.")
        attributes = self._set_attributes(published.document)
        for row, subject, record in published.records(self._findings):
            with self._findings.problems.at(file, row):
                name = _forecaster_name(published.document, record)
                self._attributes[name] = attributes
                self._add_forecast(subject, record, name)

    def dataset(self) -> Dataset:
        places = {key: place for place, key in enumerate(self._rows)}
        size = len(self._forecasts)
        log = Log.end_to_end(
            question=np.array([places[key] for key, _, _ in self._forecasts]),
            forecaster=np.array([forecaster for _, forecaster, _ in self._forecasts]),
            time=np.full(size, NO_TIME),
            length=np.ones(size, dtype=np.int64),
            values=np.array([value for _, _, value in self._forecasts], dtype=float),
        )
        annulled = Counter(row.outcome for row in self._rows.values())["annulled"]
        self._findings.count("{} question(s) resolved to neither 0 nor 1, and so are annulled.", annulled)
        forecasters = [Forecaster(name, attributes=self._attributes[name]) for name in self._names]
        return Dataset(list(self._rows.values()), forecasters, log, self._rationales)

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
            self._forecasts.append((key, self._names.setdefault(name, len(self._names)), value))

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
        for name in self._wanted.keys() & TAGS:
            if not any(has_tags(terms.tags, [f"{name}:{value}"]) for value in self._wanted[name]):
                self._findings.count(f"--where left out {{}} {what}(s).")
                return False
        self._rows[key] = QuestionRow(terms)
        return True

    def _is_set_wanted(self, published: PublishedSet) -> bool:
        own = {name: _text_field(published.document, name) for name in AUTHORS} | {"round": str(published.round)}
        return all(
            own[name].casefold() in map(str.casefold, self._wanted[name]) for name in self._wanted.keys() & own.keys()
        )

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
