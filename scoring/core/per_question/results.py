"""The stored results of each question: enough to rebuild a board without reading a forecast."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scoring.core.inputs import Bools, Ints, Records
from scoring.core.per_question.periods import REASONS
from scoring.core.per_question.spans import run_starts

# Raise this when a layout below or the meaning of a column changes: stored results are then redone.
LAYOUT_VERSION = 9

# One question. `reason` indexes periods.REASONS. `weight` is the effective weight, `baseline` the baseline's loss.
SUMMARY = np.dtype([("reason", "<i1"), ("opens_at", "<i8"), ("weight", "<f8"), ("baseline", "<f8")])

# One entrant on one question. The floats are integrals over the share of time the entrant covered:
# `own` of their loss, `counterfactual` of their loss less the baseline's had things gone the other way.
CELL = np.dtype(
    [
        ("question", "<i4"),
        ("entrant", "<i8"),
        ("coverage", "<f8"),
        ("own", "<f8"),
        ("counterfactual", "<f8"),
        ("peer", "<f8"),
        ("compared", "?"),
        ("clipped", "<i4"),
    ]
)

# The intervals whose coverage forecast hubs report.
HUB_LEVELS = {"in_50_range": 0.5, "in_90_range": 0.9}

# One entrant on one numeric question. If the question asks for the board's interval (`has_interval`),
# `hit`, `width` and `interval_score` describe it, averaged over the time they covered.
# `spread`, `overprediction` and `underprediction` add up to the cell's `own`. The columns named in HUB_LEVELS
# are like `hit`, for those intervals, and are NaN where the question does not ask for them.
RANGE = np.dtype(
    [
        ("question", "<i4"),
        ("entrant", "<i8"),
        ("has_interval", "?"),
        ("hit", "<f8"),
        ("width", "<f8"),
        ("interval_score", "<f8"),
        ("spread", "<f8"),
        ("overprediction", "<f8"),
        ("underprediction", "<f8"),
        *((name, "<f8") for name in HUB_LEVELS),
    ]
)

# One entrant beside the reference on one question. Both covered the share `shared` of its time. The rest are
# integrals over that: of the gap between them, and of the chance that each gave to yes or else to what happened.
# With the symbols of `claims.blend`, `squared` is d^2 and `gain` is d (y - m). `counterfactual_gain` is what the gain
# would have been had things gone the other way. Those three are 0 except on a Brier board.
GAP_INTEGRALS = ("shared", "gap", "stated", "price", "squared", "gain", "counterfactual_gain")
GAP = np.dtype([("question", "<i4"), ("entrant", "<i8"), *((name, "<f8") for name in GAP_INTEGRALS)])

# A probability that was stated for a share of a question's time, and whether the thing happened.
STATEMENT = np.dtype([("question", "<i4"), ("entrant", "<i8"), ("stated", "<f8"), ("happened", "?"), ("share", "<f8")])

# A forecast that stood for a share of a question's time, by its row in the input.
SCORED_FORECAST = np.dtype([("question", "<i4"), ("row", "<i8"), ("share", "<f8"), ("loss", "<f8")])

TABLES = {"cells": CELL, "ranges": RANGE, "crowd_statements": STATEMENT, "gaps": GAP, "retimed_cells": CELL}
LAYOUTS = {"summaries": SUMMARY, **TABLES}
# Each of those tables' bytes, by name.
Packed = Mapping[str, bytes]
DROPPED = -1


@dataclass(frozen=True)
class Results:
    """The results of a list of questions under one board's rules.

    `summaries` has one row per question. The other tables are in order of their `question` column.

    `retimed_cells` are those of the questions that the reference covered in part, on only that part.
    """

    summaries: Records
    cells: Records
    ranges: Records
    crowd_statements: Records
    gaps: Records
    retimed_cells: Records

    @property
    def is_scored(self) -> Bools:
        return self.summaries["reason"] == REASONS.index("")

    def pack(self) -> Packed:
        return {name: getattr(self, name).tobytes() for name in LAYOUTS}

    @classmethod
    def assemble(cls, summaries: Records, parts: Sequence[Packed], positions: Ints) -> "Results":
        """Join packed parts into one `Results`.

        `positions` says where in `summaries` each of their questions goes, or DROPPED.

        Rows end up in order of question, so that sums, and so ties, do not depend on what was scored when.
        """
        stored_summaries = np.frombuffer(b"".join(part["summaries"] for part in parts), dtype=SUMMARY)
        kept = np.flatnonzero(positions != DROPPED)
        summaries[positions[kept]] = stored_summaries[kept]
        in_order = kept[np.argsort(positions[kept])]
        return cls(summaries, **{name: _join_table(parts, name, in_order, positions) for name in TABLES})


def _join_table(parts: Sequence[Packed], name: str, wanted: Ints, positions: Ints) -> Records:
    """Return one table's rows for the `wanted` questions, which are numbered through all the parts.

    Each row is copied just once.
    """
    layout = LAYOUTS[name]
    # For each question: its part, and where its rows start and end there.
    places = [np.zeros((0, 3), dtype=np.int64)]
    for number, part in enumerate(parts):
        # Each part numbers its own questions from 0.
        count = len(part["summaries"]) // SUMMARY.itemsize
        edges = np.searchsorted(np.frombuffer(part[name], dtype=layout)["question"], np.arange(count + 1))
        places.append(np.column_stack([np.full(count, number), edges[:-1], edges[1:]]))
    part_of, start, end = np.concatenate(places)[wanted].T

    # Questions that follow one another in a part are taken as one piece.
    is_first = run_starts(part_of) | (start != np.roll(end, 1))
    is_last = np.roll(is_first, -1)
    runs = zip(part_of[is_first], start[is_first] * layout.itemsize, end[is_last] * layout.itemsize, strict=True)
    # As bytes, NumPy copies them quickly, and lets other threads run meanwhile.
    pieces = [np.frombuffer(parts[number][name], dtype=np.uint8)[low:high] for number, low, high in runs]
    table = np.concatenate([np.zeros(0, dtype=np.uint8), *pieces]).view(layout)
    table["question"] = np.repeat(positions[wanted], end - start)
    return table


def records(layout: np.dtype, **columns: np.ndarray) -> Records:
    """Build a table from its columns. Columns that are not given are zero."""
    table = np.zeros(len(next(iter(columns.values()))), dtype=layout)
    for name, column in columns.items():
        table[name] = column
    return table


def by_question(layout: np.dtype, parts: Sequence[Records]) -> Records:
    # NumPy joins records field by field, and bytes much more quickly.
    table = np.concatenate([part.view(np.uint8) for part in (np.zeros(0, dtype=layout), *parts)]).view(layout)
    return table.take(np.argsort(table["question"], kind="stable"))
