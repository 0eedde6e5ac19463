"""The table of every held-out row, and the flags that analyses add to it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

LEADING_COLUMNS = ("split", "row", "id", "label", "prediction", "loss")


@dataclass(frozen=True, eq=False)
class Flag:
    """A column of that table. It is blank for a split that `codes` lacks, and for a row whose code is negative."""

    name: str
    codes: Mapping[str, np.ndarray] = field(default_factory=dict)  # per split and row, an index into `words`
    words: Sequence[str] = ("false", "true")


@runtime_checkable
class HasRows(Protocol):
    """A report on one run."""

    def held_out_rows(self) -> Sequence[pa.Table]:
        """A table for each unsealed held-out split, all with the same columns. Nothing is computed before the call."""
