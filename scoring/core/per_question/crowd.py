"""The crowd's forecast: at each moment, the median or the mean of those that stand, number by number."""

from dataclasses import replace

import numpy as np

from markets.domain.log import Log
from markets.domain.types.base import QuestionType
from scoring.core.inputs import CROWD, Floats, Ints, Question
from scoring.core.per_question.blocks import split_into_blocks
from scoring.core.per_question.periods import ScoredPeriod
from scoring.core.per_question.spans import Spans, standing_spans
from scoring.core.per_question.timeline import Timeline

# Sums of this many bits fit in 64, for up to eight million standing forecasts.
DIGIT_BITS = 40


def crowd_spans(kind: QuestionType, timeline: Timeline) -> Spans:
    """Return the crowd's forecasts, as one span for each stretch in which any forecast stands.

    Like anyone's, its probabilities need not sum to 1.
    """
    stretches = np.flatnonzero(timeline.duration > 0)
    values = _averages(kind, normalised(kind, timeline.spans).values, timeline, stretches)
    if _sums_to_one(kind, values):
        # Three people, each certain of a different option, have medians of 0: that crowd favours none.
        values[~values.any(axis=1)] = 1
    begin = timeline.time[stretches]
    return Spans(
        row=stretches,
        question=timeline.question[stretches],
        entrant=np.full(len(stretches), CROWD),
        begin=begin,
        end=begin + timeline.duration[stretches],
        values=values,
        lengths=timeline.spans.lengths,
    )


def normalised(kind: QuestionType, spans: Spans) -> Spans:
    if not _sums_to_one(kind, spans.values):
        return spans
    return replace(spans, values=spans.values / spans.values.sum(axis=1, keepdims=True))


def _sums_to_one(kind: QuestionType, values: Floats) -> bool:
    """Tell whether each row is a whole distribution.

    A single probability leaves its complement unsaid.
    """
    return not kind.takes_quantiles and values.shape[1] > 1


def _averages(kind: QuestionType, forecasts: Floats, timeline: Timeline, stretches: Ints) -> Floats:
    standing = timeline.standing[stretches]
    if kind.crowd_average == "median" and standing.sum() == len(timeline.rows):
        # Each forecast stands in just one stretch, as they do at a fixed horizon.
        return _medians_of_runs(forecasts[timeline.row[timeline.sign > 0]], standing)
    average = {"median": _medians, "mean": _means}[kind.crowd_average]
    values = np.empty((len(stretches), forecasts.shape[1]))
    for column, stated in enumerate(forecasts.T):
        values[:, column] = average(np.ascontiguousarray(stated), timeline, stretches)
    return values


def _medians_of_runs(forecasts: Floats, lengths: Ints) -> Floats:
    """Return the medians of each run of consecutive rows.

    Runs of one length make an array, which is sorted in one go.
    """
    starts = lengths.cumsum() - lengths
    medians = np.empty((len(lengths), forecasts.shape[1]))
    for length in np.unique(lengths).tolist():
        runs = np.flatnonzero(lengths == length)
        rising = np.sort(forecasts[starts[runs, None] + np.arange(length)], axis=1)
        medians[runs] = (rising[:, (length - 1) // 2] + rising[:, length // 2]) / 2
    return medians


def _means(probabilities: Floats, timeline: Timeline, stretches: Ints) -> Floats:
    """Return each stretch's mean, from a running total over arrivals and departures.

    In floating point, departures would leave rounding errors behind, and log loss would tell those from a true 0.
    So the probabilities are written in base 2^DIGIT_BITS, and each digit is totalled exactly, as an integer.
    """
    total = np.zeros(len(stretches))
    remainder, exponent = probabilities, 0
    while remainder.any():
        remainder, digit = np.modf(remainder * 2.0**DIGIT_BITS)
        exponent -= DIGIT_BITS
        running_total = (digit.astype(np.int64)[timeline.row] * timeline.sign).cumsum()
        total += np.ldexp(running_total[stretches], exponent)
    return total / timeline.standing[stretches]


def _medians(stated: Floats, timeline: Timeline, stretches: Ints) -> Floats:
    """Return each stretch's median: the middle value, or the mean of the two middle ones."""
    standing = timeline.standing[stretches]
    even = np.flatnonzero(standing % 2 == 0)
    # One query for each stretch's lower middle, then one for the upper middle of those that have two.
    events_so_far = np.concatenate([stretches, stretches[even]]) + 1
    ranks = np.concatenate([(standing - 1) // 2, standing[even] // 2])
    distinct, codes = np.unique(stated, return_inverse=True)
    found = distinct[_order_statistics(codes[timeline.row], timeline.sign, events_so_far, ranks)]
    medians, upper_middle = np.split(found, [len(stretches)])
    medians[even] = (medians[even] + upper_middle) / 2
    return medians


def _order_statistics(codes: Ints, sign: np.ndarray, after: Ints, ranks: Ints) -> np.ndarray:
    """Return, for each query, the `rank`-th smallest code (from 0) present after that many events.

    A wavelet matrix (Claude, Navarro and Ordóñez, 2015) answers all queries together, one bit of the answer per
    pass. Each pass moves the events whose bit is 0 ahead of the others. Every code's arrivals and departures cancel,
    so a running sum up to a query's position counts only the codes that share the query's bits so far.
    """
    symbols, position, rank = codes.astype(np.int32), after.astype(np.int32), ranks.astype(np.int32)
    answer = np.zeros(len(rank), dtype=np.int32)
    zeros_before, present_before = np.zeros((2, len(symbols) + 1), dtype=np.int32)
    for bit in reversed(range(int(symbols.max(initial=0)).bit_length())):
        is_zero = symbols & (1 << bit) == 0
        np.cumsum(is_zero, out=zeros_before[1:])
        np.cumsum(sign * is_zero, out=present_before[1:])
        present, zeros = present_before.take(position), zeros_before.take(position)
        # The answer's bit is 1 if too few of those present have a 0 to reach its rank.
        is_one = rank >= present
        rank -= present * is_one
        # A query moves with its events: to `zeros`, or past all the zeros to `position - zeros`.
        position = zeros + is_one * (zeros_before[-1] + position - 2 * zeros)
        answer = 2 * answer + is_one
        order = np.concatenate([np.flatnonzero(is_zero), np.flatnonzero(~is_zero)])
        symbols, sign = symbols.take(order), sign.take(order)
    return answer


def crowd_history(question: Question, forecasts: Log, outsiders: tuple[int, ...], start: int, end: int) -> Spans:
    """Return the crowd's forecasts on one question, whether or not it has resolved.

    They run from `start` to `end`, both included, with times counted from `start`.
    """
    # If the last option happens, no probability moves to an option that was added later.
    outcome = question.width - 1 if question.outcome is None else question.outcome
    [block] = split_into_blocks([replace(question, status="resolved", outcome=outcome)], forecasts)
    spans = standing_spans(block, [ScoredPeriod(start=start, length=end - start + 1)])
    return normalised(block.type, crowd_spans(block.type, Timeline(spans, outsiders)))
