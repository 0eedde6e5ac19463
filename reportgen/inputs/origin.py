"""Where a split's rows are in the user's own file or frame."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError
from reportgen.core.schema import Schema
from reportgen.inputs.selection import Selection
from reportgen.inputs.stack import Stack
from reportgen.inputs.tables.places import Locator, Places
from reportgen.inputs.tables.streams import reading


@dataclass(frozen=True, eq=False)
class TableOrigin:
    """A `core.run.Origin`. It keeps none of the table's cells."""

    file: str | None
    locate: Locator
    rows: slice | np.ndarray  # the split's, in the table as it was read

    @property
    def unit(self) -> str:
        return self._places.unit

    def places(self, rows: np.ndarray) -> list[str]:
        rows = np.asarray(rows, dtype=np.int64)
        return self._places.of(rows + self.rows.start if isinstance(self.rows, slice) else self.rows[rows])

    @cached_property
    def _places(self) -> Places:
        try:
            with reading(str(self.file), "utf-8"):
                places = self.locate()
        except InputError:  # the file has gone since it was read
            return Places()
        return Places() if self.file and places.unit == "index" else places  # the frame was only a way to read it


def index_origin(index: pd.Index) -> TableOrigin:
    """For a split that has all the rows of a frame, in their order."""
    return TableOrigin(None, partial(Places, "index", listed=index), slice(0, len(index)))


def origin_of(selection: Selection, stack: Stack, schema: Schema, files: Collection[str]) -> TableOrigin:
    """Of several tables that were joined, in the one that has the predictions."""
    answers = [use.column for role in ("prediction", "score", "label") for use in schema.having(role)]
    columns = (stack.fields[name] for name in (*answers, *stack.names))
    held = list(filter(selection.has, columns))
    drawn = (column for column in held if (own := column.parts[selection.sheet]) and own.table.draw)
    part, rows = selection.of(next(drawn, held[0]))  # a sample of an array does not know its places
    table = part.table
    rows = rows if table.kept is None else table.kept[rows]
    return TableOrigin(table.name if table.name in files else None, table.locate, rows)
