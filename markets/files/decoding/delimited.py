"""Reads CSV, and text that is separated by semicolons, tabs or bars."""

import csv
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice

import polars as pl

from markets.files.decoding.grids import HEADER_WITHIN, build_table, check_size, find_header, rows_to_frame
from markets.files.errors import InputError
from markets.files.headers import header_score
from markets.files.options import ReadOptions
from markets.files.table import FileFormat, Table

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
LONGEST_CELL = 2**20
# Printable ASCII and line ends. A quotation mark may hide padding, and an apostrophe may guard a formula.
ORDINARY = bytes(range(ord(" "), ord("~") + 1)).translate(None, b"\"'") + b"\r\n"
_FIELD_LIMIT_LOCK = threading.Lock()


def read_delimited(name: str, text: str, encoding: str, options: ReadOptions) -> Table:
    start = text[:LONGEST_CELL]
    lines = io.StringIO(start, newline="")

    def top(separator: str) -> list[list[str]]:
        lines.seek(0)
        return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), HEADER_WITHIN))

    def fit(separator: str) -> tuple[int, int]:
        return max(((header_score(row, options), len(row)) for row in top(separator)), default=(0, 0))

    with _long_cells():
        separator = max(_candidate_separators(start), key=fit)
        rows = top(separator)
        place = find_header(name, rows, options)
        frame = _split_plainly(name, text, separator, len(rows[place]))
        if frame is None:
            frame = rows_to_frame(name, _rows(name, text, separator, tidy=True), len(rows[place]))
    file_format = FileFormat(f"{encoding} text, separated by {SEPARATORS[separator]}", dots_may_group=separator == ";")
    return build_table(name, frame, place, file_format, options, is_clean=_is_clean(text, separator))


def read_exact(name: str, data: bytes) -> Table:
    """Read a CSV file that this program wrote, taking every cell as it is."""
    with _long_cells():
        rows = _rows(name, data.decode(errors="replace"), ",", tidy=False)
        header = next(rows, [])
        frame = rows_to_frame(name, chain([header], rows), len(header))
    return build_table(name, frame, 0, FileFormat(marks_later_options=True), ReadOptions(), tidy=False)


@contextmanager
def _long_cells() -> Iterator[None]:
    """Raise the csv module's limit on a cell's length, which is process-wide, inside the block."""
    with _FIELD_LIMIT_LOCK:
        earlier_limit = csv.field_size_limit(LONGEST_CELL)
        try:
            yield
        finally:
            csv.field_size_limit(earlier_limit)


def _candidate_separators(start: str) -> list[str]:
    """Return the separators that occur in the text, and always the comma.

    An absent one would leave a single column, so trying one of those is enough.
    """
    return [separator for separator in SEPARATORS if separator in start or separator == ","]


def _is_clean(text: str, separator: str) -> bool:
    """Return whether no cell can need tidying, as in most files that programs write."""
    if not text.isascii() or text.encode().translate(None, ORDINARY + separator.encode()):
        return False
    if " " not in text:
        return True
    pads = [pad for edge in (separator, "\r", "\n") for pad in (f" {edge}", f"{edge} ")]
    return text[0] != " " and text[-1] != " " and not any(pad in text for pad in pads)


def _split_plainly(name: str, text: str, separator: str, width: int) -> pl.DataFrame | None:
    """Split simple text with polars, which gives what `rows_to_frame` would, many times faster.

    Return None if a row is too long, or if any separator or line end might be inside a cell.
    """
    if "\r" in text and text.count("\r") > text.count("\r\n"):
        return None
    check_size(name, text.count("\n") + 1, width)
    schema = {str(place): pl.String for place in range(width + 1)}
    try:
        cells = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            quote_char=None,
            schema=schema,
            missing_columns="insert",
        )
    except (pl.exceptions.PolarsError, OSError):
        return None
    if len(text) > LONGEST_CELL and any((column.str.len_bytes() > LONGEST_CELL).any() for column in cells):
        return None
    if '"' not in text:
        return cells
    is_wrapped = pl.all().str.starts_with('"') & pl.all().str.ends_with('"') & (pl.all().str.len_bytes() > 1)
    unwrapped = pl.all().str.strip_prefix('"').str.strip_suffix('"')
    cells = cells.select(pl.when(is_wrapped).then(unwrapped).otherwise(pl.all()))
    return None if any(column.str.contains('"', literal=True).any() for column in cells) else cells


def _rows(name: str, text: str, separator: str, tidy: bool) -> Iterator[list[str]]:
    """Yield the rows of the text, allowing loose quotation marks within a line.

    A row that runs over several lines must be quoted strictly, or a stray mark would swallow the
    rows after it.
    """
    # The empty line at the end makes a mark that is never closed run over, even from the last row.
    lines = [*io.StringIO(text, newline=""), ""]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=tidy)
    start = count = 0
    try:
        for row in reader:
            if reader.line_num > start + 1:
                next(csv.reader(lines[start : reader.line_num], reader.dialect, strict=True))
            start, count = reader.line_num, count + 1
            yield row
    except csv.Error as error:
        if reader.line_num == start + 1 and len(lines[start]) > LONGEST_CELL:
            raise InputError(f"{name}, row {count + 1}: a cell has over {LONGEST_CELL:,} characters.") from None
        raise InputError(
            f"{name}, row {count + 1}: a quotation mark opens a cell here and is not closed at its end ({error})."
        ) from None
