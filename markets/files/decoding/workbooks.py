"""The sheets of an xlsx file."""

import io

from markets.files.columns.headers import header_score
from markets.files.decoding.allowance import spend
from markets.files.decoding.grids import HEADER_WITHIN, build_table, find_header, rows_to_frame
from markets.files.decoding.sources import Source
from markets.files.decoding.typed_cells import cell_text
from markets.files.decoding.workbook_size import check_workbook_size
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.table import FileFormat, Table

WORKBOOK = FileFormat("a workbook", hides_percent_signs=True)


def read_workbook(source: Source, options: ReadOptions) -> dict[str, Table]:
    """Return the sheets that have a header, by their names in lower case."""
    from python_calamine import CalamineError, CalamineWorkbook

    check_workbook_size(source)
    tables = {}
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            grid = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            is_alone = len(workbook.sheet_names) == 1
            if is_alone or any(header_score(row, options) for row in grid[:HEADER_WITHIN]):
                label = f"{source.name} (sheet {name})"
                place = find_header(label, grid[:HEADER_WITHIN], options)
                tables[name.casefold()] = build_table(
                    label, rows_to_frame(label, grid, len(grid[place])), place, WORKBOOK, options
                )
            else:
                spend(source.name, cells=sum(map(len, grid)), characters=sum(len(cell) for row in grid for cell in row))
    except CalamineError as error:
        raise InputError(f"{source.name}: not a readable workbook: {error}.") from None
    return tables
