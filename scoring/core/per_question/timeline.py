"""Whose forecasts stand together at each moment. One sort serves the peer score and the crowd."""

from functools import cached_property

import numpy as np

from scoring.core.arrays import magnitude_bands, order_by, running_sums
from scoring.core.inputs import Bools, Floats, Ints
from scoring.core.per_question.spans import Spans, run_starts


class Timeline:
    """The arrivals and departures of the competing spans, in order of question and time.

    A stretch runs from one event to the next. Everyone has left by a question's last event, so running
    counts return to 0 by themselves. Running sums of floats do not, and are begun afresh with each question.

    Per event: `row` is its span, `sign` is +1 or -1, and `standing` and `duration` describe the stretch after it.
    Per competing span: `arrival` and `departure` are the numbers of its two events.
    """

    def __init__(self, spans: Spans, outsiders: tuple[int, ...]) -> None:
        self.spans = spans
        self.rows = np.flatnonzero(~np.isin(spans.entrant, outsiders))
        count = len(self.rows)
        question = np.tile(spans.question[self.rows], 2)
        time = np.concatenate([spans.begin[self.rows], spans.end[self.rows]])
        order = order_by(question, time)
        self.question, self.time = question[order], time[order]
        self.row = np.tile(self.rows, 2)[order]
        self.sign = np.where(order < count, 1, -1).astype(np.int32)
        self.standing = self.sign.cumsum()
        self.duration = np.diff(self.time, append=0) * (self.standing > 0)
        position = np.empty_like(order)
        position[order] = np.arange(len(order))
        self.arrival, self.departure = position[:count], position[count:]
        is_first_event = run_starts(self.question)
        self._edges = [*np.flatnonzero(is_first_event).tolist(), len(order)]
        self._arrives_first = is_first_event[self.arrival]

    def peer(self, loss: Floats) -> tuple[Floats, Bools]:
        """Return each span's integral of (the others' mean loss - its own), and whether any other stood.

        With n standing and their losses summing to S, the integrand is S / (n - 1) - own * n / (n - 1).
        Infinite losses are left out of the sums, and put back at the end.
        """
        infinite = np.isinf(loss)
        finite = np.where(infinite, 0, loss)
        field = np.zeros(len(loss))
        for in_band in magnitude_bands(finite):
            total = running_sums(self.sign * (finite * in_band)[self.row], self._edges)
            # Once the last of a band has left, what remains of its total is rounding error.
            total[self._count_standing(in_band) == 0] = 0
            field += self._integral(total * self._weight_per_rival)
        lead = field - finite * self._own_weight
        compared = self._holds_at_any_time(self._is_shared)
        if infinite.any():
            infinities = self._count_standing(infinite)
            lead[self._holds_at_any_time(self._is_shared & (infinities > 0))] = np.inf
            lead[infinite & compared] = -np.inf
            # Infinity less infinity is no number.
            lead[infinite & self._holds_at_any_time(self._is_shared & (infinities > 1))] = np.nan
        return lead, compared

    @cached_property
    def _is_shared(self) -> Bools:
        return (self.standing > 1) & (self.duration > 0)

    @cached_property
    def _weight_per_rival(self) -> Floats:
        """Each stretch's share of its question's time, over n - 1."""
        share = self._is_shared * self.duration / self.spans.lengths[self.question]
        return share / np.maximum(self.standing - 1, 1)

    @cached_property
    def _own_weight(self) -> Floats:
        return self._integral(self.standing * self._weight_per_rival)

    def _count_standing(self, chosen: Bools) -> Ints:
        """Count the chosen spans that stand in each stretch."""
        return (self.sign * chosen[self.row]).cumsum()

    def _integral(self, per_stretch: Floats) -> Floats:
        """Return each span's sum over the stretches in which it stands."""
        running = running_sums(per_stretch, self._edges)
        before_arrival = np.where(self._arrives_first, 0, running[self.arrival - 1])
        totals = np.zeros(len(self.spans.entrant))
        totals[self.rows] = running[self.departure - 1] - before_arrival
        return totals

    def _holds_at_any_time(self, per_stretch: Bools) -> Bools:
        """Mark each span for which this holds in any stretch in which it stands."""
        running = np.concatenate([[0], per_stretch.cumsum()])
        found = np.zeros(len(self.spans.entrant), dtype=bool)
        found[self.rows] = running[self.departure] > running[self.arrival]
        return found
