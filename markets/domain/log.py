"""Many forecasts as arrays: what the file readers and the database both give, and scoring reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

NO_TIME = int(np.iinfo(np.int64).min)
Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Log:
    """A table of forecasts, with one row per submission in order of arrival.

    `time` is in microseconds since 1970, or NO_TIME.

    A row's values are `values[start : start + length]`. A withdrawal has none.
    `id` is the database's or, for a file, the row's place in this log.
    """

    id: Ints
    question: Ints
    forecaster: Ints
    time: Ints
    start: Ints
    length: Ints
    values: NDArray[np.float64]

    @classmethod
    def end_to_end(cls, question: Ints, forecaster: Ints, time: Ints, length: Ints, values: np.ndarray) -> "Log":
        question, forecaster, time, length = (
            np.asarray(column, dtype=np.int64) for column in (question, forecaster, time, length)
        )
        return cls(np.arange(len(question)), question, forecaster, time, length.cumsum() - length, length, values)

    def __len__(self) -> int:
        return len(self.question)

    def take(self, rows: np.ndarray) -> "Log":
        columns = ("id", "question", "forecaster", "time", "start", "length")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def renumbered(self, questions: Sequence[int]) -> "Log":
        """Number each question by its position in this rising list, which must hold them all."""
        return replace(self, question=np.searchsorted(questions, self.question))

    def values_of(self, row: int) -> list[float]:
        return self.values[self.start[row] : self.start[row] + self.length[row]].tolist()

    def all_values(self) -> list[list[float]]:
        spans = zip(self.start.tolist(), (self.start + self.length).tolist(), strict=True)
        return [self.values[start:end].tolist() for start, end in spans]

    def packed_values(self) -> list[bytes]:
        data = self.values.astype("<f8").tobytes()
        starts, ends = (self.start * 8).tolist(), ((self.start + self.length) * 8).tolist()
        return [data[start:end] for start, end in zip(starts, ends, strict=True)]


def cut_into_batches(sizes: Sequence[int], most: int) -> Iterator[slice]:
    """Yield slices of items whose sizes add up to `most` or less.

    A larger item is a batch by itself.
    """
    start = total = 0
    for place, size in enumerate(sizes):
        if place > start and total + size > most:
            yield slice(start, place)
            start, total = place, 0
        total += size
    if sizes:
        yield slice(start, len(sizes))
