"""Writes each kind of part in a format that keeps it exactly."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.core.errors import InputError
from reportgen.inputs.tables import sources


@dataclass(frozen=True, eq=False)
class Frame:
    names: list[Any]
    columns: list[Any]
    types: list[np.dtype | None]  # where a column is held in another type than it was given in
    index: pd.Index | None

    def to_arrow(self) -> pa.Table:
        given = [
            each if kind is None else each.astype(kind) for each, kind in zip(self.columns, self.types, strict=True)
        ]
        frame = pd.DataFrame(dict(enumerate(given)), index=self.index, copy=False)
        columns = sources.from_frame(frame.set_axis(self.names, axis=1), "The table")
        return pa.table(columns.cells, names=columns.names)


Content: TypeAlias = bytes | str | Frame | pa.Table | np.ndarray | Any  # or a sparse matrix


def write_file(path: Path, content: Content, encoding: str) -> None:
    """Text is written in the encoding that the run is read with."""
    with path.open("wb") as file:
        try:
            _write(file, content, encoding)
        except (UnicodeError, pa.ArrowNotImplementedError) as error:
            raise InputError(
                f"{path.name} cannot be written: it holds text outside the run's encoding, or a column of a type "
                "that Parquet lacks. Nothing was changed. Convert that column, and build the report again."
            ) from error
        file.flush()
        os.fsync(file.fileno())


def _write(file: BinaryIO, content: Content, encoding: str) -> None:
    if isinstance(content, bytes | str):
        file.write(content.encode(encoding) if isinstance(content, str) else content)
    elif isinstance(content, Frame | pa.Table):
        import pyarrow.parquet

        pyarrow.parquet.write_table(content.to_arrow() if isinstance(content, Frame) else content, file)
    elif isinstance(content, np.ndarray):
        # Objects would need a pickle. As text, an empty cell is a missing one.
        np.save(file, np.where(pd.isna(content), "", content).astype(str) if content.dtype == object else content)
    else:
        from scipy.sparse import save_npz

        save_npz(file, content)
