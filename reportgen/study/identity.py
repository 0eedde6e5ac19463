"""Which rows are the same row: by their features, and by their text regardless of case and spacing.

Rows that differ in an input that was left out, such as a second text or an image's path, are never the same.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.core.run import MISSING, Run, Split, is_present
from reportgen.stats.hashing import ODD, are_distinct, column_bits, float_bits, mixed, sparse_hash
from reportgen.tasks import task_named

DISTINCTIVE_TEXT = 40  # characters; shorter texts, such as "Great phone", recur without being copies


@dataclass(frozen=True, eq=False)
class RowKeys:
    """Equal rows share a code, across splits."""

    compared: str  # "features", "features and label" or "text"
    codes: dict[str, np.ndarray]  # MISSING for a row without text
    distinctive: np.ndarray  # per code: too particular to recur by chance

    @property
    def count(self) -> int:
        return len(self.distinctive)


def identify_rows(run: Run) -> list[RowKeys]:
    by_text = _by_text([split for split in run.splits.values() if split.text is not None])
    splits = [split for split in run.splits.values() if len(split.features.columns) or split.sparse is not None]
    # Sparse features beside a text are its words, and say less than the text does.
    dense_or_alone = any(len(split.features.columns) for split in splits) or by_text is None
    by_features = _by_features(splits, by_text) if splits and dense_or_alone else None
    is_measured = run.task is not None and task_named(run.task).has_quantity
    with_label = _with_label(by_features, splits) if by_features and is_measured else None
    return [_parted_by_other_inputs(keys, run) for keys in (with_label, by_features, by_text) if keys is not None]


def label_codes(label: np.ndarray) -> np.ndarray:
    """A code for each distinct class, number or set of labels; MISSING where there is none."""
    hashed = np.full(len(label), ODD)
    for column in label.T if label.ndim == 2 else [label]:
        mixed(hashed, float_bits(column))
    return np.where(is_present(label), pd.factorize(hashed)[0], MISSING)


def _parted_by_other_inputs(keys: RowKeys, run: Run) -> RowKeys:
    splits = [run.splits[name] for name in keys.codes]
    others = [split.other_inputs for split in splits if split.other_inputs is not None]
    if len(others) < len(splits):
        return keys
    old = np.concatenate(list(keys.codes.values()))
    known, codes = old >= 0, np.full(len(old), MISSING)
    codes[known], distinct = pd.factorize(mixed(old.astype(np.uint64) * ODD, np.concatenate(others))[known])
    distinctive = np.zeros(len(distinct), bool)
    distinctive[codes[known]] = keys.distinctive[old[known]]
    return RowKeys(keys.compared, _per_split(codes, splits), distinctive)


def _with_label(keys: RowKeys, splits: list[Split]) -> RowKeys | None:
    """Coarse features repeat so often that copies are lost among them; a measured label tells the two apart."""
    labels = [split.label for split in splits if split.label is not None]
    if keys.distinctive.all() or len(labels) < len(splits):
        return None
    features = np.concatenate(list(keys.codes.values())).astype(np.uint64)
    codes, distinct = pd.factorize(mixed(features * ODD, float_bits(np.concatenate(labels))))
    return RowKeys("features and label", _per_split(codes, splits), np.zeros(len(distinct), bool))


def _by_text(splits: list[Split]) -> RowKeys | None:
    if not splits:
        return None
    text = pd.concat([split.text for split in splits], ignore_index=True).astype("string[pyarrow]")
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(pc.utf8_lower(pa.array(text))))
    plain = pc.binary_join(words, pa.scalar(" ", words.type.value_type))
    text = pd.Series(plain, dtype="string[pyarrow]")
    codes, distinct = pd.factorize(text.where(text.str.len().fillna(0) > 0))
    return RowKeys("text", _per_split(codes, splits), np.asarray(distinct.str.len() >= DISTINCTIVE_TEXT, bool))


def _by_features(splits: list[Split], by_text: RowKeys | None) -> RowKeys | None:
    names = [name for name in splits[0].features if all(name in split.feature_columns for split in splits)]
    sparse = all(split.sparse is not None for split in splits)
    if not names and not sparse:
        return None
    halves = [np.concatenate([_half_hash(split, names, half, sparse) for split in splits]) for half in (0, 1)]
    whole = mixed(halves[0].copy(), halves[1])
    if by_text is not None and all(split.name in by_text.codes for split in splits):
        whole = mixed(whole, np.concatenate([by_text.codes[split.name] for split in splits]).astype(np.uint64))
    if are_distinct(whole):
        return RowKeys("features", _per_split(np.arange(len(whole)), splits), np.ones(len(whole), bool))
    codes, distinct = pd.factorize(whole)
    distinctive = np.ones(len(distinct), bool)
    # Rows that match by chance have many near misses. A row that nothing else half matches was copied.
    example = np.empty(len(distinct), np.intp)
    example[codes] = np.arange(len(codes))
    for half in halves:
        half_codes = pd.factorize(half[example])[0]
        distinctive &= np.bincount(half_codes)[half_codes] == 1
    return RowKeys("features", _per_split(codes, splits), distinctive)


def _per_split(codes: np.ndarray, splits: list[Split]) -> dict[str, np.ndarray]:
    pieces = np.split(np.maximum(codes, MISSING), np.cumsum([split.rows for split in splits])[:-1])
    return {split.name: piece for split, piece in zip(splits, pieces, strict=True)}


def _half_hash(split: Split, names: list[str], half: int, sparse: bool) -> np.ndarray:
    """A 64-bit hash of every second column."""
    hashed = sparse_hash(split.sparse, half) if sparse and split.sparse is not None else np.ones(split.rows, np.uint64)
    for name in names[half::2]:
        mixed(hashed, column_bits(split.feature_columns[name]))
    return hashed
