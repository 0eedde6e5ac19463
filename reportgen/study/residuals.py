"""What the model's output leaves unexplained of the label."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.stats.expectation import expected_given
from reportgen.tasks.scored import Scored


@dataclass(frozen=True, eq=False)
class Target:
    """The label, or whether it is one class, beside what the model says of it."""

    code: int | None  # the class
    actual: np.ndarray
    output: np.ndarray  # the model's score for it, else its prediction
    predicted: np.ndarray  # on the scale of `actual`
    residual: np.ndarray  # after allowing for the output


def targets_of(rows: Scored, most_classes: int) -> list[Target]:
    """One for a number or a positive class; else one for each of the commonest classes."""
    if rows.task.has_quantity:
        residual = rows.label - rows.prediction
        residual = residual - expected_given(rows.prediction, residual, rows.weight)
        return [Target(None, rows.label, rows.prediction, rows.prediction, residual)]
    codes = [1] if rows.task.has_positive_class else np.argsort(-rows.prevalence, kind="stable")[:most_classes]
    return [_of_class(rows, int(code)) for code in codes]


def _of_class(rows: Scored, code: int) -> Target:
    actual, called = (rows.label == code).astype(float), (rows.prediction == code).astype(float)
    if rows.scores is None:
        output = called
    else:
        output = (rows.scores if rows.scores.ndim == 1 else rows.scores[:, code]).astype(float)
    # Starting from the stated probability keeps the detail that a few bins would lose.
    residual = actual - output if rows.probabilities else actual
    residual = residual - expected_given(output, residual, rows.weight)
    return Target(code, actual, output, output if rows.probabilities else called, residual)
