"""Asks the questions of a file, and writes the answers as one table that `score` reads by itself."""

import csv
import re
import shlex
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from brierboard.asking.answers import Answer
from brierboard.asking.model_table import Model
from brierboard.asking.prompts import Asked, Method, as_first_asked
from brierboard.asking.running import Work
from markets.domain.attributes import HEADER_PREFIX, knowledge_cutoff_instant, read_attributes
from markets.domain.later_options import NOT_OFFERED
from markets.domain.terms import NON_OUTCOMES, TERM_NAMES, TEXT_LIMITS, has_tags
from markets.domain.times import from_microseconds
from markets.domain.types import type_of
from markets.files.cells.formulas import neutralise
from markets.files.cells.spelling import folded
from markets.files.cells.writing import written_cell
from markets.files.dataset import Dataset, QuestionRow
from markets.files.errors import InputError, quoted
from scoring.core.per_question.periods import NEVER, first_forecast_times
from scoring.core.rules import is_decided_by_ranges
from scoring.presenting.formats import counted

MARKET_PRICE, OTHER_BASELINE = "Market price", "Given baseline"
LEAST_COVERAGE = 0.9
OWN_HEADER = f"{HEADER_PREFIX}prompt_hash"
NAMING_A_PRICE = "If a column holds the prices, add --column baseline=HEADER."
USUAL_CELLS = {"weight": "1"}


class Backtest:
    """The questions that every model is asked, `notes` on those left out, and the answers so far."""

    def __init__(self, models: Sequence[Model], method: Method, out: Path) -> None:
        _check_models(models)
        _check_is_ours(out)
        self._models, self._out, self._shows_price = models, out, method.shows_price
        self._attributes = {model.name: read_attributes(method.attributes, model.attributes) for model in models}
        self._rows: list[QuestionRow] = []
        self._reference = ""
        self._answers: dict[tuple[str, str], Answer] = {}
        self.log_path, self.notes = out.with_suffix(".replies"), list[str]()

    def choose_questions(self, dataset: Dataset, tags: Sequence[str], asks_all: bool) -> None:
        cutoff = max(filter(None, (knowledge_cutoff_instant(model.attributes) for model in self._models)))
        rows = [row for row in _with_openings(dataset) if has_tags(row.terms.tags, tags)]
        has_outcomes, gained_options = any(row.outcome for row in rows), _gained_options(dataset)

        def why_left_out(row: QuestionRow) -> str | None:
            if row.outcome in NON_OUTCOMES:
                return "that are annulled or disputed"
            if row.terms.key in gained_options:
                return "that gained an option after they opened"
            if row.known_at and row.terms.opens_at and row.known_at <= row.terms.opens_at:
                return "whose outcome was known when they opened"
            if asks_all:
                return None
            if has_outcomes and not row.outcome:
                return "with no outcome yet"
            if row.terms.opens_at is None:
                return "with no opens_at"
            return f"that opened by the latest cut-off, {cutoff:%Y-%m-%d}" if row.terms.opens_at <= cutoff else None

        self._rows = [_with_background(row, dataset) for row in rows if why_left_out(row) is None]
        left_out = Counter(filter(None, map(why_left_out, rows)))
        self.notes = [*dataset.notes, *(f"Left out {count:,} question(s) {why}." for why, count in left_out.items())]
        if not self._rows:
            advice = [] if asks_all or not rows else ["To ask those that a model may know about, add --all-questions."]
            raise InputError(*self.notes, "There is no question to ask.", *advice)
        if self._shows_price and not any(row.terms.baseline for row in self._rows):
            raise InputError(f"--show-price: no question has a price. {NAMING_A_PRICE}")
        self._choose_reference()

    def _choose_reference(self) -> None:
        """Name the baselines as a forecaster, unless none is on the board that `score` gives, which would be empty."""
        is_numeric = is_decided_by_ranges((row.terms.type, row.terms.weight, row.outcome) for row in self._rows)
        on_board = [row for row in self._rows if type_of(row.terms).takes_quantiles == is_numeric]
        if not is_numeric and (numeric := len(self._rows) - len(on_board)):
            self.notes.append(f"To score the {counted(numeric, 'numeric question')}, give `score` --metric wis.")
        scored = [row for row in on_board if row.outcome and row.terms.weight] or on_board
        sources = [row.terms.baseline_source for row in scored if row.terms.baseline]
        if not sources:
            unranked = "With no baseline, numeric questions score the models but rank none of them."
            no_market = f"No scored question has a price, so the board will have no market to beat. {NAMING_A_PRICE}"
            self.notes.append(unranked if is_numeric else no_market)
            return
        are_prices = all(re.search("price|market", each, re.I) for each in sources)
        self._reference = MARKET_PRICE if are_prices else OTHER_BASELINE
        if unpriced := sum(not row.terms.baseline for row in on_board):
            self.notes.append(
                f"{counted(unpriced, 'question')} with no price will be left out of the board against the price. "
                "--tag or --where can spare their calls."
            )

    def works(self) -> list[Work]:
        questions = [_at_its_opening(row) for row in self._rows]
        return [Work(model, deque(questions)) for model in self._models]

    def prepare(self, work: Work) -> None:
        """Do nothing, since the attributes are written with the answers."""

    def deliver(self, model: Model, asked: Asked, answer: Answer) -> bool:
        self._answers[model.name, asked.terms.key] = answer
        return True

    def finish(self) -> list[str]:
        """Write the answers, and return what to do with them."""
        if not self._answers:
            return [f"There is no forecast to write to {self._out}."]
        rows = [{name: written_cell(value) for name, value in row.items()} for row in self._table()]
        header = dict.fromkeys(name for row in rows for name in row)
        filled = {name for row in rows for name, cell in row.items() if cell not in ("", USUAL_CELLS.get(name))}
        draft = self._out.with_suffix(".part")
        with draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, [name for name in header if name in filled], extrasaction="ignore")
            writer.writeheader()
            writer.writerows({name: neutralise(cell) for name, cell in row.items()} for row in rows)
        draft.replace(self._out)
        answered = {name for name, _ in self._answers}
        absent = [model.name for model in self._models if model.name not in answered]
        return [
            *([f"With no forecast at all, {quoted(absent)} will not be on the board."] if absent else []),
            f"Wrote {counted(len(self._answers), 'forecast')} to {self._out}.",
            *self._next_steps(),
        ]

    def _next_steps(self) -> list[str]:
        # A gap is filled by the baseline, which is the price. With no floor, failing would be the way to match it.
        rules = [*(["--reference", self._reference] if self._reference else []), "--min-coverage", str(LEAST_COVERAGE)]
        arguments = shlex.join([str(self._out), *rules])
        waiting = (
            "No question has an outcome yet. Once your files have them, run the same command again, which pays for "
            "no reply twice. Or give a table of them, with --questions FILE, to one of these:"
        )
        return [
            "To see the board, or to publish it:" if any(row.outcome for row in self._rows) else waiting,
            f"brierboard score {arguments}",
            f"brierboard publish {arguments} --out site",
        ]

    def _table(self) -> Iterator[dict[str, Any]]:
        for row in self._rows:
            terms = {name: getattr(row.terms, name) for name in TERM_NAMES if name != "key"}
            question = terms | {"outcome": row.outcome, "known_at": row.known_at}
            answers = {model.name: self._answers.get((model.name, row.terms.key)) for model in self._models}
            if self._reference and row.terms.baseline:
                answers[self._reference] = Answer(row.terms.baseline, "")
            given = {name: answer for name, answer in answers.items() if answer}
            # A question that nobody answered keeps one row, with no forecast, so that it counts against coverage.
            for name, answer in (given or {self._models[0].name: Answer((), "")}).items():
                said = {"forecaster": name, "question": row.terms.key, "forecast": answer.values}
                attributes = {HEADER_PREFIX + each: value for each, value in self._attributes.get(name, {}).items()}
                yield said | {"rationale": answer.reasoning} | question | attributes


