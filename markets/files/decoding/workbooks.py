"""Reads the sheets of an xlsx file, after checking that they will fit in memory."""

import io
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, iterparse

from markets.files.decoding.allowance import check_room, room_for, spend
from markets.files.decoding.grids import HEADER_WITHIN, build_table, cell_text, check_size, find_header, rows_to_frame
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.headers import header_score
from markets.files.options import ReadOptions
from markets.files.table import FileFormat, Table

WORKBOOK = FileFormat("a workbook", hides_percent_signs=True)

LARGEST_UNPACKED = 256 * 2**20
MOST_TEXT = 256_000_000
MOST_EMPTY_CELLS = 2_000_000
# A cell that only has a format closes its own tag, and calamine skips it.
FILLED_CELL = re.compile(rb'\sr=["\']([A-Za-z]{1,9})([0-9]{1,9})[^<>/]{0,200}>')
# A cell that gives no position follows the one before it.
UNPLACED_CELL = re.compile(rb"<(?:\w+:)?c(?:/?>|\s(?![^<>]*\br=))")
ROW_START = re.compile(rb"<(?:\w+:)?row[\s/>]")
SHORTEST_TEXT_CELL = len('<c t="s"><v>0</v></c>')


def read_workbook(source: InputFile, options: ReadOptions) -> dict[str, Table]:
    """Return the sheets that have a known header, or else all that are not empty, by their names in lower case."""
    from python_calamine import CalamineError, CalamineWorkbook

    _check_workbook_size(source)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        if len(workbook.sheet_names) > 1:
            known = _read_sheets(source.name, workbook, options, needs_known_header=True)
            # A sheet of notes may have a known word in its one column.
            if any(len(table.columns) > 1 for table in known.values()):
                return known
        return _read_sheets(source.name, workbook, options, needs_known_header=False)
    except CalamineError as error:
        raise InputError(f"{source.name}: not a readable workbook: {error}.") from None


def _read_sheets(name: str, workbook: Any, options: ReadOptions, needs_known_header: bool) -> dict[str, Table]:
    tables = {}
    for title in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
        grid = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        top, label = grid[:HEADER_WITHIN], f"{name} (sheet {title})"
        is_named = title.casefold() in ("forecasts", "questions", (options.sheet or "").casefold())
        is_wanted = not needs_known_header or is_named or any(header_score(row, options) for row in top)
        if len(workbook.sheet_names) == 1 or (is_wanted and any(cell.strip() for row in top for cell in row)):
            place = find_header(label, top, options)
            cells = rows_to_frame(grid[place + 1 :], len(grid[place]))
            tables[title.casefold()] = build_table(label, grid[place], cells, WORKBOOK, options, place + 1)
        else:
            spend(name, cells=sum(map(len, grid)), characters=sum(len(cell) for row in grid for cell in row))
    return tables


def _check_workbook_size(source: InputFile) -> None:
    """Refuse a workbook that is small on disk and vast once read, before calamine aborts on it."""
    parts = {name.lower(): member.data for name, member in source.members.items()}
    if sum(map(len, parts.values())) > LARGEST_UNPACKED:
        raise InputError(f"{source.name}: unpacked, it is over the limit of {LARGEST_UNPACKED // 2**20} MiB. Use CSV.")
    # An element has two tags.
    check_room(source.name, cells=sum(xml.count(b"<") for xml in parts.values()) // 2)
    for xml in parts.values():
        _check_extent(source.name, xml)
    try:
        text_length = _most_text({name: xml for name, xml in parts.items() if name.endswith(".xml")})
    except ParseError as error:
        raise InputError(f"{source.name}: not a readable workbook: {error}.") from None
    check_room(source.name, characters=text_length)
    if text_length > MOST_TEXT:
        raise InputError(f"{source.name}: its cells hold more than the limit of {MOST_TEXT:,} characters.")


def _check_extent(name: str, xml: bytes) -> None:
    """Refuse a sheet with too large a rectangle of cells.

    calamine fills a sheet's whole rectangle, so one far-off cell could exhaust memory.
    """
    row_numbers = re.findall(rb' r=["\'][A-Za-z]*([0-9]{1,9})', xml)
    column_names = set(re.findall(rb' r=["\']([A-Za-z]{1,9})', xml))
    rows, columns = _reach(row_numbers, column_names)
    if UNPLACED_CELL.search(xml):
        counts = [len(UNPLACED_CELL.findall(row)) for row in ROW_START.split(xml)]
        rows, columns = rows + len(counts), columns + max(counts)
    check_size(name, rows, columns)
    filled = FILLED_CELL.findall(xml)
    rows, columns = _reach([row for _, row in filled], {column for column, _ in filled})
    # A cell that is written takes more than ten bytes, so this passes any sheet that is a tenth full.
    if rows * columns > len(xml) + MOST_EMPTY_CELLS:
        raise InputError(
            f"{name}: a sheet reaches row {rows:,} and column {columns:,}, but is nearly empty, which is over the "
            f"limit of {MOST_EMPTY_CELLS:,} empty cells. Delete the stray cells, or save it as CSV."
        )


def _reach(row_numbers: list[bytes], column_names: set[bytes]) -> tuple[int, int]:
    return max(map(int, row_numbers), default=0), max(map(_column_number, column_names), default=0)


def _column_number(letters: bytes) -> int:
    """Convert a column's letters to its number: A is 1, Z is 26 and AA is 27."""
    number = 0
    for letter in letters.upper():
        number = number * 26 + letter - ord("A") + 1
    return number


def _most_text(parts: dict[str, bytes]) -> int:
    """Return an upper bound on the characters in a workbook's cells.

    A workbook stores each text once, and calamine copies it into every cell that uses it.
    """
    tables = [xml for name, xml in parts.items() if "sharedstrings" in name]
    lengths = [sum(map(len, text.itertext())) for xml in tables for text in _elements(xml, "si")]
    rough_bound = max(lengths, default=0) * sum(map(len, parts.values())) // SHORTEST_TEXT_CELL
    if rough_bound <= min(MOST_TEXT, room_for("characters")):
        return rough_bound
    length_by_number = {str(number): length for number, length in enumerate(lengths)}
    cells = (cell for xml in parts.values() for cell in _elements(xml, "c") if cell.get("t") == "s")
    numbers = (number for cell in cells if (number := cell.findtext("{*}v")))
    longest = max(lengths)
    return sum(length_by_number.get(number, longest) for number in numbers)


def _elements(xml: bytes, tag: str) -> Iterator[Element]:
    for _, element in iterparse(io.BytesIO(xml)):
        if element.tag.rpartition("}")[2] == tag:
            yield element
            element.clear()
