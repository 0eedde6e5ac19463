"""Picking the best of several noisy scores: which cannot be told from it, and how much being picked flatters it."""

from __future__ import annotations

import math

import numpy as np

MISSED = 0.05  # the most often that the truly best may be left out of the tied set
DRAWS = 4000


def is_tied(p_value: float | None, tried: int) -> bool:
    """Multiple comparisons with the best, from the two-sided test against whichever scored highest.

    The truly best is left out only if one of its rivals beats it by chance, so they share the error rate (Bonferroni).
    """
    return p_value is None or p_value >= MISSED / max(tried - 1, 1)


def optimism(scores: np.ndarray, covariance: np.ndarray) -> float:
    """By how much the highest of these scores is expected to exceed that candidate's true one."""
    count = len(scores)
    if count < 2:
        return 0.0
    # The scores lie further apart than the true ones, by their noise. Left so, they would understate the luck.
    centred = scores - scores.mean()
    seen, of_noise = float(centred @ centred), float(np.trace(covariance) - covariance.sum() / count)
    truths = centred * math.sqrt(max(1 - of_noise / seen, 0.0)) if seen > 0 else centred
    variances, axes = np.linalg.eigh(covariance)
    root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
    noise = np.random.default_rng(0).standard_normal((DRAWS, count)) @ root
    noise -= noise.mean(axis=1, keepdims=True)  # luck that all share picks no winner
    return max(float(noise[np.arange(DRAWS), (truths + noise).argmax(axis=1)].mean()), 0.0)
