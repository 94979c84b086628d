"""The probabilities that were stated and whether their events happened: what calibration is made from."""

import numpy as np

from markets.domain.types import BINARY
from scoring.core.inputs import Floats, Records
from scoring.core.per_question.blocks import Block
from scoring.core.per_question.results import STATEMENT, records
from scoring.core.per_question.spans import Spans, run_starts

# The one table that also gets a decomposition. That uses no bins, so it needs each probability as it was stated.
DECOMPOSED_TABLE = BINARY.calibration_table
# The 11 edges from 0% to 100%, and the 10 open intervals between them. No scheme of bins splits one of these.
POOLS = 21


def tenths(probability: Floats) -> Floats:
    """Return probabilities in tenths, rounded so that 0.7 and 1 - 0.3 fall on the same bin edge."""
    return np.round(probability * 10, 12)


def collect_statements(block: Block, spans: Spans) -> Records:
    if block.type.takes_quantiles:
        return np.zeros(0, dtype=STATEMENT)
    cases = block.cases(spans.question, spans.values)
    merge = _merge_repeats if cases.probability_type.calibration_table == DECOMPOSED_TABLE else _pool_within_bins
    statements = merge(spans, cases.event_chances(), cases.events_happened())
    statements["question"] = block.members[statements["question"]]
    return statements


def _merge_repeats(spans: Spans, chances: Floats, happened: Floats) -> Records:
    """Return one row for each distinct probability that an entrant gave on a question."""
    events = chances.shape[1]
    question, entrant = np.repeat(spans.question, events), np.repeat(spans.entrant, events)
    stated, happened = chances.ravel(), happened.ravel()
    order = np.lexsort((stated, happened, entrant, question))
    firsts = np.flatnonzero(run_starts(question[order], entrant[order], happened[order], stated[order]))
    kept = order[firsts]
    return records(
        STATEMENT,
        question=question[kept],
        entrant=entrant[kept],
        stated=stated[kept],
        happened=happened[kept],
        share=np.add.reduceat(np.repeat(spans.share, events)[order], firsts),
    )


def _pool_within_bins(spans: Spans, chances: Floats, happened: Floats) -> Records:
    """Return at most 2 * POOLS rows for an entrant on a question, however many its events and updates.

    A bin's figures are weighted sums, so probabilities that always share a bin can be replaced by their mean.
    """
    starts_cell = run_starts(spans.question, spans.entrant)
    first_span = np.flatnonzero(starts_cell)
    cell = starts_cell.cumsum() - 1
    in_tenths = tenths(chances)
    # Even on an edge, and odd between two.
    pool = (np.floor(in_tenths) + np.ceil(in_tenths)).astype(np.int64)
    shape = (len(first_span), 2, POOLS)
    key = np.ravel_multi_index((cell[:, None], happened.astype(np.int64), pool), shape).ravel()
    share = np.repeat(spans.share, chances.shape[1])
    total_share = np.bincount(key, share)
    total_stated = np.bincount(key, share * chances.ravel())

    used = np.flatnonzero(total_share)
    used_cell, used_happened, used_pool = np.unravel_index(used, shape)
    mean_stated = total_stated[used] / total_share[used]
    # Rounding must not carry a mean out of its pool.
    middle, reach = used_pool / 20, (used_pool % 2) * (0.05 - 1e-13)
    return records(
        STATEMENT,
        question=spans.question[first_span[used_cell]],
        entrant=spans.entrant[first_span[used_cell]],
        stated=np.clip(mean_stated, middle - reach, middle + reach),
        happened=used_happened,
        share=total_share[used],
    )
