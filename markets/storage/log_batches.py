"""Reading the forecasts on any number of questions, in batches of about one size."""

from collections.abc import Iterator, Sequence

from markets.domain.batches import cut_into_batches
from markets.domain.log import Log
from markets.storage.bulk import count_forecasts, read_log

# Bounds memory, and keeps the arrays small enough for the processor's cache.
FORECASTS_PER_BATCH = 30_000
# A question takes about as much room as this many of its forecasts.
SIZE_OF_A_QUESTION = 5


def read_in_batches(question_ids: Sequence[int], up_to_id: int | None = None) -> Iterator[tuple[slice, Log]]:
    """Yield each batch's slice of `question_ids`, which must be rising, and its forecasts.

    The forecasts' questions are numbered within the batch.
    """
    counts = count_forecasts(question_ids)
    sizes = [counts[pk] + SIZE_OF_A_QUESTION for pk in question_ids]
    for place in cut_into_batches(sizes, FORECASTS_PER_BATCH):
        ids = question_ids[place]
        yield place, read_log(ids, None, up_to_id).renumbered(ids)
