"""64-bit hashes of rows, a column at a time. pandas' own are several times slower, having to suit any type."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from reportgen.stats.binning import is_numeric

ODD = np.uint64(0x9E3779B97F4A7C15)
AT_ONCE = 1 << 15  # hashes, so that they stay in the processor's cache


def column_bits(column: pd.Series) -> np.ndarray:
    return float_bits(column.to_numpy()) if is_numeric(column) else column.array.codes.astype(np.uint64)


def float_bits(values: np.ndarray) -> np.ndarray:
    """Adding zero makes -0.0 equal to 0.0."""
    return np.add(values, 0.0, dtype=np.float64).view(np.uint64)


def mixed(hashed: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """Folds `bits` into `hashed`, in place."""
    for start in range(0, len(hashed), AT_ONCE):
        part = hashed[start : start + AT_ONCE]
        part ^= bits[start : start + AT_ONCE]
        part ^= part >> np.uint64(31)
        part *= ODD
        part ^= part >> np.uint64(29)
    return hashed


def distinct(hashed: np.ndarray) -> np.ndarray:
    """Sorting is several times quicker than a hash table that outgrows the processor's cache."""
    ordered = np.sort(hashed)
    repeats = np.flatnonzero(ordered[1:] == ordered[:-1])
    return np.delete(ordered, repeats) if len(repeats) else ordered


def are_distinct(hashed: np.ndarray) -> bool:
    return len(distinct(hashed)) == len(hashed)


def sparse_hash(matrix: csr_array, half: int) -> np.ndarray:
    """Of the even columns or of the odd ones."""
    cells = mixed((matrix.indices.astype(np.uint64) + np.uint64(1)) * ODD, float_bits(matrix.data))
    cells[(matrix.indices % 2 != half) | (matrix.data == 0)] = 0
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(cells)])
    return np.diff(running[matrix.indptr])


def smallest(keys: np.ndarray, most: int) -> np.ndarray:
    """The positions of the `most` smallest keys, smallest first."""
    if len(keys) <= most:
        return np.argsort(keys)
    chosen = np.flatnonzero(keys <= np.partition(keys, most)[most])  # quicker than argpartition
    return chosen[np.argsort(keys[chosen])[:most]]
