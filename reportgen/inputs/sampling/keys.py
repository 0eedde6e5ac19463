"""Hashes of cells that are the same in any batch and any file, whether an id is stored as 7, 7.0 or "7"."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.inputs.tables import dates
from reportgen.inputs.tables.cells import as_levels
from reportgen.inputs.tables.sources import is_spark_vector
from reportgen.stats.hashing import ODD, float_bits, mixed

ABSENT = np.uint64(0)  # the key of a row whose cells are all empty
BUCKET_BITS = 20


def keys_of(columns: Sequence[pa.ChunkedArray], rows: int) -> np.ndarray:
    keys, present = np.full(rows, ODD), np.zeros(rows, dtype=bool)
    for cells in columns:
        bits = _bits(cells.combine_chunks())
        present |= bits != ABSENT
        mixed(keys, bits)
    return np.where(present, scrambled(keys), ABSENT)


def scrambled(numbers: np.ndarray) -> np.ndarray:
    return mixed(numbers.astype(np.uint64) * ODD, np.broadcast_to(ODD, len(numbers)))


def fractions(keys: np.ndarray) -> np.ndarray:
    """Evenly spread from 0 to below 1."""
    return (keys >> np.uint64(11)).view(np.int64) / 2.0**53


def buckets(keys: np.ndarray) -> np.ndarray:
    """Counting rows by bucket finds the keys that many rows share, in fixed memory and whatever their order."""
    return (keys & np.uint64((1 << BUCKET_BITS) - 1)).view(np.int64)


def _bits(cells: pa.Array) -> np.ndarray:
    kind = cells.type
    if is_spark_vector(kind):
        return mixed(_bits(pc.struct_field(cells, "values")) * ODD, _bits(pc.struct_field(cells, "indices")))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return _list_bits(cells)
    if pa.types.is_nested(kind) or cells.null_count == len(cells):
        return np.full(len(cells), ABSENT)
    if pa.types.is_temporal(kind):
        return _number_bits(dates.seconds(pa.chunked_array([cells])))
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        whole = cells.cast(pa.int64(), safe=False).fill_null(0).to_numpy().view(np.uint64) ^ ODD
        return np.where(np.asarray(cells.is_null()), ABSENT, whole) if cells.null_count else whole
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return _number_bits(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    encoded = pc.dictionary_encode(cells)
    return np.append(_word_bits(encoded.dictionary), ABSENT)[encoded.indices.fill_null(-1).to_numpy()]


def _number_bits(values: np.ndarray) -> np.ndarray:
    bits = float_bits(values)
    whole = (np.floor(values) == values) & (np.abs(values) < 2.0**63)
    bits[whole] = values[whole].astype(np.int64).view(np.uint64) ^ ODD
    bits[np.isnan(values)] = ABSENT
    return bits


def _word_bits(words: pa.Array) -> np.ndarray:
    if not (pa.types.is_string(words.type) or pa.types.is_large_string(words.type)):
        return pd.util.hash_array(words.to_numpy(zero_copy_only=False), categorize=False)
    words = as_levels(pa.chunked_array([words])).combine_chunks()
    bits = pd.util.hash_array(words.to_numpy(zero_copy_only=False), categorize=False)
    whole = pc.match_substring_regex(words, r"^-?[0-9]{1,18}$")
    bits[np.asarray(whole)] = _bits(words.filter(whole).cast(pa.int64()))
    bits[np.asarray(pc.equal(words, ""))] = ABSENT
    return bits


def _list_bits(cells: pa.Array) -> np.ndarray:
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy().astype(np.int64)
    ends = np.cumsum(lengths)
    places = np.arange(lengths.sum()) - np.repeat(ends - lengths, lengths)
    running = np.append(ABSENT, np.cumsum(mixed(scrambled(places), _bits(cells.flatten()))))
    return running[ends] - running[ends - lengths]
