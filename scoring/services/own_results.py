"""How one person did, in sentences. The figures are those of their report card on the published board."""

from collections.abc import Sequence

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


class OwnResults:
    def __init__(self, participant: Participant, questions: Sequence[Question]) -> None:
        boards = participant.tournament.boards
        self.participant, self.board = participant, main_board(boards.get(is_primary=True))
        self._scores = self._scores_on(self.board, questions)
        ranges = [each for each in questions if each.kind.takes_quantiles and each.pk not in self._scores]
        if ranges and (for_ranges := boards.filter(metric__in=NUMERIC_METRICS).first()):
            self._scores |= self._scores_on(for_ranges, ranges)

    def on(self, question: Question) -> list[str]:
        is_corrected = question.resolutions.exclude(outcome__in=["", "disputed"]).count() > 1
        outcome = one_line(outcome_phrase(question.terms, question.outcome))
        return [
            f"{'Corrected outcome' if is_corrected else 'Outcome'}: {outcome}. {self._last_forecast(question)}",
            self._scores.get(question.pk, "It is not in your score."),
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

    def _scores_on(self, board: Board, questions: Sequence[Question]) -> dict[int, str]:
        """Return a sentence, by id, for each question that the board scored with its present outcome."""
        if board.published is None:
            return {}
        scored = scored_questions(board.published)
        resolutions = {question.resolution_id for question in scored}
        wanted = {question.key: question.pk for question in questions if question.resolution_id in resolutions}
        if not wanted:
            return {}
        lines = Ledgers(board.published, scored).of([self.participant.pk]).lines(self.participant.pk)
        opponent = one_line(board.reference.name) if board.reference else "the baseline"
        return {wanted[line["question"]]: _score(line, opponent) for line in lines if line["question"] in wanted}


def _score(line: Line, opponent: str) -> str:
    against = "" if line["baseline_loss"] is None else f", against {score_text(line['baseline_loss'])} for {opponent}"
    coverage = percent_text(line["coverage"])
    caveat = "" if coverage == "100%" else f" You had a forecast for {coverage} of the scored time."
    return f"Your loss: {score_text(line['loss'])}{against}.{caveat}"
