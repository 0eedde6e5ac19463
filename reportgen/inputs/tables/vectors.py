"""Columns that hold a list of numbers in each cell."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.inputs.tables import limits
from reportgen.inputs.tables.nulls import null_if_empty
from reportgen.inputs.tables.sources import is_spark_vector
from reportgen.inputs.tables.table import Table
from reportgen.wording import quote


def is_vectors(table: Table, column: str) -> bool:
    """Whether each cell is a list of numbers: an Arrow list, a Spark vector, or text such as `[0.1, 0.9]`."""
    cells = table.cells(column)
    if table.is_text(column):
        first = pc.drop_null(cells.slice(0, 20)).to_pylist()
        listed = [cell.strip().removeprefix("DenseVector") for cell in first if cell.strip()]
        return bool(listed) and all(cell[:1] + cell[-1:] in ("[]", "()") for cell in listed)
    return pa.types.is_nested(cells.type)


def vectors(table: Table, column: str) -> np.ndarray:
    """Rows × values; NaN for a missing row."""
    chunks = table.cells(column)
    cells = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()  # which would copy even one
    if is_spark_vector(cells.type):
        return _spark_vectors(table, column, cells)
    try:
        if table.is_text(column):
            inner = pc.replace_substring_regex(cells, r"np\.float\d+|tensor|array|DenseVector|[\[\]()]", "")
            inner = pc.utf8_trim_whitespace(inner)
            cells = pc.split_pattern_regex(null_if_empty(pa.chunked_array([inner])), r"[\s,;]+").combine_chunks()
        values = _floats(pc.list_flatten(cells))
    except pa.ArrowException:
        raise table.error(column, 0, "and the cells below are not all lists of numbers. Correct the column.") from None
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    width = _one_length(table, column, lengths)
    if lengths.all():
        return values.reshape(len(cells), width)
    matrix = np.full((len(cells), width), np.nan, dtype=values.dtype)
    matrix[lengths > 0] = values.reshape(np.count_nonzero(lengths), width)
    return matrix


def _spark_vectors(table: Table, column: str, cells: pa.StructArray) -> np.ndarray:
    values, indices = pc.struct_field(cells, "values"), pc.struct_field(cells, "indices")
    dense = pc.equal(pc.struct_field(cells, "type"), 1).fill_null(False).to_numpy(zero_copy_only=False)
    counts = pc.list_value_length(values).fill_null(0).to_numpy()
    sizes = pc.struct_field(cells, "size").cast(pa.int64()).fill_null(0).to_numpy()
    width = _one_length(table, column, np.where(dense, counts, sizes))
    limits.check("columns", width, f"{table.name}, column {quote(column)},")
    rows = np.repeat(np.arange(len(cells)), counts)
    positions = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    if not dense[rows].all():
        positions[~dense[rows]] = pc.list_flatten(indices.filter(~dense)).to_numpy()
    matrix = np.zeros((len(cells), width))
    matrix[rows, positions] = _floats(pc.list_flatten(values))
    matrix[pc.is_null(cells).to_numpy(zero_copy_only=False)] = np.nan
    return matrix


def _one_length(table: Table, column: str, lengths: np.ndarray) -> int:
    width = int(np.bincount(lengths[lengths > 0], minlength=1).argmax())
    if not width:
        raise table.error(
            column, 0, "is an empty list, like every cell below it. Fill the column, or pass it to --drop."
        )
    if (odd := (lengths != width) & (lengths > 0)).any():
        raise table.error(
            column, int(odd.argmax()), f"does not hold {width} numbers like the others. Correct the cell."
        )
    return width


def _floats(values: Any) -> np.ndarray:
    kind = pa.float32() if pa.types.is_float32(values.type) else pa.float64()
    return values.cast(kind, safe=False).to_numpy(zero_copy_only=False)
