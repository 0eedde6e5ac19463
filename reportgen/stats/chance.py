"""Whether answers follow the labels more closely than the same answers would if they were dealt out at random.

The variance is that of the shuffle, so a flawless model, whose errors have no spread at all, still gets its credit.
A row's weight stays with its label, since a sample that keeps more of a rare class gives those rows less.
"""

from __future__ import annotations

import math

import numpy as np

from reportgen.stats.intervals import Clusters, Spread
from reportgen.stats.sweep import rank


def agreement_z(label: np.ndarray, prediction: np.ndarray, classes: int, clusters: Clusters) -> float:
    """For class codes: the test of Cohen's kappa against zero."""
    true, predicted = (np.bincount(codes, clusters.weight, classes) for codes in (label, prediction))
    true, predicted = true / true.sum(), predicted / predicted.sum()
    expected = float(true @ predicted)
    credit = (label == prediction) - predicted[label] - true[prediction] + expected
    by_label = predicted * (1 - predicted - 2 * (true - expected)) + float(predicted @ true**2) - expected**2
    return _z(credit, float(_shares_of_variance(clusters) @ by_label[label]), clusters)


def covariance_z(first: np.ndarray, second: np.ndarray, clusters: Clusters) -> float:
    """For a number a row, or for rows × columns, where each column is paired with its like. `second` is shuffled."""
    share = clusters.weight / clusters.weight.sum()
    first, second = (_standardised(values.reshape(len(share), -1), share) for values in (first, second))
    variance = float((((first.T * _shares_of_variance(clusters)) @ first) * ((second.T * share) @ second)).sum())
    return _z((first * second).sum(axis=1), variance, clusters)


def ranks(values: np.ndarray) -> np.ndarray:
    """From 0 to 1, column by column; ties share their middle rank."""
    if values.ndim == 2:
        return np.column_stack([ranks(column) for column in values.T])
    ranking = rank(values)
    middles = (ranking.rows_above[:-1] + ranking.rows_above[1:]) / 2
    return 1 - middles[ranking.level] / len(values)


def signed_rank_z(gains: np.ndarray, clusters: Clusters) -> float:
    """Wilcoxon's test that paired gains outweigh the losses, in which no one row can count for much."""
    signed = np.sign(gains) * ranks(np.abs(gains))
    return sum_z(signed, clusters)


def sum_z(gains: np.ndarray, clusters: Clusters) -> float:
    """The test that each draw's gain could as well have had the other sign; McNemar's, where gains are 1, 0 or -1."""
    sums = np.bincount(clusters.codes, clusters.weight * gains)
    return float(sums.sum() / math.sqrt(sums @ sums)) if sums.any() else 0.0


def _shares_of_variance(clusters: Clusters) -> np.ndarray:
    squares = (clusters.weight / clusters.weight.sum()) ** 2
    return squares / squares.sum()


def _standardised(values: np.ndarray, share: np.ndarray) -> np.ndarray:
    centred = values - share @ values
    return centred / (np.abs(centred).max() or 1.0) * (np.ptp(values, axis=0) > 0)


def _z(credit: np.ndarray, variance: float, clusters: Clusters) -> float:
    """`credit` has mean zero and this variance under the shuffle. Groups widen it as they widen the observed one."""
    if variance < 1e-14:
        return 0.0
    share = clusters.weight / clusters.weight.sum()
    mean, spread = clusters.spread_of_mean(credit)
    ungrouped = float(((share * (credit - mean)) ** 2).sum())
    design_effect = spread.error**2 / ungrouped if ungrouped > 1e-24 else 1.0
    error = math.sqrt(variance * float(share @ share) * design_effect)
    groups = clusters.count - 1 if clusters.count < len(credit) else math.inf
    return Spread(error, groups, math.inf).z(mean)
