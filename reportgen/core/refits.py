"""What refitting clones of an estimator measured. Arrays hold NaN where a fit failed or time ran out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

FOLDS = 5


@dataclass(frozen=True, eq=False)
class ValidationCurve:
    parameter: str
    values: list[object]
    metric: str
    train_scores: np.ndarray  # values × folds
    val_scores: np.ndarray
    bias: np.ndarray  # per value: squared bias plus noise, under squared error
    variance: np.ndarray
    bootstraps: int
    current: int | None = None  # the place among the values of the model's own setting


@dataclass(frozen=True, eq=False)
class NestedScores:
    """In the search's own scoring, where higher is better."""

    scoring: str
    best_score: float
    outer_scores: np.ndarray  # per outer fold, of the winner of a search that never saw the fold


@dataclass(frozen=True, eq=False)
class Refits:
    """In place of a result, a sentence says why there is none."""

    folds: str  # how the training split was cut, in words
    fold_count: int
    validation_curve: ValidationCurve | str
    nested: NestedScores | str
