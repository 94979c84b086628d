"""Refuses a Parquet file that is small on disk and vast once read, from the headers of its pages.

Polars tells only how many rows there are, and one row may hold a list of any length. The headers are in Thrift's
compact protocol, where a field has only its number from Parquet's specification, parquet.thrift.
"""

from collections.abc import Iterator
from typing import Any

from markets.files.decoding.allowance import check_room, is_limited, spend
from markets.files.errors import InputError

# The numbers of fields: in the footer, an element of its schema, a row group, a column chunk and its description.
SCHEMA, ROW_GROUPS = 2, 4
FIXED_LENGTH = 2
CHUNKS = 1
DESCRIPTION = 3
ENCODINGS, CHUNK_SIZE, FIRST_DATA_PAGE, DICTIONARY_PAGE = 2, 7, 9, 11
# In a page's header, and in the part that differs by the kind of page.
UNPACKED_SIZE, PACKED_SIZE, DATA, DATA_V2 = 2, 3, 5, 8
COUNT = 1
# In this encoding each text may repeat the one before it, so each may be as long as its page.
SHARED_PREFIXES = 7
# Thrift's types.
TRUE, FALSE, BYTE, SHORT, INTEGER, LONG, DOUBLE, BINARY, LIST, SET, STRUCT = *range(1, 11), 12
# Each page counts as at least this large, so that the number of empty pages is limited too.
LEAST_PAGE_SIZE = 1024

Struct = dict[int, Any]


def check_parquet_size(name: str, data: bytes) -> None:
    if not is_limited():
        return
    check_footer_size(name, data)
    cells = characters = 0
    try:
        footer = _Thrift(data, len(data) - 8 - _footer_size(data)).struct()
        check_room(name, columns=len(footer[SCHEMA]) - 1)
        widest = max(element.get(FIXED_LENGTH, 0) for element in footer[SCHEMA])
        for column in (chunk[DESCRIPTION] for group in footer[ROW_GROUPS] for chunk in group[CHUNKS]):
            for page in _pages(data, column):
                spend(name, unpacked=max(page[UNPACKED_SIZE], LEAST_PAGE_SIZE))
                count = sum(abs(page[kind][COUNT]) for kind in (DATA, DATA_V2) if kind in page)
                cells += count
                characters += count * abs(page[UNPACKED_SIZE] if SHARED_PREFIXES in column[ENCODINGS] else widest)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        raise InputError(f"{name}: not a readable Parquet file: its headers are damaged.") from None
    check_room(name, cells=cells, characters=characters)


def check_footer_size(name: str, data: bytes) -> None:
    """Refuse a footer with more bytes than there is room for cells, since each may be a value.

    One that is longer than the file is left for the parser to report.
    """
    check_room(name, cells=min(_footer_size(data), len(data)))


def _footer_size(data: bytes) -> int:
    return int.from_bytes(data[-8:-4], "little")


def _pages(data: bytes, column: Struct) -> Iterator[Struct]:
    start = column.get(DICTIONARY_PAGE) or column[FIRST_DATA_PAGE]
    reader = _Thrift(data, start)
    while reader.position < start + column[CHUNK_SIZE]:
        page = reader.struct()
        reader.position += abs(page[PACKED_SIZE])
        yield page


class _Thrift:
    """A reader of Thrift's whole numbers, lists and structs, which steps over the rest."""

    def __init__(self, data: bytes, position: int) -> None:
        self._data, self.position = data, position

    def struct(self) -> Struct:
        fields, number = {}, 0
        while head := self._byte():
            step, kind = divmod(head, 16)
            number = number + step if step else self._value(SHORT)
            fields[number] = kind == TRUE if kind in (TRUE, FALSE) else self._value(kind)
        return fields

    def _value(self, kind: int) -> Any:
        if kind in (TRUE, FALSE, BYTE):
            return self._byte()
        if kind in (SHORT, INTEGER, LONG):
            half, is_negative = divmod(self._unsigned(), 2)
            return ~half if is_negative else half
        if kind in (DOUBLE, BINARY):
            size = 8 if kind == DOUBLE else self._unsigned()
            self.position += size
            return None
        if kind in (LIST, SET):
            count, item_kind = divmod(self._byte(), 16)
            return [self._value(item_kind) for _ in range(count if count < 15 else self._unsigned())]
        if kind == STRUCT:
            return self.struct()
        raise ValueError("Parquet uses no such type")

    def _unsigned(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            has_more, bits = divmod(self._byte(), 128)
            number |= bits << shift
            if not has_more:
                return number
        raise ValueError("The number has over 64 bits")

    def _byte(self) -> int:
        self.position += 1
        return self._data[self.position - 1]
