"""Reads CSV, and text that is separated by semicolons, tabs, bars or spaces.

Polars splits every file. It takes only standard CSV, so looser text is put into that form first.
"""

import re
from collections import Counter
from typing import Literal

import polars as pl

from markets.files.decoding.allowance import is_limited
from markets.files.decoding.grids import HEADER_WITHIN, MOST_CELLS, build_table, check_size, find_header, has_number
from markets.files.errors import InputError
from markets.files.headers import header_score
from markets.files.options import ReadOptions
from markets.files.table import FileFormat, Table

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
LONGEST_CELL = 2**20
VISIBLE = bytes(range(ord("!"), ord("~") + 1))
TOP_ROWS = re.compile(rf'(?:(?:[^"\n]++|"[^"]*+")*+\n?){{{HEADER_WITHIN}}}')
QUOTED_IN_A_LINE = r'"[^"\r\n]*+"'
SPARE_SPACE = re.compile(rf"({QUOTED_IN_A_LINE})|(?<![^ \r\n]) | ++(?![^\r\n])")


def read_delimited(name: str, text: str, encoding: str, options: ReadOptions) -> Table:
    separator = _choose_separator(text, options)
    if separator == " ":
        text = SPARE_SPACE.sub(r"\1", text)
    is_tidy = _is_tidy(text, separator)
    text = text if is_tidy else _standardise(name, text, separator)
    top = _top_rows(name, text, separator)
    place = find_header(name, top, options)
    headers = _headers_over_spaces(name, text, top[place], place) if separator == " " else top[place]
    cells = _split(name, text, separator, len(headers))[place + 1 :]
    description = f"{encoding} text, separated by {SEPARATORS.get(separator, 'spaces')}"
    file_format = FileFormat(description, dots_may_group=separator == ";")
    return build_table(name, headers, cells, file_format, options, header_row=place + 1, is_tidy=is_tidy)


def read_exact(name: str, data: bytes) -> Table:
    """Read a CSV file that this program wrote, taking every cell as it is."""
    text = _standardise(name, data.decode(errors="replace"), ",")
    [headers, *_] = _top_rows(name, text, ",") or [[""]]
    if len(set(headers)) < len(headers):
        raise InputError(f"{name}, row 1: two columns have one name.")
    cells = _split(name, text, ",", len(headers))[1:]
    return build_table(name, headers, cells, FileFormat(marks_later_options=True), ReadOptions(), is_exact=True)


def split_rows(name: str, text: str, separator: str) -> list[list[str]]:
    """Split a short text into rows, each as wide as it was written."""
    text = _standardise(name, text, separator)
    widths = [line.count(separator) + 1 for line in _outline(text)]
    rows = _split(name, text, separator, max(widths)).rows()
    return [list(row[:width]) for row, width in zip(rows, widths, strict=False)]


def _choose_separator(text: str, options: ReadOptions) -> str:
    """Return the separator that gives the most known headers, and then the most rows of one width."""
    lines = [line for line in re.split("[\r\n]+", text[:LONGEST_CELL], maxsplit=HEADER_WITHIN)[:HEADER_WITHIN] if line]
    start = "\n".join(lines)
    present = [separator for separator in SEPARATORS if separator in start] or [","]
    if not lines or (len(present) == 1 and present[0] in lines[0]):
        return present[0]

    def rows(separator: str) -> list[list[str]]:
        # An empty cell counts towards a row's width, except between spaces.
        filled = rf"(?:{QUOTED_IN_A_LINE}|[^{separator}])++"
        cell = re.compile(filled if separator == " " else rf"{filled}|(?<![^{separator}])(?![^{separator}])")
        return [[each.strip('" ') for each in cell.findall(line)] for line in lines]

    def fit(separator: str) -> tuple[int, int, int]:
        split = rows(separator)
        return max(header_score(row, options) for row in split), *_commonest_width(split)

    best = max([*present, ","], key=fit)
    known, agreeing, _ = fit(best)
    return " " if not known and _is_table_of_words(rows(" "), agreeing) else best


def _commonest_width(rows: list[list[str]]) -> tuple[int, int]:
    """Return how many rows have the commonest width above one, and that width."""
    counts = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in counts.items()), default=(0, 0))


def _is_table_of_words(rows: list[list[str]], rival: int) -> bool:
    """Return whether most lines have one number of words, and hold numbers under a header that has none.

    A list of names has no numbers, and a list of sentences has no one width. `rival` is how many
    rows agree by another separator.
    """
    agreeing, width = _commonest_width(rows)
    are_data = [has_number(row) for row in rows if len(row) >= max(width - 1, 2)]
    return agreeing > rival and 2 * agreeing >= len(rows) and any(are_data) and not all(are_data)


