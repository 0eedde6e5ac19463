"""Corrections of a few numbers to a model's log-probabilities, which are rows × classes."""

from __future__ import annotations

import numpy as np
from scipy.special import softmax

MOST_ROUNDS, SETTLED = 30, 1e-3
IMAGINED_ROWS = 1.0  # added to each class, so that one without rows gets a finite offset


def softmax_coefficients(terms: np.ndarray, label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """For terms × rows × classes, the coefficients whose weighted sum has the least log loss under a softmax."""
    share, coefficients = weight / weight.sum(), np.zeros(len(terms))
    observed = terms[:, np.arange(len(label)), label] @ share
    for _ in range(MOST_ROUNDS):
        chance = softmax(np.tensordot(coefficients, terms, 1), axis=1)
        expected = np.einsum("trc,rc->tr", terms, chance)
        centred = (terms - expected[:, :, None]).reshape(len(terms), -1)
        curvature = (centred * (chance * share[:, None]).ravel()) @ centred.T
        step = np.linalg.pinv(curvature) @ (observed - expected @ share)
        coefficients += step / max(np.abs(step).max(), 1.0)  # a full step overshoots where a class is rare
        if np.abs(step).max() < SETTLED:
            break
    return coefficients


def class_offsets(
    logs: np.ndarray, label: np.ndarray, weight: np.ndarray, imagined: float = IMAGINED_ROWS
) -> np.ndarray:
    """What to add to each class's log-probability, so that each is expected as often as it occurs."""
    weight = weight / weight.mean()
    observed, offsets = np.bincount(label, weight, logs.shape[1]) + imagined, np.zeros(logs.shape[1])
    for _ in range(MOST_ROUNDS):
        step = np.log(observed / (weight @ softmax(logs + offsets, axis=1) + imagined * np.exp(offsets)))
        offsets += step
        if np.ptp(step) < SETTLED:
            break
    return offsets
