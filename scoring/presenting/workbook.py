"""Rows as an Excel workbook. Unlike a CSV it marks text as text, so an id keeps its leading zeros."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

WORKBOOK_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
# The characters that XML cannot hold, each mapped to the replacement character.
UNWRITABLE = dict.fromkeys([*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF], "\ufffd")


def write_workbook(title: str, rows: Iterable[Sequence[object]]) -> bytes:
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet(title)
    sheet.freeze_panes = "A2"
    sheet.sheet_format.defaultColWidth = 18
    for row in rows:
        sheet.append([_text_cell(sheet, value) if isinstance(value, str) else value for value in row])
    packed = io.BytesIO()
    workbook.save(packed)
    return packed.getvalue()


def _text_cell(sheet: Any, text: str) -> Any:
    if not text:
        return None
    cell = WriteOnlyCell(sheet, text.translate(UNWRITABLE))
    # The library takes text that starts with an equals sign for a formula. So would Excel, once the cell is edited.
    cell.data_type, cell.number_format = "s", "@"
    return cell
