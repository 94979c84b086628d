"""What scoring keeps of each question: enough to rebuild a board without reading a forecast."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scoring.core.inputs import Records

# Raise this when a layout below or the meaning of a column changes: stored results are then redone.
LAYOUT_VERSION = 1

# `reason` indexes frames.REASONS, so 0 is a scored question. `weight` is the effective weight.
HEAD = np.dtype([("reason", "<i1"), ("opens_at", "<i8"), ("weight", "<f8"), ("baseline", "<f8")])

# One entrant on one question. The floats are integrals over the share of time the entrant covered:
# `own` of their loss, `otherwise` of their loss less the baseline's had things gone the other way.
CELL = np.dtype(
    [
        ("question", "<i4"),
        ("entrant", "<i8"),
        ("coverage", "<f8"),
        ("own", "<f8"),
        ("otherwise", "<f8"),
        ("peer", "<f8"),
        ("compared", "?"),
        ("clipped", "<i4"),
    ]
)

# One entrant's central interval on one numeric question, averaged over the time they covered.
RANGE = np.dtype([("question", "<i4"), ("entrant", "<i8"), ("hit", "<f8"), ("width", "<f8"), ("interval_score", "<f8")])

# A probability that was stated for a share of a question's time, and whether the thing happened.
STATEMENT = np.dtype([("question", "<i4"), ("entrant", "<i8"), ("stated", "<f8"), ("happened", "?"), ("share", "<f8")])

# A forecast that stood for a share of a question's time, by its row in the input.
USE = np.dtype([("question", "<i4"), ("row", "<i8"), ("share", "<f8"), ("loss", "<f8")])

TABLES = (HEAD, CELL, RANGE, STATEMENT)
Packed = tuple[bytes, ...]


@dataclass(frozen=True)
class Results:
    """`heads` has one row per question; the other tables are in order of their `question` column."""

    heads: Records
    cells: Records
    ranges: Records
    crowd_statements: Records

    def pack(self) -> list[Packed]:
        """Each question's rows of each table, as bytes."""
        places = np.arange(len(self.heads) + 1)
        columns = [_cut(self.heads, places)]
        for table in (self.cells, self.ranges, self.crowd_statements):
            columns.append(_cut(table, np.searchsorted(table["question"], places)))
        return list(zip(*columns, strict=True))

    @classmethod
    def unpack(cls, questions: Sequence[Packed]) -> "Results":
        tables = []
        for number, layout in enumerate(TABLES):
            parts = [packed[number] for packed in questions]
            table = np.frombuffer(bytearray().join(parts), dtype=layout)
            if layout is not HEAD:
                counts = np.array([len(part) // layout.itemsize for part in parts], dtype=int)
                table["question"] = np.repeat(np.arange(len(parts)), counts)
            tables.append(table)
        return cls(*tables)


def records(layout: np.dtype, **columns: np.ndarray) -> Records:
    """A table from its columns. Those not given are zero."""
    table = np.zeros(len(next(iter(columns.values()))), dtype=layout)
    for name, column in columns.items():
        table[name] = column
    return table


def by_question(layout: np.dtype, parts: Sequence[Records]) -> Records:
    table = np.concatenate([np.zeros(0, dtype=layout), *parts])
    return table.take(np.argsort(table["question"], kind="stable"))


def _cut(table: Records, edges: np.ndarray) -> list[bytes]:
    data, offsets = table.tobytes(), (edges * table.itemsize).tolist()
    return [data[offsets[place] : offsets[place + 1]] for place in range(len(offsets) - 1)]
