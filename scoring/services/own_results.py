"""How one person did, in figures and in sentences, as their report card on the published board has it."""

from collections.abc import Sequence
from typing import NamedTuple

from django.urls import reverse

from markets.domain.phrases import forecast_phrase, outcome_phrase
from markets.domain.plain_messages import one_line
from markets.models import Forecast, Participant, Question
from markets.models.forecasts import too_late
from scoring.core.metrics import NUMERIC_METRICS
from scoring.core.outputs import Line
from scoring.models import Board
from scoring.presenting.formats import percent_text, score_text
from scoring.services.ledgers import Ledgers, scored_questions
from scoring.services.reading import main_board, read_board


class Scored(NamedTuple):
    """Someone's line on a question, and the board that it is from."""

    line: Line
    board: Board


class OwnResults:
    """`scored` has, by id, each of the questions that a board has scored for them with its present outcome."""

    def __init__(self, participant: Participant, questions: Sequence[Question]) -> None:
        boards = participant.tournament.boards
        self.participant, self.board = participant, main_board(boards.get(is_primary=True))
        self.scored = self._scored_on(self.board, questions)
        ranges = [each for each in questions if each.kind.takes_quantiles and each.pk not in self.scored]
        if ranges and (for_ranges := boards.filter(metric__in=NUMERIC_METRICS).first()):
            self.scored |= self._scored_on(for_ranges, ranges)

    def on(self, question: Question) -> list[str]:
        is_corrected = question.resolutions.exclude(outcome__in=["", "disputed"]).count() > 1
        outcome = one_line(outcome_phrase(question.terms, question.outcome))
        return [
            f"{'Corrected outcome' if is_corrected else 'Outcome'}: {outcome}. {self._last_forecast(question)}",
            _score(self.scored[question.pk]) if question.pk in self.scored else "It is not in your score.",
        ]

    def standing(self) -> str | None:
        entries = read_board(self.board, self.board.published)["entries"]
        own = next((entry for entry in entries if entry["entrant"] == self.participant.pk), None)
        if own is None:
            return None
        ranked = sum(entry["rank"] is not None for entry in entries)
        rank = f"ranked {own['rank']} of {ranked}" if own["rank"] else "unranked"
        return f"you are {rank}, with a score of {score_text(own['score'])}"

    def report_path(self) -> str:
        return reverse("report", args=[self.participant.tournament.slug, self.board.slug, self.participant.pk])

    def _last_forecast(self, question: Question) -> str:
        own = Forecast.objects.filter(question=question, participant=self.participant)
        last = own.exclude(too_late(question)).in_order().last()
        if last is None:
            return "Your forecast came after the outcome was knowable."
        if not last.stated:
            return "You had withdrawn."
        return f"Your last forecast: {one_line(forecast_phrase(question.terms, last.stated))}."

    def _scored_on(self, board: Board, questions: Sequence[Question]) -> dict[int, Scored]:
        if board.published is None:
            return {}
        # On an adjusted board, it takes all the questions to tell which of them count for someone.
        keys = None if board.missing == "adjusted" else [question.key for question in questions]
        scored = scored_questions(board.published, keys)
        resolutions = {question.resolution_id for question in scored}
        wanted = {question.key: question.pk for question in questions if question.resolution_id in resolutions}
        if not wanted:
            return {}
        lines = Ledgers(board.published, scored).of([self.participant.pk]).lines(self.participant.pk)
        return {wanted[line["question"]]: Scored(line, board) for line in lines if line["question"] in wanted}


def _score(scored: Scored) -> str:
    line, reference = scored.line, scored.board.reference
    opponent = one_line(reference.name) if reference else "the baseline"
    against = "" if line["baseline_loss"] is None else f", against {score_text(line['baseline_loss'])} for {opponent}"
    coverage = percent_text(line["coverage"])
    caveat = "" if coverage == "100%" else f" You had a forecast for {coverage} of the scored time."
    return f"Your loss: {score_text(line['loss'])}{against}.{caveat}"
