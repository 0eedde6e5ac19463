"""A large matrix in pieces that fit the processor's cache, so that no step copies all of it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

CELLS, COLUMNS = 100_000, 16


def row_blocks(array: np.ndarray) -> list[slice]:
    """At least one, even of no rows."""
    step = max(CELLS // max(array[:1].size, 1), 1)
    return [slice(start, start + step) for start in range(0, max(len(array), 1), step)]


def columns_of(matrix: np.ndarray) -> Iterator[np.ndarray]:
    """Each contiguous. Read one by one, every column would fetch its neighbours from memory too."""
    for start in range(0, matrix.shape[1], COLUMNS):
        yield from np.asfortranarray(matrix[:, start : start + COLUMNS].copy()).T