def _headers_over_spaces(name: str, text: str, headers: list[str], place: int) -> list[str]:
    """Return a header for each column, refusing a short row, since nothing shows which of its cells is missing."""
    lines = enumerate(_outline(text)[place + 1 :], place + 2)
    widths = {row: line.count(" ") + 1 for row, line in lines if line.strip() and not line.startswith("# ")}
    for row, width in widths.items():
        if width < len(headers):
            raise InputError(f"{name}, row {row}: a cell is missing. Between spaces, write NA for an empty one.")
    # R puts no header over its row names, and quotes the other headers.
    has_row_names = set(widths.values()) == {len(headers) + 1} and text.startswith('"')
    return ["", *headers] if has_row_names else headers


def _every_cell_is(cell: str, text: str, separator: str) -> bool:
    return bool(pl.Series([text]).str.contains(rf"\A(?:(?:{cell})(?:[{separator}]|\r?\n|\z))*\z").item())


def _is_tidy(text: str, separator: str) -> bool:
    """Return whether every cell is standard, unpadded, printable ASCII, as in most files that programs write."""
    if not text.isascii():
        return False
    if not any(mark in text for mark in " \"'\r"):
        return not text.encode().translate(None, VISIBLE + f"{separator}\n".encode())
    # A first apostrophe may guard a formula.
    bare = rf"""[!-~--"'{separator}](?:[ -~--"{separator}]*[!-~--"{separator}])?"""
    quoted = r'''"(?:[!-~--"'](?: *[!-~--"])*)?"'''
    return _every_cell_is(f"{bare}|{quoted}|", text, separator)


def _standardise(name: str, text: str, separator: str) -> str:
    """Rewrite loose quotation marks and lone carriage returns in the standard way.

    A cell that runs over several lines must be quoted strictly, or a stray mark would swallow the
    rows after it.
    """
    if _every_cell_is(rf'(?:"[^"]*")+|[^"\r\n{separator}]*', text, separator):
        return text
    ends = rf"\r\n{separator}"
    opening = rf' *+"(?P<inside>(?:[^"]++|"")*+)"|(?P<unclosed> *+")|(?=[^"{ends}]*+")'
    loose = re.compile(rf"(?<![^{ends}])(?:{opening})(?P<bare>[^{ends}]*+)|\r(?!\n)")
    line_ends_in_cells = 0

    def rewrite(found: re.Match[str]) -> str:
        nonlocal line_ends_in_cells
        if found[0] == "\r":
            return "\n"
        inside, bare = found["inside"] or "", found["bare"]
        line_ends = _count_line_ends(inside)
        if found["unclosed"] or (line_ends and bare):
            row = _count_line_ends(text[: found.start()]) - line_ends_in_cells + 1
            raise InputError(f"{name}, row {row}: a quotation mark opens a cell here and is not closed at its end.")
        line_ends_in_cells += line_ends
        return '"' + inside + bare.replace('"', '""') + '"'

    return loose.sub(rewrite, text)


def _count_line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def _outline(text: str) -> list[str]:
    """Return a line for each row of standard CSV, with nothing but a letter between quotation marks."""
    return re.sub(r'"(?:([^"])[^"]*+)?"', lambda found: '"x"' if found[1] else '""', text).split("\n")


def _top_rows(name: str, text: str, separator: str) -> list[list[str]]:
    return split_rows(name, next(TOP_ROWS.finditer(text))[0], separator)


def _split(name: str, text: str, separator: str, width: int) -> pl.DataFrame:
    """Split standard CSV into `width` columns. If a row is wider, one more column is filled where it has more text."""
    # A byte-order mark keeps polars from taking text that starts with "x^" for a packed file.
    data = text.encode("utf-8-sig" if text.startswith("x") else "utf-8", errors="replace")
    check_size(name, 0, width)

    def scan(extra_columns: Literal["ignore", "raise"]) -> pl.LazyFrame:
        return pl.scan_csv(
            data,
            has_header=False,
            separator=separator,
            schema={str(place): pl.String for place in range(width)},
            empty_string_is_null=False,
            missing_columns="insert",
            extra_columns=extra_columns,
            truncate_ragged_lines=extra_columns == "ignore",
        )

    if is_limited() or len(data) * width > MOST_CELLS:
        check_size(name, scan("ignore").select(pl.len()).collect().item(), width)
    try:
        cells = scan("raise").collect()
    except pl.exceptions.PolarsError:
        cells = scan("ignore").collect()
        beyond = ["".join(line.split(separator)[width:]).strip('"\r ') for line in _outline(text)]
        cells = cells.with_columns(pl.Series(str(width), beyond[: len(cells)]))
    for column in cells if len(data) > LONGEST_CELL else ():
        for place in (column.str.len_bytes() > LONGEST_CELL).arg_true():
            raise InputError(f"{name}, row {place + 1}: a cell has over {LONGEST_CELL:,} bytes.")
    return cells
