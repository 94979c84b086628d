"""How long each forecast stood within the scored period of its question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scoring.core.inputs import Bools, Floats, Ints
from scoring.core.per_question.blocks import Block
from scoring.core.per_question.periods import ScoredPeriod


@dataclass(frozen=True)
class Spans:
    """Forecasts that stood for some time, by question and entrant.

    `begin` and `end` count from the period's start and stay integers, so that full coverage is exactly 1.
    `lengths` has one row per question of the block.
    """

    row: Ints
    question: Ints
    entrant: Ints
    begin: Ints
    end: Ints
    values: Floats
    lengths: Ints

    @property
    def share(self) -> Floats:
        return (self.end - self.begin) / self.lengths[self.question]


def run_starts(*columns: np.ndarray) -> Bools:
    """Mark each row that differs from the one before in any column."""
    starts = np.zeros(len(columns[0]), dtype=bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def standing_spans(block: Block, periods: Sequence[ScoredPeriod]) -> Spans:
    """Return the span for which each of a block's forecasts stood.

    A forecast stands from its own time, or the period's start, until its author's next submission
    or the period's end.
    """
    lengths = np.array([period.length for period in periods])
    start = np.array([period.start for period in periods])[block.question]
    is_scored = np.array([not period.reason for period in periods])[block.question]
    length = lengths[block.question]
    begin = np.clip(block.time, start, start + length) - start
    is_authors_last = np.roll(run_starts(block.question, block.entrant), -1)
    end = np.where(is_authors_last, length, np.roll(begin, -1))
    stood = (end > begin) & ~block.withdrawn & is_scored
    return Spans(
        row=block.row[stood],
        question=block.question[stood],
        entrant=block.entrant[stood],
        begin=begin[stood],
        end=end[stood],
        values=block.values[stood],
        lengths=lengths,
    )
