"""Reads JSON and JSON Lines into tables, wherever in them the records are."""

import json
import re
from collections.abc import Iterator
from typing import Any

from markets.files.decoding.allowance import check_room, spend
from markets.files.decoding.grids import build_table, cell_text, check_size, rows_to_frame
from markets.files.errors import InputError
from markets.files.headers import header_role, header_score
from markets.files.options import ReadOptions
from markets.files.table import ROW, FileFormat, Table

Record = dict[str, Any]
# White space, comments and code fences, which chat windows and hand edits leave between values.
GAP = re.compile(r"(?:\s|(?:```|//|#)[^\r\n]*+)*+")
DEEPEST = 5


def is_json(text: str) -> bool:
    return bool(re.match(rf'{GAP.pattern}(\[\s*)?\{{\s*"', text[:10_000]))


def parse_json_values(name: str, text: str) -> dict[int, Any]:
    """Parse the one value of a JSON file, or the many of JSON Lines, keyed by starting line."""
    decoder, values, line, position = json.JSONDecoder(), {}, 1, 0
    while (gap := GAP.match(text, position)) and gap.end() < len(text):
        line += len(re.findall("\r\n|\r|\n", gap[0]))
        try:
            values[line], position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}, row {line}: not valid JSON: {error}.") from None
        line += max(text.count("\n", gap.end(), position), not text[position : position + 1].isspace())
    return values


def read_json(name: str, text: str, options: ReadOptions) -> dict[str, Table]:
    """Return a table for each list of records, by the list's key in lower case."""
    values = parse_json_values(name, text)
    [first, *_] = values.values()
    if len(values) > 1:
        return {"": _table(name, values, options)}
    lists = {"": first} if isinstance(first, list) else _record_lists(name, first, options)
    return {
        key.casefold(): _table(f"{name} ({key})" if len(lists) > 1 else name, dict(enumerate(records, 1)), options)
        for key, records in lists.items()
    }


def _record_lists(name: str, document: Record, options: ReadOptions) -> dict[str, list[Record]]:
    """Find the lists of records in an object.

    It may be a record itself, hold lists of them, or be a table by id or by column.
    """
    flat = _flatten(name, document)
    lists = {key.rpartition(".")[2]: value for key, value in flat.items() if _is_records(value)}
    lists = {key: _add_context(name, flat, records) for key, records in lists.items()}
    if lists and not _has_forecast(flat):
        return {key: records for key, records in lists.items() if header_score(list(records[0]), options)} or lists
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return {
            "": [
                dict(zip(map(str, document["columns"]), row, strict=False))
                for row in document["data"]
                if isinstance(row, list)
            ]
        }
    parts = list(document.values())
    if all(isinstance(part, list) for part in parts) and len(set(map(len, parts))) == 1:
        return {"": [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]}
    if not all(isinstance(part, dict) for part in parts):
        return {"": [document]}
    # pandas writes each column as an object whose keys are the rows' numbers, from 0.
    if header_score(list(document), options) > 1 or all(list(part)[:1] == ["0"] for part in parts):
        check_size(name, len(parts[0]), len(parts))
        return {"": [{column: cells.get(row) for column, cells in document.items()} for row in parts[0]]}
    return {"": [{"key": key, **record} for key, record in document.items()]}


def _table(name: str, numbered: dict[int, Any], options: ReadOptions) -> Table:
    records: list[Record] = []
    numbers, count = [], 0
    for number, record in numbered.items():
        if not isinstance(record, dict):
            raise InputError(f'{name}, row {number}: expected an object, such as {{"question": ...}}.')
        for row in _record_rows(name, record):
            count += len(row)
            check_room(name, rows=len(records), cells=count)
            numbers.append(number)
            records.append(row)
    headers = list(dict.fromkeys(key for record in records for key in record))
    check_size(name, len(records), len(headers))
    grid, characters = [], 0
    for record in records:
        grid.append([cell_text(record.get(key)) for key in headers])
        # Every record in a list repeats what the object around it says.
        characters += sum(map(len, grid[-1]))
        check_room(name, characters=characters)
    cells = rows_to_frame(grid, len(headers))
    table = build_table(name, list(map(cell_text, headers)), cells, FileFormat("JSON"), options)
    if len(records) > len(numbered):
        return table
    return table.with_frame(table.frame.with_columns(table.frame[ROW].replace_strict(range(2, len(grid) + 2), numbers)))


def _record_rows(name: str, record: Record) -> Iterator[Record]:
    """Yield a record as one row or, if it holds a list of forecasts, as a row for each."""
    flat = _flatten(name, record)
    lists = [[_lift_forecast(name, each) for each in value] for value in flat.values() if _is_records(value)]
    inner = [records for records in lists if any(map(_has_forecast, records))]
    if len(inner) != 1 or _has_forecast(flat):
        yield flat
        return
    outer = {key: value for key, value in flat.items() if not _is_records(value)}
    yield from (each | outer | _fields_with_roles(each) for each in inner[0])


def _lift_forecast(name: str, record: Record) -> Record:
    """Flatten a record, and shorten a nested forecast's key: actions.credence to credence."""
    flat = _flatten(name, record)
    if _has_forecast(flat):
        return flat
    leaves = {key: key.rpartition(".")[2] for key in flat}
    lifted = {key: leaf for key, leaf in leaves.items() if header_role(leaf) == "forecast"}
    return {lifted.get(key, key): value for key, value in flat.items()} if len(lifted) == 1 else flat


def _add_context(name: str, outer: Record, records: list[Record]) -> list[Record]:
    """Give each record the forecaster, question or outcome of the object around it."""
    context = {key: value for key, value in outer.items() if header_role(key) in ("forecaster", "question", "outcome")}
    given = set(map(header_role, records[0]))
    context = {key: value for key, value in context.items() if header_role(key) not in given and not _is_records(value)}
    check_room(name, cells=len(context) * len(records))
    return [context | record for record in records]


def _fields_with_roles(record: Record) -> Record:
    return {key: value for key, value in record.items() if header_role(key)}


def _flatten(name: str, record: Record, depth: int = DEEPEST) -> Record:
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict) and depth:
            within = _flatten(name, value, depth - 1)
            spend(name, characters=len(key) * len(within))
            flat |= {f"{key}.{inner}": each for inner, each in within.items()}
        else:
            flat[key] = value
    return flat


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)


def _has_forecast(record: Record) -> bool:
    return any(header_role(key) == "forecast" and not _is_records(value) for key, value in record.items())
