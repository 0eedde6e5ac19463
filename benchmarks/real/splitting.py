"""Three fifths of the rows for training, and a fifth each for validation and test."""

from __future__ import annotations

import numpy as np
import pandas as pd

from benchmarks.real.models import Splits
from benchmarks.real.tables import Table


def shuffled(X: pd.DataFrame, y: pd.Series) -> Splits:
    order = np.random.default_rng(0).permutation(len(X))
    return _cut(X.iloc[order], y.iloc[order], np.arange(len(X)) / len(X))


def honestly(table: Table, X: pd.DataFrame) -> Splits:
    """`X` has the table's rows. A series is cut in time order, and a group stays on one side."""
    if table.is_series:
        return _cut(X, table.y, np.arange(len(X)) / len(X))
    if table.group:
        codes, groups = pd.factorize(table.groups)
        return _cut(X, table.y, np.random.default_rng(0).permutation(len(groups))[codes] / len(groups))
    return shuffled(X, table.y)


def _cut(X: pd.DataFrame, y: pd.Series, place: np.ndarray) -> Splits:
    part = np.digitize(place, [0.6, 0.8])
    return {name: (X[part == index], y[part == index]) for index, name in enumerate(("train", "val", "test"))}
