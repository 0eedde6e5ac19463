"""Pearson's correlation between many columns that may have gaps."""

from __future__ import annotations

import numpy as np


def correlations(columns: np.ndarray) -> np.ndarray:
    """Of columns × rows. A missing value counts as the mean, and a constant correlates with nothing."""
    present = np.isfinite(columns)
    centred = np.where(present, columns, 0.0)
    means = centred.sum(axis=1, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
    centred -= means
    centred *= present
    norms = np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None]
    rounding = 1e-12 * np.abs(means) * columns.shape[1] ** 0.5
    centred /= np.where(norms > rounding, norms, np.inf)
    return centred @ centred.T