def _check_models(models: Sequence[Model]) -> None:
    if lacking := [model.name for model in models if "knowledge_cutoff" not in model.attributes]:
        raise InputError(f"A backtest needs a knowledge_cutoff, such as 2025-03, for {quoted(lacking)}.")
    for model in models:
        if folded(model.name) in (folded(MARKET_PRICE), folded(OTHER_BASELINE)):
            raise InputError(f"'{model.name}' is the name of the reference. Give that model another.")


def _check_is_ours(out: Path) -> None:
    if out.suffix.lower() != ".csv":
        raise InputError(f"--out: give a name that ends in .csv, not '{out.name}'.")
    if out.exists():
        with out.open(errors="replace") as file:
            header = file.readline()
        if header and OWN_HEADER not in header:
            raise InputError(f"--out: {out} exists, and `ask` did not write it. Give another name.")


def _with_openings(dataset: Dataset) -> Iterator[QuestionRow]:
    """Yield the questions. One with no opening time opened at its first forecast, as on a board."""
    firsts = first_forecast_times(len(dataset.questions), dataset.log).tolist()
    for row, first in zip(dataset.questions, firsts, strict=True):
        opens_at = row.terms.opens_at or (None if first == NEVER else from_microseconds(first))
        is_in_time = opens_at and (row.terms.closes_at is None or opens_at < row.terms.closes_at)
        yield replace(row, terms=replace(row.terms, opens_at=opens_at)) if is_in_time else row


def _with_background(row: QuestionRow, dataset: Dataset) -> QuestionRow:
    """Add a question's background to its criteria, which in ForecastBench are often only a link to the market."""
    criteria = "\n\n".join(filter(None, [row.terms.criteria, dataset.backgrounds.get(row.terms.key)]))
    return replace(row, terms=replace(row.terms, criteria=criteria[: TEXT_LIMITS["criteria"]]))


def _gained_options(dataset: Dataset) -> set[str]:
    """Return the keys of the questions to which an option was added. Its wording could give the outcome away."""
    log = dataset.log
    marks_before = np.concatenate([[0], (log.values == NOT_OFFERED).cumsum()])
    is_marked = marks_before[log.start + log.length] > marks_before[log.start]
    return {dataset.questions[place].terms.key for place in np.unique(log.question[is_marked])}


def _at_its_opening(row: QuestionRow) -> Asked:
    terms = as_first_asked(row.terms, row.amendments)
    return Asked(terms, terms.opens_at.astimezone(terms.zone).date() if terms.opens_at else None)
