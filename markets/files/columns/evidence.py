"""The evidence for each outcome, in a table that holds no forecasts.

Beside forecasts, a column of that name may be each forecaster's own, and an outcome's evidence is public.
"""

from dataclasses import replace

from markets.files.columns.headers import EVIDENCE, plain, unused_columns
from markets.files.table import Table


def assign_evidence(table: Table) -> Table:
    """Give the role of evidence to a column of that name, in a table that holds no forecasts.

    Beside forecasts, such a column may be each forecaster's own, and an outcome's evidence is
    public.
    """
    columns = [column for column in unused_columns(table) if plain(table.header_of(column)) == EVIDENCE]
    if not columns or EVIDENCE in table or "outcome" not in table:
        return table
    headers = table.headers | {EVIDENCE: table.header_of(columns[0])}
    return replace(table, frame=table.frame.rename({columns[0]: EVIDENCE}), headers=headers)
