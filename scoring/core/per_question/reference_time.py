"""Results on only the time for which the reference had a forecast standing.

Time is measured by a clock that runs only then. With F(t) the reference's covered time up to t, and L the length of the
scored period, a span from b to e becomes one from F(b) to F(e), in a period of length F(L) and weight w F(L) / L.
"""

from dataclasses import replace

import numpy as np

from scoring.core.inputs import Ints
from scoring.core.per_question.results import CELL, Results, by_question
from scoring.core.per_question.spans import Spans


class ReferenceClock:
    """A clock that runs only while the reference has a forecast standing.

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
