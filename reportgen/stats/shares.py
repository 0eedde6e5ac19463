"""Comparing shares between two sets of rows."""

from __future__ import annotations

import numpy as np
from scipy.special import chdtrc, ndtri, rel_entr

from reportgen.stats.intervals import Clusters


def effective_rows(clusters: Clusters, values: np.ndarray) -> float:
    """How many independent, equally weighted rows would pin the mean of `values` down as well."""
    weight = clusters.weight
    rows = float(weight.sum() ** 2 / (weight**2).sum())
    if clusters.count == len(weight):
        return rows
    mean, spread = clusters.spread_of_mean(values)
    if not spread.error > 0:
        return min(rows, clusters.count)
    variance = float(np.average((values - mean) ** 2, weights=weight))
    # A spread measured on few groups is itself uncertain; this is Student's t at three sigma, nearly.
    return min(rows, variance / spread.error**2 / (1 + 6 / spread.design_df))


def _deviance(first: np.ndarray, first_rows: float, second: np.ndarray, second_rows: float) -> np.ndarray:
    pooled = (first * first_rows + second * second_rows) / (first_rows + second_rows)
    return 2 * (first_rows * rel_entr(first, pooled) + second_rows * rel_entr(second, pooled))


def share_z(first: np.ndarray | float, first_rows: float, second: np.ndarray | float, second_rows: float) -> np.ndarray:
    """The likelihood-ratio z of each second share minus the first, which stays honest for rare events."""
    a, b = np.clip(first, 0, 1), np.clip(second, 0, 1)
    deviance = _deviance(a, first_rows, b, second_rows) + _deviance(1 - a, first_rows, 1 - b, second_rows)
    return np.sign(b - a) * np.sqrt(np.maximum(deviance, 0))


def distribution_z(first: np.ndarray, first_rows: float, second: np.ndarray, second_rows: float) -> float:
    """The G-test of two distributions over the same levels, with thin levels pooled."""
    thin = (first + second) / 2 * min(first_rows, second_rows) < 3
    a, b = (np.append(shares[~thin], shares[thin].sum()) for shares in (first, second))
    return chi_square_z(float(_deviance(a, first_rows, b, second_rows).sum()), int(np.count_nonzero(a + b)) - 1)


def chi_square_z(statistic: float, df: int) -> float:
    """The two-sided normal deviate with the same p-value."""
    return float(-ndtri(max(chdtrc(df, max(statistic, 0.0)), 1e-300) / 2)) if df > 0 else 0.0


def moved_share(first: np.ndarray, first_rows: float, second: np.ndarray, second_rows: float) -> float:
    """The share of rows that would have to change level (total variation), less what sampling alone gives."""
    pooled = (first + second) / 2
    noise = pooled * (1 - pooled) * (1 / first_rows + 1 / second_rows)
    return float(np.sqrt(np.maximum((first - second) ** 2 - noise, 0)).sum() / 2)
