"""Each entrant beside the reference: the gap between them, and results on its time alone."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from markets.domain.types import BINARY
from scoring.core.inputs import Floats, Ints, Records
from scoring.core.metrics.brier import Brier, brier_weight
from scoring.core.per_question.blocks import Block
from scoring.core.per_question.results import CELL, GAP, GAP_INTEGRALS, Results, by_question, records
from scoring.core.per_question.spans import Spans, run_starts
from scoring.core.rules import Rules

# A price that moves often meets every entrant's forecast, so the pairs can far outnumber the forecasts.
NUMBERS_AT_ONCE = 1_000_000


def measure_gaps(rules: Rules, block: Block, spans: Spans, reference: int) -> Records:
    """Return how far each entrant's probabilities lay from the reference's, while both stood.

    The gap between two forecasts is the total variation distance,

        gap = sum over the K outcomes of |p_k - r_k| / 2

    which for a yes-or-no question is |p - r|.
    """
    if block.type.takes_quantiles:
        return np.zeros(0, dtype=GAP)
    prices = np.flatnonzero(spans.entrant == reference)
    first_price, price_count = _overlapping_prices(spans, prices)
    meeting = np.flatnonzero((price_count > 0) & (spans.entrant != reference))
    if not len(meeting):
        return np.zeros(0, dtype=GAP)
    cases = block.cases(spans.question, spans.values)
    distribution = cases.distribution
    shown = (
        spans.values[:, 0] if block.type is BINARY else distribution[np.arange(len(spans.row)), cases.outcome_column]
    )

    is_brier = isinstance(rules.scoring_rule, Brier)
    if is_brier:
        chances = cases.event_chances()
        miss, other_miss = cases.events_happened() - chances, cases.events_otherwise() - chances

    def blend_terms(one: Ints, other: Ints) -> list[Floats]:
        """Return d^2, d (y - m) and its counterfactual for each pair of spans, summed over events as the loss is."""
        d = chances[one] - chances[other]
        weighted = d * brier_weight(cases, rules)
        return [(weighted * each).sum(axis=1) for each in (d, miss[other], other_miss[other])]

    def integrals(own: Ints) -> Floats:
        """Return an array with a row for each of the integrals, and a column for each of these spans."""
        counts = price_count[own]
        starts = counts.cumsum() - counts
        one = np.repeat(own, counts)
        other = prices[np.repeat(first_price[own] - starts, counts) + np.arange(len(one))]
        overlap = np.minimum(spans.end[one], spans.end[other]) - np.maximum(spans.begin[one], spans.begin[other])
        share = overlap / spans.lengths[spans.question[one]]
        gap = np.abs(distribution[one] - distribution[other]).sum(axis=1) / 2
        terms = (1, gap, shown[one], shown[other], *(blend_terms(one, other) if is_brier else (0, 0, 0)))
        return np.array([np.add.reduceat(share * each, starts) for each in terms])

    sizes = price_count[meeting] * distribution.shape[1]
    per_span = np.hstack([integrals(own) for own in _split_into_chunks(meeting, sizes)])
    question, entrant = spans.question[meeting], spans.entrant[meeting]
    firsts = np.flatnonzero(run_starts(question, entrant))
    per_cell = {name: np.add.reduceat(row, firsts) for name, row in zip(GAP_INTEGRALS, per_span, strict=True)}
    return records(GAP, question=block.members[question[firsts]], entrant=entrant[firsts], **per_cell)


def _overlapping_prices(spans: Spans, prices: Ints) -> tuple[Ints, Ints]:
    """Return, for each span, the first of the `prices` that overlaps it, and how many do.

    The prices are in order of time.
    """
    # Times are replaced by their ranks, so that a question and a time fit in one number.
    times = np.unique([spans.begin[prices], spans.end[prices]])
    question = spans.question * (len(times) + 1)
    begins = question[prices] + np.searchsorted(times, spans.begin[prices])
    ends = question[prices] + np.searchsorted(times, spans.end[prices])
    ended_before = np.searchsorted(ends, question + np.searchsorted(times, spans.begin, side="right"))
    begun_before_end = np.searchsorted(begins, question + np.searchsorted(times, spans.end))
    return ended_before, begun_before_end - ended_before


def _split_into_chunks(rows: Ints, sizes: Ints) -> Iterator[Ints]:
    portion = sizes.cumsum() // NUMBERS_AT_ONCE
    yield from np.split(rows, np.flatnonzero(np.diff(portion)) + 1)


class ReferenceClock:
    """A clock that runs only while the reference has a forecast standing.

    With F(t) the reference's covered time up to t, and L the length of the scored period, a span
    from b to e becomes one from F(b) to F(e), in a period of length F(L) and weight w F(L) / L.

    It serves the questions of one block that the reference covered in part. Elsewhere it would
    change nothing.
    """

    def __init__(self, spans: Spans, reference: int) -> None:
        own = spans.entrant == reference
        self._question, self._begin = spans.question[own], spans.begin[own]
        self._duration = spans.end[own] - self._begin
        self._covered = np.zeros_like(spans.lengths)
        np.add.at(self._covered, self._question, self._duration)
        self._is_partial = (self._covered > 0) & (self._covered < spans.lengths)

    def retimed(self, spans: Spans) -> Spans:
        """Return the spans on those questions that overlap the reference's, in the clock's time."""
        rows = np.flatnonzero(self._is_partial[spans.question])
        begin, end = (self._reading(spans.question[rows], time[rows]) for time in (spans.begin, spans.end))
        stood = end > begin
        rows, begin, end = rows[stood], begin[stood], end[stood]
        return Spans(
            spans.row[rows], spans.question[rows], spans.entrant[rows], begin, end, spans.values[rows], self._covered
        )

    def _reading(self, question: Ints, time: Ints) -> Ints:
        """Return F(t): the reference's earlier spans on that question, plus the elapsed part of the latest."""
        # Times are replaced by their ranks, so that a question and a time fit in one number.
        times = np.unique(self._begin)
        begins = self._question * (len(times) + 1) + np.searchsorted(times, self._begin)
        latest = np.searchsorted(begins, question * (len(times) + 1) + np.searchsorted(times, time)) - 1
        first = np.searchsorted(self._question, question)
        latest = np.maximum(latest, first)
        elapsed = self._duration.cumsum() - self._duration
        return elapsed[latest] - elapsed[first] + np.clip(time - self._begin[latest], 0, self._duration[latest])


def on_reference_time(results: Results, reference: int) -> Results:
    """Return the results with cells and weights by the reference's clock.

    A question that the reference skipped has neither.
    """
    own = results.cells.compress(results.cells["entrant"] == reference)
    coverage = np.zeros(len(results.summaries))
    coverage[own["question"]] = own["coverage"]
    summaries = results.summaries.copy()
    summaries["weight"] *= coverage
    is_whole = coverage > 0
    is_whole[results.retimed_cells["question"]] = False
    cells = [results.cells.compress(is_whole[results.cells["question"]]), results.retimed_cells]
    return replace(results, summaries=summaries, cells=by_question(CELL, cells))
