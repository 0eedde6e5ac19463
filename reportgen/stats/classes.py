"""Precision, recall and F1 for each class or label."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.stats.sweep import ratio


@dataclass(frozen=True, eq=False)
class ClassScores:
    """From weighted totals of any one shape. A score is NaN where no row bears on it."""

    hits: np.ndarray
    true: np.ndarray
    predicted: np.ndarray

    @property
    def precision(self) -> np.ndarray:
        return ratio(self.hits, self.predicted, np.nan)

    @property
    def recall(self) -> np.ndarray:
        return ratio(self.hits, self.true, np.nan)

    @property
    def f1(self) -> np.ndarray:
        return ratio(2 * self.hits, self.true + self.predicted, np.nan)


def class_scores(label: np.ndarray, prediction: np.ndarray, weight: np.ndarray, classes: int) -> ClassScores:
    """The label and the prediction are a code for each row, or 0/1 arrays of rows × classes."""
    if label.ndim == 2:
        return ClassScores(weight @ (label * prediction), weight @ label, weight @ prediction)
    hits = np.bincount(label, weight * (label == prediction), classes)
    return ClassScores(hits, np.bincount(label, weight, classes), np.bincount(prediction, weight, classes))
