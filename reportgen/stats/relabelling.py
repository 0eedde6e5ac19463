"""The renaming of predicted classes that fits the labels best, proven on rows that had no part in choosing it."""

from __future__ import annotations

import numpy as np

from reportgen.stats.chance import sum_z
from reportgen.stats.intervals import Z95, Clusters, critical_z
from reportgen.stats.sweep import ratio

FEWEST_ROWS = 10  # fewer could not prove a renaming even if it mended them all
IMAGINED_ROWS = 3  # added to each class, so that a class of one row cannot claim a column
# A renaming matters if it raises its classes' mean recall by this much, or triples it by a smaller step.
LARGE_RISE, TRIPLING_RISE = 0.2, 0.05


def better_names(
    label: np.ndarray, prediction: np.ndarray, classes: int, clusters: Clusters, fold: np.ndarray
) -> np.ndarray | None:
    """For each predicted code, the class that it stands for; None unless that is clearly not itself."""
    weight = clusters.weight / clusters.weight.mean()
    cell = label.astype(np.intp) * classes + prediction

    def confusion(rows: np.ndarray) -> np.ndarray:
        return np.bincount(cell, rows, classes**2).reshape(classes, classes)

    counts = confusion(weight)
    suspects = _suspects(counts, confusion(np.ones(len(cell))))
    if not len(suspects):
        return None
    renamed = prediction.astype(np.intp)
    for part in np.unique(fold):
        held = fold == part
        renamed[held] = _assignment(confusion(weight * ~held), suspects)[prediction[held]]
    # Each class counts alike, or always answering the majority would pass for a renaming.
    per_row = ratio(np.ones(classes), np.bincount(label, clusters.weight, classes))[label]
    before, after = per_row * (prediction == label), per_row * (renamed == label)

    best, names = _assignment(counts, suspects), np.arange(classes)
    cycles = _cycles(best)
    for cycle in cycles:
        theirs = np.isin(label, cycle)
        occurring = max(int(counts[cycle].any(axis=1).sum()), 1)
        was, now = (float(clusters.weight @ (each * theirs)) / occurring for each in (before, after))
        matters = now - was >= LARGE_RISE or (now - was >= TRIPLING_RISE and now >= 3 * was)
        if matters and sum_z((after - before) * theirs, clusters) >= Z95:
            names[cycle] = best[cycle]
    moved = (names != np.arange(classes))[label]
    return names if sum_z((after - before) * moved, clusters) > critical_z(len(cycles)) else None


def _recalls(counts: np.ndarray) -> np.ndarray:
    return counts / (counts.sum(axis=1, keepdims=True) + IMAGINED_ROWS)


def _suspects(counts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The classes of the cells that outdo their column's own class; none unless there are two, with enough rows."""
    recalls = _recalls(counts)
    claims = recalls > np.diag(recalls)
    if np.count_nonzero(claims.any(axis=0)) < 2 or rows[claims].sum() < FEWEST_ROWS:
        return np.zeros(0, dtype=int)
    return np.flatnonzero(claims.any(axis=0) | claims.any(axis=1))


def _assignment(counts: np.ndarray, suspects: np.ndarray) -> np.ndarray:
    from scipy.optimize import linear_sum_assignment  # slow to import, and a sound run seldom gets here

    # Of equally good renamings, the one that changes least.
    recalls = _recalls(counts)[np.ix_(suspects, suspects)] + 1e-9 * np.eye(len(suspects))
    true, predicted = linear_sum_assignment(recalls, maximize=True)
    names = np.arange(len(counts))
    names[suspects[predicted]] = suspects[true]
    return names


def _cycles(names: np.ndarray) -> list[list[int]]:
    cycles, left = [], set(np.flatnonzero(names != np.arange(len(names))).tolist())
    while left:
        cycle = [min(left)]
        while names[cycle[-1]] != cycle[0]:
            cycle.append(int(names[cycle[-1]]))
        cycles.append(cycle)
        left -= set(cycle)
    return cycles
