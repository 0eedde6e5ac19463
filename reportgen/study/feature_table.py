"""Sampled columns as arrays for a model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.core.run import MISSING
from reportgen.stats.binning import is_numeric
from reportgen.stats.encoding import Encoding
from reportgen.study.study import Study

MOST_TERMS = 200  # an imitation's cost grows with their square


def values_of(column: pd.Series, positions: np.ndarray) -> np.ndarray:
    """Numbers or category codes, with NaN where either is missing."""
    if is_numeric(column):
        return column.to_numpy()[positions]
    codes = column.array.codes[positions]
    return np.where(codes == MISSING, np.nan, codes)


def table_of(study: Study, split: str, names: Sequence[str], positions: np.ndarray) -> np.ndarray:
    """Those rows of the sample × those columns."""
    columns = [values_of(study.sample.splits[split].columns[name], positions) for name in names]
    return np.array(columns, float).reshape(len(names), len(positions)).T


def are_categorical(study: Study, split: str, names: Sequence[str]) -> np.ndarray:
    return np.array([not is_numeric(study.sample.splits[split].columns[name]) for name in names], bool)


def terms_of(study: Study, split: str, names: Sequence[str], positions: np.ndarray) -> np.ndarray:
    """A linear model's inputs, from as many of the first columns as there is room for."""
    bins = study.sample.bins
    widths = np.cumsum([1 if bins[name].ordered else len(bins[name].names) for name in names])
    names = names[: int(np.count_nonzero(widths < MOST_TERMS)) + 1]
    table = table_of(study, split, names, positions)
    return Encoding.of(table, are_categorical(study, split, names)).terms(table)
