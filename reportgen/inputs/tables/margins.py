"""Rows that people add around a table: units below the header, the header again, totals or metrics at the foot."""

from __future__ import annotations

import re

import numpy as np
import pyarrow.compute as pc

from reportgen.inputs.notes import Notes
from reportgen.inputs.records.metric_names import higher_is_better
from reportgen.inputs.tables.numerals import MISSING_MARKS
from reportgen.inputs.tables.table import UNNAMED, Table
from reportgen.wording import plural

_SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|overall):?")
_NUMBER = re.compile(r"\W*\d[\d\W]*(e[+-]?\d+)?|inf", re.IGNORECASE)
MOST_COLUMNS = 50  # enough to tell


def without_margins(table: Table, notes: Notes) -> Table:
    rows, table = table.rows, without_repeated_headers(table)
    if table.rows < rows:
        notes.assume(f"Left out: {plural(rows - table.rows, 'row')} in which {table.name} repeats its header.")
    while table.is_sheet and table.rows > 3 and _ends_in_metric(table):
        notes.assume(f"Metrics such as accuracy at the foot of {table.name} are not examples, so they are left out.")
        table = table.without_rows([-1])
    if table.is_sheet and table.rows > 3 and _ends_in_summary(table):
        notes.assume(f"The last row of {table.name} holds totals or averages, not an example, so it is left out.")
        table = table.without_rows([-1])
    if table.is_sheet and table.rows > 3 and _starts_with_units(table):
        notes.assume(f"The row below the header of {table.name} holds units, not an example, so it is left out.")
        table = table.without_rows([0])
    return table


def without_repeated_headers(table: Table) -> Table:
    """A script that appends to a file writes its header each time."""
    named = [column for column in table.columns[:MOST_COLUMNS] if not column.startswith(UNNAMED)]
    if not table.is_sheet or len(named) < 2 or not all(map(table.is_text, named)) or all(map(str.isdigit, named)):
        return table
    repeats = np.logical_and.reduce([pc.equal(table.cells(c), c).fill_null(False).to_numpy() for c in named])
    return table.without_rows(np.flatnonzero(repeats).tolist()) if repeats.any() else table


def _ends_in_metric(table: Table) -> bool:
    """`Accuracy,0.71`: a metric's name that no other row holds, and its figure."""
    cells = list(_row(table, -1).items())
    if len(cells) != 2 or not re.fullmatch(r"-?\d+[.,]\d+ ?%?", cells[1][1]):
        return False
    column, word = cells[0]
    if len(word.split()) > 3 or higher_is_better(word) is None:
        return False
    return bool((table.text(column).str.strip() == word).sum() == 1)


def _row(table: Table, row: int) -> dict[str, str]:
    cells = {column: table.cells(column)[row].as_py() for column in table.columns[:MOST_COLUMNS]}
    return {column: str(cell).strip() for column, cell in cells.items() if cell is not None and str(cell).strip()}


def _ends_in_summary(table: Table) -> bool:
    """The word alone could be a class or a text, so a column must also add up."""
    column, word = next(iter(_row(table, -1).items()), ("", ""))
    if not _SUMMARY.fullmatch(word) or (table.text(column) == word).sum() > 1:
        return False
    numbers = [table.numbers(name) for name in table.columns[:MOST_COLUMNS] if table.is_numeric(name)]
    return not numbers or any(
        np.isclose(values[-1], [np.nansum(values[:-1]), np.nanmean(values[:-1])], rtol=0.005).any()
        for values in numbers
        if np.nanmax(values[:-1], initial=-np.inf) > np.nanmin(values[:-1], initial=np.inf)
    )


def _starts_with_units(table: Table) -> bool:
    """No number in the row, though the rows below are full of them, and a word above one such column."""
    first = _row(table, 0)
    if any(map(_NUMBER.fullmatch, first.values())):
        return False
    if set(first.values()) == {"-"}:  # the unit of a pure number
        return True
    below = {column: table.head(column, 100).iloc[1:] for column, cell in first.items() if cell not in MISSING_MARKS}
    numeric = [cells for cells in below.values() if len(cells) and all(map(_NUMBER.fullmatch, cells))]
    return any(cells.nunique() > min(20, len(cells) / 2) for cells in numeric)
