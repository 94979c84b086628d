"""The list of questions, and each question's page with its unsealed forecasts."""

import math
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from django.core.paginator import Page

from brierboard.publishing.contents import Contents, Text
from brierboard.publishing.rendering import File, Renderer
from markets.domain.history import is_in_time, last_moment_in_time
from markets.domain.later_options import NOT_OFFERED, to_plain_forecast
from markets.domain.log import NO_TIME, Ints, Log
from markets.domain.times import from_microseconds, to_microseconds
from markets.domain.types import type_of
from markets.domain.types.base import QuestionType
from markets.domain.validity import status_of
from markets.files.dataset import QuestionRow
from scoring.core.figures import Json
from scoring.presenting.charts.figure import Figure
from scoring.presenting.charts.over_time import MOST_STEPS, Prices, history_figure
from scoring.presenting.crowd import MOST_SEARCHED, Crowd, describe_crowd, standing_forecasts

QUESTIONS_PER_PAGE, FORECASTS_PER_PAGE = 500, 50
# Millions of bare numbers would make most of a site's files. The cards and the chart have what counted.
MOST_LISTED_WITHOUT_TEXT = 200


@dataclass(frozen=True)
class ShownQuestion:
    """A question, under the names that a stored one gives the templates."""

    row: QuestionRow
    id: int
    is_open: bool

    def __getattr__(self, name: str) -> Any:
        return getattr(self.row if hasattr(self.row, name) else self.row.terms, name)

    @property
    def kind(self) -> QuestionType:
        return type_of(self.row.terms)

    @property
    def status(self) -> str:
        return status_of(self.row.outcome) if self.row.outcome else "open" if self.is_open else "closed"

    def get_absolute_url(self) -> str:
        return f"/q/{self.id}/"


class QuestionPages:
    def __init__(self, site: Renderer, contents: Contents) -> None:
        self._site, self._contents = site, contents
        self.questions = [
            ShownQuestion(row, contents.ids[key], contents.is_open(row)) for key, row in contents.questions.items()
        ]

    def list_pages(self) -> list[File]:
        def deadline(question: ShownQuestion) -> tuple[float, int]:
            return question.closes_at.timestamp() if question.closes_at else -math.inf, question.id

        def rows(page: Page) -> Json:
            return {"tab": "questions", "rows": [(question, None) for question in page]}

        latest_first = sorted(self.questions, key=deadline, reverse=True)
        return self._site.pages("markets/pages/questions.html", "/questions/", latest_first, QUESTIONS_PER_PAGE, rows)

    def pages_of(self, question: ShownQuestion) -> list[File]:
        context = {
            "tab": "questions",
            "question": question,
            "amendments": question.amendments,
            "resolutions": question.resolutions[::-1],
        }
        listed = []
        if not self._contents.is_sealed(question.row):
            log = self._contents.dataset.log.take(self._rows_by_question[question.id - 1])
            log = log.renumbered([question.id - 1])
            newest_first = np.argsort(log.time, kind="stable")[::-1]
            has_text = self._has_text[log.id[newest_first]]
            kept = newest_first[has_text | (np.arange(len(log)) < MOST_LISTED_WITHOUT_TEXT)]
            listed = [self._describe_forecast(question, log, row) for row in kept.tolist()]
            context |= {"unsealed": True, "unlisted": len(log) - len(listed)}
            context |= self._crowd_context(question, log, newest_first) if len(log) else {}
        address = question.get_absolute_url()
        return self._site.pages("scoring/question.html", address, listed, FORECASTS_PER_PAGE, lambda _: context)

    def _describe_forecast(self, question: ShownQuestion, log: Log, row: int) -> Json:
        time = int(log.time[row])
        submitted_at = None if time == NO_TIME else from_microseconds(time)
        return {
            "participant": {"name": self._contents.dataset.forecasters[log.forecaster[row]].name},
            "stated": _stated(question, log, row),
            "submitted_at": submitted_at,
            "is_too_late": submitted_at and not is_in_time(submitted_at, question.closes_at, question.known_at),
            **self._contents.texts.get(int(log.id[row]), Text())._asdict(),
        }

    def _crowd_context(self, question: ShownQuestion, log: Log, newest_first: Ints) -> Json:
        roles = self._contents.deciding.scored.roles
        crowd = describe_crowd(question.row, log, roles, self._end_of_chart(question, log))
        if crowd is None:
            return {}
        in_time = newest_first[log.time[newest_first] < to_microseconds(crowd.end)]
        if not question.kind.has_order:
            return {"crowd": crowd, "history": self._history(question, crowd, log.take(in_time[::-1]))}
        newest = ((int(log.forecaster[row]), _stated(question, log, row)) for row in in_time[:MOST_SEARCHED])
        return {"crowd": crowd, "standing_forecasts": standing_forecasts(newest)}

    def _end_of_chart(self, question: ShownQuestion, log: Log) -> datetime:
        """Return when the question ended, or else its last forecast's time. The clock would change the page daily."""
        end = last_moment_in_time(question.closes_at, question.known_at)
        return end if end and end <= self._contents.now else from_microseconds(max(int(log.time.max()), 0))

    def _history(self, question: ShownQuestion, crowd: Crowd, in_time: Log) -> Figure | None:
        if crowd.chart is None:
            return None
        prices = None
        if market := [each for each in self._markets if each in in_time.forecaster][:1]:
            own = np.flatnonzero(in_time.forecaster == market[0]).tolist()
            kept = dict.fromkeys([*own[:: math.ceil(len(own) / MOST_STEPS)], own[-1]])
            prices = Prices(market[0], [(int(in_time.time[row]), _stated(question, in_time, row)) for row in kept])
        return history_figure(question.terms, crowd.chart, self._names, prices)

    @cached_property
    def _names(self) -> dict[int, str]:
        return {position: person.name for position, person in enumerate(self._contents.dataset.forecasters)}

    @cached_property
    def _markets(self) -> list[int]:
        """Those whose forecasts can be drawn as the price: the reference, and then any market."""
        reference = self._contents.deciding.scored.roles.reference
        markets = [place for place, person in enumerate(self._contents.dataset.forecasters) if person.kind == "market"]
        return markets if reference is None else [reference, *markets]

    @cached_property
    def _has_text(self) -> np.ndarray:
        return np.isin(self._contents.dataset.log.id, list(self._contents.texts))

    @cached_property
    def _rows_by_question(self) -> list[Ints]:
        question = self._contents.dataset.log.question
        counts = np.bincount(question, minlength=len(self.questions))
        return np.split(np.argsort(question, kind="stable"), counts.cumsum()[:-1])


def _stated(question: ShownQuestion, log: Log, row: int) -> tuple[float, ...]:
    values = tuple(log.values_of(row))
    return to_plain_forecast(question.terms, values, question.outcome) if NOT_OFFERED in values else values
