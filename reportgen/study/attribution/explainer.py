"""What every attribution method gives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.run import Coefficients
from reportgen.tasks.scored import Scored

MOST_CELLS = 2_000_000  # rows times features explained in one go


@dataclass(frozen=True, eq=False)
class Attribution:
    """Contributions towards the positive class, the predicted value, or the predicted class over the true one.

    A row has a few slots, each holding one feature, so that a large vocabulary costs only the words in the row.
    """

    names: Sequence[str]
    feature: np.ndarray  # rows × slots, into `names`
    contribution: np.ndarray  # rows × slots; zero in an unused slot
    reference: np.ndarray  # per row, what its contributions start from; NaN where that is unknown

    @classmethod
    def dense(cls, names: Sequence[str], contribution: np.ndarray, reference: np.ndarray | float) -> Attribution:
        feature = np.broadcast_to(np.arange(len(names)), contribution.shape)
        return cls(names, feature, contribution, np.broadcast_to(reference, len(contribution)))

    @property
    def total(self) -> np.ndarray:
        return self.reference + self.contribution.sum(axis=1)


@dataclass(frozen=True, eq=False)
class Explainer:
    method: str
    units: str
    reference: str  # a sentence that says what the contributions are measured from
    explain: Callable[[Scored], Attribution]
    most_rows: int = 0  # how many it can explain cheaply; 0 if only the rows shown
    fidelity: float | None = None  # a surrogate's R² against the model's scores
    linear: Coefficients | None = None  # the model, where it is linear, pointing the way of the run's scores


def affordable_rows(slots: int) -> int:
    return max(MOST_CELLS // max(slots, 1), 100)


def has_class_outputs(rows: Scored) -> bool:
    """Whether the model has an output for each class, so that a row is explained by the contrast of two."""
    return rows.task.has_classes and not rows.task.has_positive_class


def contrast(per_class: np.ndarray, rows: Scored) -> np.ndarray:
    """From rows × … × outputs, the only output, or each row's predicted class minus its true class."""
    if per_class.shape[-1] == 1:
        return per_class[..., 0]
    per_class, each = np.broadcast_to(per_class, (len(rows), *per_class.shape[1:])), np.arange(len(rows))
    return per_class[each, ..., rows.prediction] - per_class[each, ..., rows.label]
