"""How much single columns say about the label."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from reportgen.stats.binning import WIDTH, level_sums
from reportgen.stats.sweep import Sweep, rank, ratio


def association(codes: np.ndarray, label: np.ndarray, classes: int) -> np.ndarray:
    """Per binned column, from 0 to 1: Cramér's V, or the correlation ratio for regression, less what chance gives."""
    rows, counts = len(label), level_sums(codes)
    levels = np.count_nonzero(counts, axis=1) - 1.0
    if classes:
        _, dense, totals = np.unique(label, return_inverse=True, return_counts=True)
        offsets, others = dense * WIDTH, len(totals) - 1
        tables = (np.bincount(offsets + column, minlength=len(totals) * WIDTH).reshape(-1, WIDTH) for column in codes)
        matched = np.array([(table**2).T @ (1 / totals) for table in tables]).reshape(-1, WIDTH)
        explained = ratio(ratio(matched, counts).sum(axis=1) - 1 - levels * others / rows, np.minimum(levels, others))
    else:
        centred = label - label.mean()
        between = ratio(level_sums(codes, centred) ** 2, counts).sum(axis=1)
        explained = between / (float(centred @ centred) or 1.0) - levels / rows
    return np.sqrt(np.clip(explained, 0, 1))


def vote_by_level(levels: np.ndarray, label: np.ndarray, classes: int) -> np.ndarray:
    """Per row, whether the other rows of its level pick its class, with every class weighted alike."""
    weight = ratio(np.ones(classes), np.bincount(label, minlength=classes))
    cells, cell, counts = np.unique(levels.astype(np.int64) * classes + label, return_inverse=True, return_counts=True)
    level, votes = cells // classes, counts * weight[cells % classes]
    order = np.lexsort((-votes, level))
    leads = np.r_[True, level[order][1:] != level[order][:-1]]
    runner_up = np.where(np.r_[leads[1:], True], 0.0, np.r_[votes[order][1:], 0.0])
    wins = np.zeros(len(cells), bool)
    wins[order] = leads & ((votes - weight[cells % classes])[order] > runner_up)
    return wins[cell]


def vote_by_cuts(values: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Per row, whether it falls in its class's range, with the best cut between each two neighbouring classes."""
    order = np.argsort(label, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(label[order])) + 1)
    members.sort(key=lambda rows: float(np.median(values[rows])))
    # Cuts fitted around a row or two would always be right.
    right = np.bincount(label)[label] >= 5
    for lower, upper in pairwise(members):
        both = np.r_[lower, upper]
        cut = Sweep(rank(values[both]), np.arange(len(both)) >= len(lower), np.ones(len(both))).youden_threshold()
        right[lower] &= values[lower] < cut
        right[upper] &= values[upper] >= cut
    return right


def explained_by_level(levels: np.ndarray, label: np.ndarray) -> float:
    """R² of predicting each row by the mean of the other rows of its level."""
    centred = label - label.mean()
    others = ratio(np.bincount(levels, centred)[levels] - centred, np.bincount(levels)[levels] - 1.0)
    return 1 - float(((centred - others) ** 2).sum()) / (float(centred @ centred) or 1.0)


def explained_by_trend(values: np.ndarray, label: np.ndarray) -> float:
    """The squared rank correlation, which a few extreme rows cannot inflate and a bend does not lower."""
    first, second = (ranks - ranks.mean() for ranks in map(midranks, (values, label)))
    return float(first @ second) ** 2 / (float(first @ first) * float(second @ second) or 1.0)


def midranks(values: np.ndarray) -> np.ndarray:
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[level]


def exact_combination(columns: np.ndarray, label: np.ndarray) -> dict[int, float]:
    """Column → coefficient, where a linear combination gives the label to within rounding; else empty."""
    x, y = columns - columns.mean(axis=0), label - label.mean()
    scale, size = np.linalg.norm(x, axis=0), float(np.linalg.norm(y))
    if not size or len(y) < x.shape[1] + 20:
        return {}
    x, y = ratio(x, scale), y / size
    gram, covariance = x.T @ x, x.T @ y
    slopes = _least_squares(gram, covariance, list(range(len(gram))))
    if np.linalg.norm(y - x @ slopes) > 1e-4:
        return {}
    # Dropping the smallest term first leaves one short formula even where columns repeat each other.
    kept = list(np.argsort(np.abs(slopes), kind="stable"))
    for column in list(kept):
        others = [other for other in kept if other != column]
        if others and 1 - covariance[others] @ _least_squares(gram, covariance, others) <= 1e-8:
            kept = others
    slopes = _least_squares(gram, covariance, kept)
    # A long formula that is only nearly exact is a low-noise problem, not a leak.
    if len(kept) > 5 and np.linalg.norm(y - x[:, kept] @ slopes) > 1e-6:
        return {}
    return {
        int(column): float(slope * size / scale[column]) for column, slope in sorted(zip(kept, slopes, strict=True))
    }


def _least_squares(gram: np.ndarray, covariance: np.ndarray, columns: list[int]) -> np.ndarray:
    return np.linalg.lstsq(gram[np.ix_(columns, columns)], covariance[columns], rcond=1e-12)[0]
