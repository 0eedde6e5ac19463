"""Regularised linear models in closed form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

PENALTIES = (1e-6, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3, 1.0, 3.0, 10.0)  # per row, on standardised columns


@dataclass(frozen=True, eq=False)
class Ridge:
    slopes: np.ndarray  # columns × targets, in the columns' own units
    intercept: np.ndarray
    penalty: float
    left_out_r2: float  # NaN where the targets are constant

    def predict(self, columns: np.ndarray) -> np.ndarray:
        return columns @ self.slopes + self.intercept


def fit_ridge(
    columns: np.ndarray, targets: np.ndarray, weight: np.ndarray | None = None, penalties: Sequence[float] = PENALTIES
) -> Ridge:
    """Both arrays have a row per observation. Takes the penalty that best predicts each row from the others."""
    rows = len(targets)
    weight = np.ones(rows) if weight is None else weight / weight.mean()
    centre, level = weight @ columns / rows, weight @ targets / rows
    root = np.sqrt(weight)[:, None]
    x, y = (columns - centre) * root, (targets - level) * root
    scale = np.where(np.ptp(columns, axis=0) > 0, np.sqrt(np.einsum("rc,rc->c", x, x) / rows), np.inf)
    x /= scale
    strengths, axes = np.linalg.eigh(x.T @ x)
    rotated = x @ axes
    projected = rotated.T @ y
    shrinks = 1 / (np.maximum(strengths, 0) + rows * np.array(penalties)[:, None])
    leverages = shrinks @ (rotated**2).T + weight / rows
    errors = [
        float((((y - rotated @ (shrink[:, None] * projected)) / np.maximum(1 - leverage, 1e-9)[:, None]) ** 2).sum())
        for shrink, leverage in zip(shrinks, leverages, strict=True)
    ]
    best, total = int(np.argmin(errors)), float((y**2).sum())
    slopes = axes @ (shrinks[best][:, None] * projected) / scale[:, None]
    return Ridge(slopes, level - centre @ slopes, penalties[best], 1 - errors[best] / total if total else np.nan)


def fit_discriminant(
    columns: np.ndarray, label: np.ndarray, weight: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and intercepts of each class's log-odds, for standardised columns, at little cost per class.

    Least squares on the classes would let the outer ones mask those between them.
    """
    (rows, width), weight = columns.shape, weight / weight.mean()
    totals = np.bincount(label, weight, classes)
    sums = np.column_stack([np.bincount(label, weight * column, classes) for column in columns.T])
    means = sums / np.maximum(totals, 1e-12)[:, None]
    within = (columns - means[label]) * np.sqrt(weight)[:, None]
    slopes = np.linalg.solve((within.T @ within + (width + 0.001 * rows) * np.eye(width)) / rows, means.T)
    intercepts = np.log(np.maximum(totals, 1e-300)) - (means.T * slopes).sum(axis=0) / 2
    return slopes.astype(np.float32), intercepts.astype(np.float32)
