"""Marks cells of text as missing."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def null_where(cells: pa.ChunkedArray, missing: pa.ChunkedArray | np.ndarray) -> pa.ChunkedArray:
    """In place of `pyarrow.compute.if_else`, which garbles sliced strings before PyArrow 24."""
    mask = missing if isinstance(missing, np.ndarray) else missing.fill_null(False).to_numpy()
    chunks, start = [], 0
    for chunk in cells.chunks:
        own = mask[start : start + len(chunk)]
        chunks.append(chunk.take(pa.array(np.arange(len(chunk)), mask=own)) if own.any() else chunk)
        start += len(chunk)
    return pa.chunked_array(chunks, cells.type)


def null_if_empty(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return null_where(cells, pc.equal(cells, ""))
