"""Leaves out the rows of a sheet that are not examples, and says so."""

from __future__ import annotations

import re

from reportgen.inputs.notes import Notes
from reportgen.inputs.records.metric_names import higher_is_better
from reportgen.inputs.tables.margins import ends_in_summary, filled_cells, starts_with_units, without_repeated_headers
from reportgen.inputs.tables.table import Table
from reportgen.wording import plural


def without_margins(table: Table, notes: Notes) -> Table:
    rows, table = table.rows, without_repeated_headers(table)
    if table.rows < rows:
        notes.assume(f"Left out: {plural(rows - table.rows, 'row')} in which {table.name} repeats its header.")
    while table.is_sheet and table.rows > 3 and _ends_in_metric(table):
        notes.assume(f"Metrics such as accuracy at the foot of {table.name} are not examples, so they are left out.")
        table = table.without_rows([-1])
    if table.is_sheet and table.rows > 3 and ends_in_summary(table):
        notes.assume(f"The last row of {table.name} holds totals or averages, not an example, so it is left out.")
        table = table.without_rows([-1])
    if table.is_sheet and table.rows > 3 and starts_with_units(table):
        notes.assume(f"The row below the header of {table.name} holds units, not an example, so it is left out.")
        table = table.without_rows([0])
    return table


def _ends_in_metric(table: Table) -> bool:
    """`Accuracy,0.71`: a metric's name that no other row holds, and its figure."""
    cells = list(filled_cells(table, -1).items())
    if len(cells) != 2 or not re.fullmatch(r"-?\d+[.,]\d+ ?%?", cells[1][1]):
        return False
    column, word = cells[0]
    if len(word.split()) > 3 or higher_is_better(word) is None:
        return False
    return bool((table.text(column).str.strip() == word).sum() == 1)
