"""A table's cells as text, with one precision in each column, and the room that the table needs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from reportgen import wording
from reportgen.charts import labels
from reportgen.core.blocks import Cell, Estimate, Exact, Share, Table

PHONE, BESIDE_CHART, PAPER = 366, 430, 860  # the pixels that a table has in each place
_MOST_CHARACTERS = 300
_LONG_TEXT = 100  # pixels; wider text may break inside a word, down to this width
_MOST_PADDING = 2  # decimals added to match the column; a figure that would need more is of another scale
_SCORE_DECIMALS = 3


@dataclass(frozen=True)
class Shown:
    text: str
    interval: str = ""
    reason: str = ""  # why there is no figure

    @property
    def is_long(self) -> bool:
        return labels.width(self.text) > _LONG_TEXT


@dataclass(frozen=True)
class Column:
    name: str
    is_numeric: bool
    cells: list[Shown]

    @property
    def least_width(self) -> float:
        """With every cell wrapped as tightly as it may be."""
        pieces = [*self.name.split(), *(cell.interval[: len(cell.text) + 4] for cell in self.cells)]
        widest = max((labels.width(cell.text) for cell in self.cells), default=0)
        return 1.1 * max([widest if self.is_numeric else min(widest, _LONG_TEXT), *map(labels.width, pieces)]) + 10


def columns_of(table: Table, most_rows: int) -> list[Column]:
    columns = []
    for place, name in enumerate(table.columns):
        cells = [row[place] if place < len(row) else "" for row in table.rows[:most_rows]]
        is_numeric = any(not isinstance(cell, str | None) for cell in cells)
        columns.append(Column(wording.short_name(name), is_numeric, aligned(cells)))
    return columns


def width_of(columns: Sequence[Column]) -> float:
    return sum(column.least_width for column in columns)


def shown(cell: Cell, decimals: int | None = None) -> Shown:
    """To the given decimals, or to those that suit the cell alone."""
    if isinstance(cell, str):
        return Shown(wording.shorten(cell, _MOST_CHARACTERS))
    if not isinstance(cell, Estimate):
        return Shown(wording.show(cell) if decimals is None else wording.number(_value(cell), decimals))
    decimals = wording.decimals_of(cell) if decimals is None else decimals
    return Shown(wording.number(cell.value, decimals), wording.interval_of(cell, decimals), cell.reason or "")


def aligned(cells: Sequence[Cell]) -> list[Shown]:
    percents = iter(wording.percents([cell.value for cell in cells if isinstance(cell, Share)]))
    return [
        Shown(next(percents)) if isinstance(cell, Share) else shown(cell, decimals)
        for cell, decimals in zip(cells, decimals_in(cells), strict=True)
    ]


def decimals_in(column: Sequence[Cell]) -> list[int | None]:
    """The same for each figure, but None for one of another scale, such as an RMSE of 39,400 above an R² of 0.81."""
    largest = max((abs(value) for cell in column if (value := _value(cell))), default=0)
    # A tiny figure asks for no more decimals than a score has, or than the column's largest.
    most = max(_SCORE_DECIMALS, wording.usual_decimals(largest))
    shared = max((_wanted(cell, most) for cell in column if _value(cell)), default=0)

    def suits(cell: Cell) -> bool:
        if not (value := _value(cell)):
            return value is not None
        return shared - _wanted(cell, most) <= _MOST_PADDING and round(value, shared) != 0

    return [shared if suits(cell) else None for cell in column]


def _value(cell: Cell) -> float | None:
    """Of a measured figure. Counts, shares and the user's own values have their own way of being written."""
    value = cell.value if isinstance(cell, Estimate) else cell
    if value is None or isinstance(value, str | Share | Exact | Integral | int) or not math.isfinite(value):
        return None
    return value


def _wanted(cell: Cell, most: int) -> int:
    supported = wording.decimals_of(cell) if isinstance(cell, Estimate) else None
    return min(wording.usual_decimals(_value(cell) or 0), most) if supported is None else supported
