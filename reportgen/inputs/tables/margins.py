"""Rows that people add around a table: units below the header, the header again, totals at the foot."""

from __future__ import annotations

import re

import numpy as np
import pyarrow.compute as pc

from reportgen.inputs.tables.numerals import MISSING_MARKS
from reportgen.inputs.tables.table import UNNAMED, Table

_SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|overall):?")
_NUMBER = re.compile(r"\W*\d[\d\W]*(e[+-]?\d+)?|inf", re.IGNORECASE)
MOST_COLUMNS = 50  # enough to tell


def without_repeated_headers(table: Table) -> Table:
    """A script that appends to a file writes its header each time."""
    named = [column for column in table.columns[:MOST_COLUMNS] if not column.startswith(UNNAMED)]
    if not table.is_sheet or len(named) < 2 or not all(map(table.is_text, named)) or all(map(str.isdigit, named)):
        return table
    repeats = np.logical_and.reduce([pc.equal(table.cells(c), c).fill_null(False).to_numpy() for c in named])
    return table.without_rows(np.flatnonzero(repeats).tolist()) if repeats.any() else table


def filled_cells(table: Table, row: int) -> dict[str, str]:
    cells = {column: table.cells(column)[row].as_py() for column in table.columns[:MOST_COLUMNS]}
    return {column: str(cell).strip() for column, cell in cells.items() if cell is not None and str(cell).strip()}


def ends_in_summary(table: Table) -> bool:
    """The word alone could be a class or a text, so a column must also add up."""
    column, word = next(iter(filled_cells(table, -1).items()), ("", ""))
    if not _SUMMARY.fullmatch(word) or (table.text(column) == word).sum() > 1:
        return False
    numbers = [table.numbers(name) for name in table.columns[:MOST_COLUMNS] if table.is_numeric(name)]
    return not numbers or any(
        np.isclose(values[-1], [np.nansum(values[:-1]), np.nanmean(values[:-1])], rtol=0.005).any()
        for values in numbers
        if np.nanmax(values[:-1], initial=-np.inf) > np.nanmin(values[:-1], initial=np.inf)
    )


def starts_with_units(table: Table) -> bool:
    """No number in the row, though the rows below are full of them, and a word above one such column."""
    first = filled_cells(table, 0)
    if any(map(_NUMBER.fullmatch, first.values())):
        return False
    if set(first.values()) == {"-"}:  # the unit of a pure number
        return True
    below = {column: table.head(column, 100).iloc[1:] for column, cell in first.items() if cell not in MISSING_MARKS}
    numeric = [cells for cells in below.values() if len(cells) and all(map(_NUMBER.fullmatch, cells))]
    return any(cells.nunique() > min(20, len(cells) / 2) for cells in numeric)
