"""Logits as probabilities that rank the rows just as the logits do."""

from __future__ import annotations

import numpy as np

CROWDED = 20.0  # beyond this log-odds, different logits begin to round to one probability


def probabilities(logits: np.ndarray, exclusive: bool) -> np.ndarray:
    """Rows × classes. Where the classes are not `exclusive`, each column is log-odds by itself."""
    from scipy.special import expit, logsumexp, softmax

    with np.errstate(invalid="ignore", divide="ignore"):
        result = softmax(logits, axis=1) if exclusive else expit(logits)
        extreme = (result > expit(CROWDED)) | (result < 1e-300)
        for k in np.flatnonzero(extreme.sum(axis=0) > 1):
            rows = np.flatnonzero(extreme[:, k])
            odds = logits[rows, k] - (logsumexp(np.delete(logits[rows], k, axis=1), axis=1) if exclusive else 0)
            result[rows, k] = _kept_apart(odds, result[rows, k])
    return result


def _kept_apart(odds: np.ndarray, rounded: np.ndarray) -> np.ndarray:
    """Moves tied probabilities to neighbouring floats, whose bit patterns are neighbouring integers."""
    _, first, inverse = np.unique(odds, return_index=True, return_inverse=True)
    steps = np.arange(len(first))
    slack = np.maximum(rounded[first].view(np.int64) - steps, 0)
    return (np.minimum.accumulate(slack[::-1])[::-1] + steps).view(np.float64)[inverse]
