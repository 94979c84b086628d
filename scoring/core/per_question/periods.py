"""Which period of a question's life a board scores, at what weight, or why it leaves the question out."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from markets.domain.log import NO_TIME, Log
from scoring.core.inputs import NEVER, Ints, Question
from scoring.core.metrics.interval import interval_columns
from scoring.core.rules import Horizon, Rules

REASONS = (
    "",
    "other_tag",
    "unresolved",
    "annulled",
    "disputed",
    "other_type",
    "no_baseline",
    "level_missing",
    "zero_weight",
    "horizon_outside_window",
    "known_before_horizon",
    "no_price",
    "not_common",
)


class ScoredPeriod(NamedTuple):
    """The time for which a question is scored, or the `reason` why it is left out.

    It runs from `start` for `length` microseconds. An instant is a period one microsecond long.
    """

    reason: str = ""
    start: int = 0
    length: int = 1
    weight: float = 0.0


def default_interval_level(shapes: Collection[Sequence[float]]) -> float:
    """Choose the interval to report on questions with these quantile levels.

    It is 90% if any asks for that, and otherwise the widest that they ask for.
    """
    asked = {round(1 - 2 * tau, 9) for levels in shapes for tau in levels if tau < 0.5}
    levels = {level for level in asked if any(interval_columns(each, level) for each in shapes)}
    return Rules.level if Rules.level in levels else max(levels, default=Rules.level)


def first_forecast_times(questions: int, forecasts: Log) -> Ints:
    """Return the time of each question's first timed forecast, or NEVER."""
    timed = (forecasts.time != NO_TIME) & (forecasts.length > 0)
    firsts = np.full(questions, NEVER)
    np.minimum.at(firsts, forecasts.question[timed], forecasts.time[timed])
    return firsts


def fill_in_openings(questions: Sequence[Question], forecasts: Log) -> list[Question]:
    """Open each question that has no opening time at its first timed forecast."""
    if all(question.opens_at is not None for question in questions):
        return list(questions)
    firsts = first_forecast_times(len(questions), forecasts)
    settled = []
    for question, first in zip(questions, firsts.tolist(), strict=True):
        deadline = NEVER if question.closes_at is None else question.closes_at
        opens_at_first = question.opens_at is None and first < deadline
        settled.append(replace(question, opens_at=first) if opens_at_first else question)
    return settled


def scored_period(question: Question, rules: Rules) -> ScoredPeriod:
    """Return the period and weight at which the rules score a question, or why they leave it out.

    An instant has the question's full weight. A window ends at min(closes_at, known_at), and has
    the weight

        weight * (end - opens_at) / (closes_at - opens_at)

    so that a day counts the same whenever the question ends. Otherwise it would pay to overstate an early yes.
    """
    if not rules.selects(question.tags):
        return ScoredPeriod("other_tag")
    if question.status != "resolved":
        return ScoredPeriod(question.status)
    reason = rules.scoring_rule.why_left_out(question, rules)
    if question.lacks_baseline and reason != "other_type":
        return ScoredPeriod("no_baseline")
    if reason:
        return ScoredPeriod(reason)
    if question.weight == 0:
        return ScoredPeriod("zero_weight")
    opens_at, closes_at = question.opens_at, question.closes_at
    if closes_at is None:
        # With no deadline, the last forecast that counts is the one scored.
        return ScoredPeriod(start=NEVER, weight=question.weight)
    known_at = NEVER if question.known_at is None else question.known_at
    if rules.timing.anchor == "close":
        instant = _before_close(closes_at, question.extensions, rules.timing)
    elif opens_at is None:
        # No forecast is timed before the deadline, so those that count stand for the whole window.
        return ScoredPeriod(start=closes_at, weight=question.weight)
    elif rules.timing.anchor == "open":
        instant = opens_at + rules.timing.offset
    elif known_at <= opens_at:
        return ScoredPeriod("known_before_horizon")
    else:
        length = min(closes_at, known_at) - opens_at
        share_of_window = length / (closes_at - opens_at)
        return ScoredPeriod(start=opens_at, length=length, weight=question.weight * share_of_window)
    if instant > closes_at or (opens_at is not None and instant < opens_at):
        return ScoredPeriod("horizon_outside_window")
    if known_at < instant:
        return ScoredPeriod("known_before_horizon")
    return ScoredPeriod(start=instant, weight=question.weight)


def _before_close(closes_at: int, extensions: Sequence[tuple[int, int]], horizon: Horizon) -> int:
    """Return the instant that lies the horizon's offset before the deadline.

    An instant that had passed when the deadline was extended stays where it was.
    """
    for extended_at, earlier_deadline in extensions:
        if earlier_deadline - horizon.offset < extended_at:
            return earlier_deadline - horizon.offset
    return closes_at - horizon.offset
