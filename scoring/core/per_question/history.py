"""The crowd on one question over time, whether or not it has resolved."""

from dataclasses import replace

from markets.domain.log import Log
from scoring.core.inputs import Question
from scoring.core.per_question.blocks import split_into_blocks
from scoring.core.per_question.crowd import crowd_spans, normalised
from scoring.core.per_question.periods import ScoredPeriod
from scoring.core.per_question.spans import Spans, standing_spans
from scoring.core.per_question.timeline import Timeline


def crowd_history(question: Question, forecasts: Log, outsiders: tuple[int, ...], start: int, end: int) -> Spans:
    """Return the crowd's forecasts on one question, whether or not it has resolved.

    They run from `start` to `end`, both included, with times counted from `start`.
    """
    # If the last option happens, no probability moves to an option that was added later.
    outcome = question.width - 1 if question.outcome is None else question.outcome
    [block] = split_into_blocks([replace(question, status="resolved", outcome=outcome)], forecasts)
    spans = standing_spans(block, [ScoredPeriod(start=start, length=end - start + 1)])
    return normalised(block.type, crowd_spans(block.type, Timeline(spans, outsiders)))
