"""A linear model's inputs: which column, level or sparse feature each coefficient multiplies."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from reportgen.core.run import Run, Split
from reportgen.core.spelling import with_plain_spaces
from reportgen.stats.binning import is_numeric

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LARGEST_COUNT_MEAN = 20
_FORMULA_LEVEL = re.compile(r"^(?:C\((.+)\)|(.+?))\[(?:T\.)?(.*)\]$")  # as statsmodels writes one


@dataclass(frozen=True, eq=False)
class Design:
    """Features are numbered as the coefficients are; -1 stands for an input that has none."""

    numeric: Mapping[int, np.ndarray] = field(default_factory=dict)
    levels: Sequence[tuple[np.ndarray, np.ndarray]] = ()  # per one-hot column: its codes, and each code's feature
    sparse: csr_array | None = None
    sparse_features: np.ndarray | None = None
    unmatched: Sequence[int] = ()  # coefficients without an input

    @property
    def slots(self) -> int:
        longest = 0 if self.sparse is None else int(np.diff(self.sparse.indptr).max(initial=1))
        return len(self.numeric) + len(self.levels) + longest

    def terms(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows × slots: the feature in each slot (one row of them, if all rows agree), and its value."""
        value = np.ones((self.slots, len(rows)))
        feature = np.full((len(value), 1 if len(value) == len(self.numeric) else len(rows)), -1, dtype=np.intp)
        for slot, (index, column) in enumerate(self.numeric.items()):
            feature[slot], value[slot] = index, column[rows]
        for slot, (codes, features) in enumerate(self.levels, len(self.numeric)):
            feature[slot] = features[codes[rows]]
        if self.sparse is not None and self.sparse_features is not None:
            part = self.sparse[rows]
            row = np.repeat(np.arange(len(rows)), np.diff(part.indptr))
            slots = len(self.numeric) + len(self.levels) + np.arange(len(row)) - part.indptr[row]
            feature[slots, row], value[slots, row] = self.sparse_features[part.indices], part.data
        return feature.T, value.T

    def centres(self) -> dict[int, float]:
        """The mean of each dense continuous feature. The others count from zero."""
        return {index: _mean(column) for index, column in self.numeric.items() if not _counts_from_zero(column)}


def _mean(column: np.ndarray) -> float:
    mean = float(column.mean(dtype=float))
    return mean if np.isfinite(mean) else float(np.nanmean(column, dtype=float))


def _counts_from_zero(column: np.ndarray) -> bool:
    """Mostly zero, 0/1, or small whole numbers from zero. Age in years is whole too, but zero is no reference."""
    values = column[np.isfinite(column)]
    if np.count_nonzero(values) <= len(values) / 2:
        return True
    return bool(values.min() == 0 and values.mean() <= LARGEST_COUNT_MEAN and (values == values.round()).all())


def design_of(run: Run, split: Split, names: Sequence[str]) -> Design:
    """Match coefficients to the split's columns by name."""
    if split.sparse is not None and len(names) and tuple(names) == tuple(run.sparse_names):  # spares a million look-ups
        return Design(sparse=split.sparse, sparse_features=np.arange(len(names)))
    columns = dict(split.context.items()) | split.feature_columns
    sparse_names = run.sparse_names if split.sparse is not None else ()
    wanted = {*names, *(name.split("__", 1)[-1] for name in names)}
    in_sparse = {name: place for place, name in enumerate(sparse_names) if name in wanted}
    numeric, unmatched = {}, []
    sparse_features = np.full(len(sparse_names), -1)
    levels: dict[str, dict[str, int]] = {}
    for index, full_name in enumerate(names):
        # A column transformer puts its step's name in front.
        name = full_name if full_name in columns or full_name in in_sparse else full_name.split("__", 1)[-1]
        if name in in_sparse:
            sparse_features[in_sparse[name]] = index
        elif name in columns and is_numeric(columns[name]):
            numeric[index] = columns[name].to_numpy()
        elif one_hot := _one_hot(name, columns):
            levels.setdefault(one_hot[0], {})[one_hot[1]] = index
        else:
            unmatched.append(index)
    coded = [_coded(columns[column], features) for column, features in levels.items()]
    return Design(numeric, coded, split.sparse if (sparse_features >= 0).any() else None, sparse_features, unmatched)


def _one_hot(name: str, columns: Mapping[str, pd.Series]) -> tuple[str, str] | None:
    """The column and level behind color_red, color=red, color[T.red] or R's colorred."""
    name = _FORMULA_LEVEL.sub(r"\1\2_\3", name)
    for end in range(len(name) - 1, 0, -1):
        if (column := columns.get(name[:end])) is None:
            continue
        level = name[end + 1 :]
        if not is_numeric(column) and with_plain_spaces(name[end:]) in column.cat.categories:
            return name[:end], name[end:]
        if name[end] in "_=" and (not is_numeric(column) or _is_code(level, column)):
            return name[:end], level
    return None


def _is_code(level: str, column: pd.Series) -> bool:
    """Whether a column of whole numbers stands for categories, and this could be one of them."""
    return bool(re.fullmatch(r"-?\d+(\.0)?|True|False|nan", level)) and not (column.to_numpy() % 1 > 0).any()


def _coded(column: pd.Series, features: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    if is_numeric(column):
        codes, values = pd.factorize(column)
        by_value = {float({"True": "1", "False": "0"}.get(level, level)): index for level, index in features.items()}
        known = [by_value.get(value, -1) for value in values]
    else:
        by_level = {with_plain_spaces(level): index for level, index in features.items()} | features
        codes, known = column.array.codes, [by_level.get(level, -1) for level in column.cat.categories]
    return codes, np.array([*known, features.get("nan", -1)])
