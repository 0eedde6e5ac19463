"""One table of examples, with the columns that other files add to it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.inputs.tables.table import Table


@dataclass(frozen=True, eq=False)
class Column:
    table: Table
    name: str
    order: np.ndarray | None = None  # the table's row for each example, where it was joined on an id

    def read(self, how: Callable[[Table, str], np.ndarray]) -> np.ndarray:
        values = how(self.table, self.name)
        return values if self.order is None else values[self.order]


@dataclass(eq=False)
class Sheet:
    name: str
    split: str | None  # as its name says
    rows: int
    columns: dict[str, Column]
    feature_columns: set[str] = field(default_factory=set)  # those that came from a features file
    model_inputs: set[str] = field(default_factory=set)  # those of them from SPLIT_features, which holds nothing else

    @classmethod
    def of(cls, table: Table, split: str | None) -> Sheet:
        return cls(table.name, split, table.rows, {name: Column(table, name) for name in table.columns})

    def part(self, split: str | None, rows: np.ndarray) -> Sheet:
        columns = {
            name: Column(column.table, name, rows if column.order is None else column.order[rows])
            for name, column in self.columns.items()
        }
        return Sheet(self.name, split, len(rows), columns, set(self.feature_columns), set(self.model_inputs))

    def cut_out(self, rows: np.ndarray) -> Sheet:
        """A part with tables of its own, for rows that are read without the others."""
        if len(rows) == self.rows:
            return self
        orders = {column.table: column.order for column in self.columns.values()}
        tables = {table: table.taken(rows if order is None else order[rows]) for table, order in orders.items()}
        columns = {name: Column(tables[column.table], column.name) for name, column in self.columns.items()}
        return replace(self, rows=len(rows), columns=columns)
