"""Arrow columns as text, and which of their cells are empty."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.core.spelling import OTHER_SPACES
from reportgen.inputs.tables import sources


def is_string(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def as_levels(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """One spelling for texts that look the same: padded, with a no-break space, or with é as e and an accent."""
    cells = pc.utf8_trim_whitespace(cells)
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    spaced = pc.replace_substring_regex(cells, OTHER_SPACES, " ")
    return sources.to_arrow(spaced.to_pandas().str.normalize("NFC"))


def joined(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if cells.num_chunks == 1:
        return cells
    return pa.chunked_array([as_one_string_array(cells) if is_string(cells) else cells.combine_chunks()])


def as_one_string_array(cells: pa.ChunkedArray) -> pa.Array:
    return cells.cast(pa.large_string()).combine_chunks()


def to_strings(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if is_string(cells):
        return cells
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
        if pc.all(pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**63))).as_py():
            cells = cells.cast(pa.int64(), safe=False)
    if pa.types.is_timestamp(cells.type) and pc.all(pc.equal(pc.floor_temporal(cells, unit="day"), cells)).as_py():
        cells = cells.cast(pa.date32())
    try:
        return cells.cast(pa.large_string())
    except pa.ArrowException:  # lists and raw bytes have no cast to text
        return sources.to_arrow(cells.to_pandas().map(str, na_action="ignore")).cast(pa.large_string())


def are_blank(cells: pa.ChunkedArray) -> np.ndarray:
    if is_string(cells):
        return pc.equal(pc.utf8_trim_whitespace(cells), "").fill_null(True).to_numpy()
    return pc.is_null(cells).to_numpy()


def rows_with_values(columns: list[pa.ChunkedArray]) -> np.ndarray | None:
    """The rows that hold anything; None where all do."""
    blank = np.ones(len(columns[0]) if columns else 0, dtype=bool)
    for cells in columns:
        blank &= are_blank(cells)
        if not blank.any():
            return None
    return np.flatnonzero(~blank)
