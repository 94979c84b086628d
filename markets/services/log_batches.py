"""Reads the forecasts on any number of questions, in batches of about one size."""

from collections.abc import Iterator, Sequence

from markets.domain.log import Log
from markets.services.bulk import read_log

# Bounds memory, and keeps the arrays small enough for the processor's cache.
FORECASTS_PER_BATCH = 30_000
MOST_QUESTIONS_PER_BATCH = 4000


class BatchReader:
    """Each batch is sized by how many forecasts the questions of the one before had."""

    def __init__(self, up_to_id: int | None = None) -> None:
        self._up_to_id, self._size = up_to_id, 8

    def batches(self, question_ids: Sequence[int]) -> Iterator[tuple[slice, Log]]:
        """Each batch's place among these rising ids, and its forecasts, whose questions are numbered within it."""
        start = 0
        while start < len(question_ids):
            place = slice(start, start + self._size)
            ids = question_ids[place]
            forecasts = read_log(ids, None, self._up_to_id).renumbered(ids)
            fitting = len(ids) * FORECASTS_PER_BATCH // (len(forecasts) + 1)
            self._size = max(1, min(fitting, 8 * self._size, MOST_QUESTIONS_PER_BATCH))
            start += len(ids)
            yield place, forecasts
