"""What people compute from a row's label and output: losses, residuals, margins."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

# Each gives what depends on the label too, first how wrong each row is; and what depends on the output alone.
Formulas = tuple[list[np.ndarray], list[np.ndarray]]


def _of_quantities(label: np.ndarray, prediction: np.ndarray, scores: None, bounded: bool) -> Formulas:
    residual = prediction - label
    relative = [
        residual / label,
        residual / (np.abs(label) + np.abs(prediction)),
        np.log1p(prediction) - np.log1p(label),
    ]
    signed = [residual, *map(np.nan_to_num, relative)]
    return [*map(np.abs, signed), *signed], [prediction]


def _of_classes(label: np.ndarray, prediction: np.ndarray | None, scores: np.ndarray | None, bounded: bool) -> Formulas:
    if scores is None:
        assert prediction is not None
        return [1.0 * (prediction != label), np.abs(prediction - label), prediction - label], []
    matrix = scores if scores.ndim == 2 else np.column_stack([bounded - scores, scores])
    own, (second, top) = matrix[np.arange(len(label)), label], np.sort(matrix, axis=1)[:, -2:].T
    likeliest = matrix.argmax(axis=1)
    squared = ((matrix - np.eye(matrix.shape[1])[label]) ** 2).sum(axis=1)
    errors = [1.0 * ((likeliest if prediction is None else prediction) != label), own, top - own, squared]
    errors += [(matrix > own[:, None]).sum(axis=1) if scores.ndim == 2 else scores - label]
    entropy = -np.nansum(matrix * np.log(matrix), axis=1)
    return errors, [matrix[:, -1], matrix[:, 0], top, top - second, entropy]


def _of_label_sets(
    label: np.ndarray, prediction: np.ndarray | None, scores: np.ndarray | None, bounded: bool
) -> Formulas:
    if prediction is None:
        assert scores is not None
        prediction = scores >= 0.5 * bounded
    hits, marks = (label * prediction).sum(axis=1), label.sum(axis=1) + prediction.sum(axis=1)
    errors = [(label != prediction).sum(axis=1), np.nan_to_num(hits / marks, nan=0.5)]
    if scores is None:
        return errors, []
    own = np.where(label, scores, 1 - scores)
    return [*errors, np.nan_to_num(np.log(own).sum(axis=1)), ((1 - own) ** 2).sum(axis=1)], [scores.max(axis=1)]


FORMULAS: dict[str, Callable[..., Formulas]] = {
    "regression": _of_quantities,
    "binary": _of_classes,
    "multiclass": _of_classes,
    "multilabel": _of_label_sets,
}
