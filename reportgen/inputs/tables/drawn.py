"""Some rows of a table that is too long to hold."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa


@dataclass(frozen=True, eq=False)
class Draw:
    """Each array has an entry per row drawn."""

    places: np.ndarray | None = None  # in the whole table; None where its rows have no order
    ranks: np.ndarray | None = None  # among the whole table's rows of the same split
    weights: np.ndarray | None = None  # the rows that each stands for; None in a table that is joined to the sample


@dataclass(frozen=True, eq=False)
class Drawn:
    cells: pa.Table
    draw: Draw
    index: pd.Index | None = None  # of the whole frame

    @property
    def columns(self) -> list[str]:
        return list(self.cells.column_names)
