"""What people compute from a row's label and output: losses, residuals, margins."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Formulas(NamedTuple):
    errors: list[np.ndarray]  # these depend on the label too; the first is zero where the row is right
    outputs: list[np.ndarray]  # the model's own numbers
    certainties: list[np.ndarray]  # how sure the model is, whichever way


def _of_quantities(label: np.ndarray, prediction: np.ndarray, scores: None, bounded: bool) -> Formulas:
    residual = prediction - label
    relative = [
        residual / label,
        residual / (np.abs(label) + np.abs(prediction)),
        np.log1p(prediction) - np.log1p(label),
    ]
    signed = [residual, *(np.nan_to_num(each, posinf=0, neginf=0) for each in relative)]
    return Formulas([*map(np.abs, signed), *signed], [prediction], [])


def _of_classes(label: np.ndarray, prediction: np.ndarray | None, scores: np.ndarray | None, bounded: bool) -> Formulas:
    if scores is None:
        assert prediction is not None
        return Formulas([1.0 * (prediction != label), np.abs(prediction - label), prediction - label], [], [])
    matrix = scores if scores.ndim == 2 else np.column_stack([bounded - scores, scores])
    own, (second, top) = matrix[np.arange(len(label)), label], np.sort(matrix, axis=1)[:, -2:].T
    likeliest = matrix.argmax(axis=1)
    squared = ((matrix - (np.arange(matrix.shape[1]) == label[:, None])) ** 2).sum(axis=1)
    errors = [1.0 * ((likeliest if prediction is None else prediction) != label), own, top - own, squared]
    errors += [(matrix > own[:, None]).sum(axis=1) if scores.ndim == 2 else scores - label]
    entropy = -np.nansum(matrix * np.log(matrix), axis=1)
    return Formulas(errors, [matrix[:, -1], matrix[:, 0]], [top, top - second, entropy])


def _of_label_sets(
    label: np.ndarray, prediction: np.ndarray | None, scores: np.ndarray | None, bounded: bool
) -> Formulas:
    if prediction is None:
        assert scores is not None
        prediction = scores >= 0.5 * bounded
    hits, marks = (label * prediction).sum(axis=1), label.sum(axis=1) + prediction.sum(axis=1)
    errors = [(label != prediction).sum(axis=1), np.nan_to_num(hits / marks, nan=0.5)]
    if scores is None:
        return Formulas(errors, [], [])
    own = np.where(label, scores, 1 - scores)
    losses = [np.nan_to_num(np.log(own).sum(axis=1)), ((1 - own) ** 2).sum(axis=1)]
    return Formulas([*errors, *losses], [scores[:, 0]], [scores.max(axis=1)])


FORMULAS: dict[str, Callable[..., Formulas]] = {
    "regression": _of_quantities,
    "binary": _of_classes,
    "multiclass": _of_classes,
    "multilabel": _of_label_sets,
}
