"""A split as a training script holds it: the model's input, the labels, and any other columns."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Data:
    X: Any  # in the form that the model takes
    y: np.ndarray | None  # a value per row, or rows × labels
    others: pd.DataFrame  # ids, groups, times, weights and context; a RangeIndex
    label_names: tuple[str, ...] = ()  # of the columns of y, if it has several

    @property
    def rows(self) -> int:
        return len(self.others)


def read_split(name: str, given: Any) -> Data:
    """From X, (X, y) or (X, y, other columns)."""
    parts = tuple(given) if isinstance(given, tuple) or _is_pair(given) else (given,)
    if not 1 <= len(parts) <= 3:
        raise InputError(f"{name} has {len(parts)} items. Pass (X, y), (X, y, other columns), or X alone.")
    X, y, others = (*parts, None, None)[:3]
    X = _indexable(name, X)
    rows = row_count(X)
    if not rows:
        raise InputError(f"{name}: X has no rows. Pass its rows, or leave {name} out.")
    labels, extra = _labels(name, y), _others(name, others, rows)
    for what, values in (("y has", labels), ("the other columns have", extra)):
        if values is not None and len(values) != rows:
            raise InputError(
                f"{name}: X has {rows:,} rows but {what} {len(values):,}. The lengths must match: "
                "pass the same rows in the same order."
            )
    if labels is None or labels.ndim == 1:
        return Data(X, labels, extra)
    return Data(X, labels, extra, tuple(column_names(y) if is_frame(y) else map(str, range(labels.shape[1]))))


def with_label(split: Data, label: str | None) -> Data:
    """Takes y from the other columns, if it was not given."""
    if label not in split.others:
        return split
    y = np.asarray(split.others[label]) if split.y is None else split.y
    return replace(split, y=y, others=split.others.drop(columns=label))


def _is_pair(given: Any) -> bool:
    return isinstance(given, list) and len(given) in (2, 3) and len(getattr(given[0], "shape", ())) == 2


def _indexable(name: str, X: Any) -> Any:
    if sparse.issparse(X):
        return X.tocsr()
    if hasattr(X, "collect"):
        return X.collect()
    if isinstance(X, str | bytes | Mapping) or not hasattr(X, "__len__"):
        raise InputError(
            f"{name}: X is a {type(X).__name__}. Pass (X, y), with X an array, frame, sparse matrix or list of texts."
        )
    if isinstance(X, list | tuple):
        first = np.asarray(X[0] if X else "")
        return np.array(X) if first.dtype.kind in "biuf" else list(X)
    return X


def _labels(name: str, y: Any) -> np.ndarray | None:
    if y is None:
        return None
    remedy = "Pass one label or value per row, or for a multilabel model a column of 0 and 1 for each label."
    if isinstance(y, list | tuple):
        y = pd.Series(y) if not y or np.isscalar(y[0]) else _table_of(y)
    labels = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if labels.ndim not in (1, 2) or not labels.size:
        raise InputError(f"{name}: y has the shape {labels.shape}. {remedy}")
    if labels.dtype == object and isinstance(labels.flat[0], list | tuple | set | np.ndarray):
        raise InputError(f"{name}: y holds a collection in each row. {remedy}")
    return labels.ravel() if labels.shape[1:] == (1,) else labels


def _table_of(rows: list[Any] | tuple[Any, ...]) -> Any:
    is_even = len({np.shape(row) for row in rows}) == 1
    return np.array(rows) if is_even else pd.Series(rows)


def _others(name: str, others: Any, rows: int) -> pd.DataFrame:
    if others is None:
        return pd.DataFrame(index=range(rows))
    if isinstance(others, pd.Series) and others.name is not None:
        others = others.to_frame()
    if isinstance(others, Mapping):
        lengths = {column: len(values) for column, values in others.items()}
        if set(lengths.values()) - {rows}:
            raise InputError(f"{name}: X has {rows:,} rows but the other columns have {lengths}. They must match.")
        columns = {column: pd.Series(values).reset_index(drop=True) for column, values in others.items()}
        return pd.DataFrame(columns, index=range(rows))
    if not is_frame(others):
        raise InputError(f'{name}: the third item must name its columns. Pass a frame, or {{"group": values}}.')
    return to_pandas(others)


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def is_text(X: Any) -> bool:
    return not is_frame(X) and len(getattr(X, "shape", [0])) == 1 and isinstance(next(iter(X)), str)


def row_count(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def to_pandas(frame: Any) -> pd.DataFrame:
    return (frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()).reset_index(drop=True)


def copy_of(X: Any) -> Any:
    return X.copy() if hasattr(X, "copy") else X


def take(X: Any, rows: np.ndarray) -> Any:
    if isinstance(X, list):
        return [X[row] for row in rows]
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def column_names(X: Any) -> list[str]:
    return [str(column) for column in X.columns] if is_frame(X) else [f"x{i}" for i in range(math.prod(X.shape[1:]))]
