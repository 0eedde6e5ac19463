"""Ways to add rows, which leak when they come before the split. The copies' noise is synthetic."""

from __future__ import annotations

import numpy as np
import pandas as pd
from imblearn import over_sampling

from benchmarks.real.models import Rows


def as_numbers(X: pd.DataFrame) -> pd.DataFrame:
    """What people do first, since SMOTE takes neither words nor gaps."""
    return pd.get_dummies(_filled(X), dtype=int)


def as_floats(X: pd.DataFrame) -> pd.DataFrame:
    return as_numbers(X).astype(float)


def _filled(X: pd.DataFrame) -> pd.DataFrame:
    return X.fillna(X.median(numeric_only=True)).fillna(dict.fromkeys(X.select_dtypes(exclude="number"), "unknown"))


def smote(X: pd.DataFrame, y: pd.Series) -> Rows:
    return over_sampling.SMOTE(random_state=0).fit_resample(X, y)


def borderline_smote(X: pd.DataFrame, y: pd.Series) -> Rows:
    return over_sampling.BorderlineSMOTE(random_state=0).fit_resample(X, y)


def adasyn(X: pd.DataFrame, y: pd.Series) -> Rows:
    return over_sampling.ADASYN(sampling_strategy="minority", random_state=0).fit_resample(X, y)


def smote_nc(X: pd.DataFrame, y: pd.Series) -> Rows:
    words = list(X.select_dtypes(exclude="number"))
    return over_sampling.SMOTENC(words, random_state=0).fit_resample(_filled(X), y)


def jittered(X: pd.DataFrame, y: pd.Series) -> Rows:
    """A copy of every row, with noise of 3% of each measurement's spread."""
    copies, measured = X.copy(), _measurements(X)
    noise = np.random.default_rng(0).normal(0, 0.03, X[measured].shape)
    copies[measured] = X[measured] + noise * X[measured].std().to_numpy()
    return _joined(X, y, copies)


def remeasured(X: pd.DataFrame, y: pd.Series) -> Rows:
    """Half of the rows again, each measurement off by about 2%, and whole where it was whole."""
    copies, random = X.sample(frac=0.5, random_state=0), np.random.default_rng(0)
    for column in _measurements(X):
        again = copies[column] * random.normal(1, 0.02, len(copies))
        copies[column] = again.round().astype(int) if X[column].dtype.kind == "i" else again.round(3)
    return _joined(X, y, copies)


def swapped_cells(X: pd.DataFrame, y: pd.Series) -> Rows:
    """A copy of every row in which one cell is taken from another row."""
    random = np.random.default_rng(0)
    swapped = random.integers(0, X.shape[1], len(X))[:, None] == np.arange(X.shape[1])
    return _joined(X, y, X.mask(swapped, X.iloc[random.permutation(len(X))].set_axis(X.index)))


def _measurements(X: pd.DataFrame) -> list[str]:
    return [column for column in X.select_dtypes("number") if X[column].nunique() > 10]


def _joined(X: pd.DataFrame, y: pd.Series, copies: pd.DataFrame) -> Rows:
    return pd.concat([X, copies], ignore_index=True), pd.concat([y, y[copies.index]], ignore_index=True)
