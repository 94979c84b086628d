"""Refuses an Arrow file that is small on disk and vast once read, from the headers of its batches.

Polars cannot tell the size without unpacking the file. The headers are FlatBuffers, where a field has only its number
from Arrow's specification: File.fbs, Schema.fbs and Message.fbs.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain

from markets.files.decoding.allowance import check_room, is_limited, spend
from markets.files.errors import InputError

# The numbers of fields: in the footer, its schema, a column, a message, a dictionary's batch and any batch.
SCHEMA, DICTIONARIES, BATCHES, FOOTER_NOTES = 1, 2, 3, 4
COLUMNS, SCHEMA_NOTES = 1, 2
CHILDREN, COLUMN_NOTES = 5, 6
HEADER_KIND, HEADER = 1, 2
DICTIONARY_DATA = 1
ROWS, NODES, BUFFERS, COMPRESSION = 0, 1, 2, 3
DICTIONARY_KIND = 2
# A block is a message's offset and the sizes of its header and body. A node is a column's counts of cells and of
# nulls. A buffer is an offset in the body, and a size.
BLOCK, NODE, BUFFER = "<QI4xQ", "<QQ", "<QQ"
# The file ends with the size of its footer, and ARROW1.
TAIL_SIZE = 10
# Since Arrow 0.15, this comes before the size with which a message starts.
CONTINUATION = 0xFFFFFFFF
# Each batch, node and buffer counts as this many more bytes, so that the number of empty ones is limited too.
COST_OF_A_PART = 256


def check_arrow_size(name: str, data: bytes) -> None:
    if not is_limited():
        return
    check_arrow_schema_size(name, data)
    cells = 0
    with _refusing_damage(name):
        footer = _footer(data)
        for start, header_size, body_size in chain(footer.structs(DICTIONARIES, BLOCK), footer.structs(BATCHES, BLOCK)):
            if start + header_size + body_size > len(data):
                raise ValueError("The block is not in the file")
            batch, header_end = _batch_at(data, start)
            if header_end > start + header_size:
                raise ValueError("The header is not in its block")
            spend(name, unpacked=header_size + COST_OF_A_PART * (1 + batch.count(NODES) + batch.count(BUFFERS)))
            cells += max(batch.number(ROWS, "<Q"), sum(count for count, _ in batch.structs(NODES, NODE)))
            check_room(name, cells=cells)
            # Blocks may overlap, and so may buffers, so each pays for its own bytes.
            spend(name, unpacked=max(body_size, sum(_unpacked_sizes(batch, start + header_size))))


def check_arrow_schema_size(name: str, data: bytes) -> None:
    """Refuse a schema that could be vast once read, since its columns and notes may all share one text."""
    if not is_limited():
        return
    with _refusing_damage(name):
        footer = _footer(data)
        schema = footer.table(SCHEMA)
        check_room(name, columns=schema.count(COLUMNS))
        columns = list(schema.tables(COLUMNS))
        if any(column.count(CHILDREN) for column in columns):
            raise InputError(f"{name}: the site takes no Arrow file of lists or records. Save it as Parquet or CSV.")
        notes = footer.count(FOOTER_NOTES) + schema.count(SCHEMA_NOTES)
        notes += sum(column.count(COLUMN_NOTES) for column in columns)
        # A column has a name and perhaps a time zone, and a note has a key and a value.
        check_room(name, characters=2 * (len(columns) + notes) * len(footer.data))


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (struct.error, ValueError, OverflowError):
        raise InputError(f"{name}: not a readable Arrow file: its headers are damaged.") from None


def _footer(data: bytes) -> "_Table":
    size = _number(data, len(data) - TAIL_SIZE, "<I")
    return _Table.at(data[-TAIL_SIZE - size : -TAIL_SIZE], 0)


def _batch_at(data: bytes, start: int) -> tuple["_Table", int]:
    """Return the batch that the message at this offset describes, and where that description ends."""
    size_at = start + 4 if _number(data, start, "<I") == CONTINUATION else start
    message = _Table.at(data, size_at + 4)
    header = message.table(HEADER)
    batch = header.table(DICTIONARY_DATA) if message.number(HEADER_KIND, "<B") == DICTIONARY_KIND else header
    return batch, size_at + 4 + _number(data, size_at, "<I")


def _unpacked_sizes(batch: "_Table", body: int) -> Iterator[int]:
    """Yield each buffer's unpacked size. A packed one starts with that, or with -1 if packing gained nothing."""
    is_packed = batch.find(COMPRESSION) is not None
    for offset, size in batch.structs(BUFFERS, BUFFER):
        yield max(size, abs(_number(batch.data, body + offset, "<q"))) if is_packed and size else size


def _number(data: bytes, position: int, form: str) -> int:
    if position < 0:
        raise ValueError("The position is before the start")
    return int(struct.unpack_from(form, data, position)[0])


@dataclass(frozen=True)
class _Table:
    """A FlatBuffers table. It starts with the distance back to a list of where its fields are."""

    data: bytes
    start: int

    @classmethod
    def at(cls, data: bytes, pointer: int) -> "_Table":
        return cls(data, pointer + _number(data, pointer, "<I"))

    def find(self, field: int) -> int | None:
        """Return the position of a field, or None if it was left out."""
        listing, place = self.start - _number(self.data, self.start, "<i"), 4 + 2 * field
        offset = _number(self.data, listing + place, "<H") if place < _number(self.data, listing, "<H") else 0
        return self.start + offset if offset else None

    def number(self, field: int, form: str) -> int:
        position = self.find(field)
        return 0 if position is None else _number(self.data, position, form)

    def table(self, field: int) -> "_Table":
        if (pointer := self.find(field)) is None:
            raise ValueError("A table is missing")
        return self.at(self.data, pointer)

    def count(self, field: int) -> int:
        return len(self._items(field, 1))

    def tables(self, field: int) -> Iterator["_Table"]:
        return (self.at(self.data, pointer) for pointer in self._items(field, 4))

    def structs(self, field: int, form: str) -> Iterator[tuple[int, ...]]:
        return (struct.unpack_from(form, self.data, item) for item in self._items(field, struct.calcsize(form)))

    def _items(self, field: int, size: int) -> range:
        """Return the position of each item of a list, which starts with their number."""
        if (pointer := self.find(field)) is None:
            return range(0)
        first = pointer + _number(self.data, pointer, "<I") + 4
        return range(first, first + size * _number(self.data, first - 4, "<I"), size)
