"""Texts as vectors of their character n-grams, folded into a fixed width."""

from __future__ import annotations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.stats.hashing import distinct

WIDTH = 512  # folding blurs a cosine by about 0.04 between strangers, and by far less between near-copies
ENDS = 600  # of a longer text, this many characters from each end stand for it
_HASH_BITS, _GRAM_BYTES = 20, 4
_SPACING = r"[^\pL\pM\pN\p{So}]{2,}|[^\pL\pM\pN\p{So} ]"  # but for a lone space, which it is slow to replace by itself


def plain(texts: pd.Series) -> pa.Array:
    """In lower case, with one space for any run of spacing and punctuation."""
    array = pa.array(texts.fillna("").to_numpy(object), pa.string())
    if pc.any(is_long := pc.greater(pc.utf8_length(array), 2 * ENDS)).as_py():
        array = pc.if_else(is_long, pc.utf8_replace_slice(array, ENDS, -ENDS, " "), array)
    return pc.utf8_trim(pc.replace_substring_regex(pc.utf8_lower(array), _SPACING, " "), " ")


def rarity(texts: pd.Series) -> np.ndarray:
    """A weight for each hashed n-gram: nearly none for one that every text has, such as a template's."""
    text, gram = _grams(texts)
    having = np.bincount(distinct(text << _HASH_BITS | gram) & (2**_HASH_BITS - 1), minlength=2**_HASH_BITS)
    return np.log((len(texts) + 2) / (having + 1)).astype(np.float32)


def ngram_vectors(texts: pd.Series, weights: np.ndarray) -> np.ndarray:
    text, gram = _grams(texts)
    # An n-gram counts once, or long texts would all be alike in their common words.
    pairs = distinct(text << _HASH_BITS | gram)
    text, gram = pairs >> _HASH_BITS, pairs & (2**_HASH_BITS - 1)
    return folded(text, gram, weights[gram], len(texts))


def folded(row: np.ndarray, hashed: np.ndarray, values: np.ndarray, rows: int) -> np.ndarray:
    """Sparse cells as rows × WIDTH. Random signs make those that share a place cancel on average."""
    signed = np.where(hashed & WIDTH, values, -values)
    return np.bincount(row * WIDTH + hashed % WIDTH, signed, rows * WIDTH).astype(np.float32).reshape(rows, WIDTH)


def _grams(texts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """For every n-gram, its text and its hash."""
    padded = [f" {text} ".encode() for text in plain(texts).to_pylist()]
    letters = np.frombuffer(b"".join(padded) + bytes(_GRAM_BYTES), np.uint8)
    text = np.repeat(np.arange(len(padded)), [len(each) for each in padded])
    grams = np.ndarray(len(text), "<u4", letters, strides=(1,))
    inside = np.flatnonzero(text[: 1 - _GRAM_BYTES] == text[_GRAM_BYTES - 1 :])
    hashed = (grams[inside] * np.uint32(0x9E3779B1)) >> np.uint32(32 - _HASH_BITS)
    return text[inside], hashed.astype(np.int64)
