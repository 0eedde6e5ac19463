"""What is asked of a model, answered for one that follows scikit-learn. Other libraries override what differs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator

# What a model's outputs are. "unstated" is a bare `predict`, which may give any of the others.
Gives = Literal["probability", "raw", "label", "quantity", "unstated"]


@dataclass(frozen=True)
class Log:
    """A booster's metrics, round by round."""

    sets: Mapping[str, Mapping[str, Sequence[float]]]  # evaluation set → metric → values
    rounds: int  # how many the model predicts with
    first_round: int  # the number that the library gives to its first


class Adapter:
    name = ""  # of a library that has tree contributions

    def __init__(self, model: Any) -> None:
        self.model = model

    @cached_property
    def classes(self) -> list[Any]:
        """In the order of the outputs; a lone column of scores points to the last. Empty if the model does not say."""
        classes = getattr(self.model, "classes_", None)
        if classes is None or any(np.ndim(each) for each in classes):
            return []
        return np.asarray(classes).tolist()

    @cached_property
    def gives(self) -> Gives:
        if self._is_regressor():
            return "quantity"
        if hasattr(self.model, "predict_proba"):
            return "probability"
        by_pairs = len(self.classes) > 2 and getattr(self.model, "decision_function_shape", "") == "ovo"
        if hasattr(self.model, "decision_function") and not by_pairs:
            return "raw"
        return "label" if self.classes else "unstated"

    def _is_regressor(self) -> bool:
        if isinstance(self.model, BaseEstimator) and self.model.__sklearn_tags__().estimator_type == "regressor":
            return True
        return getattr(self.model, "_estimator_type", "") == "regressor"

    def fitted_columns(self, given: Sequence[str]) -> list[str] | None:
        """The names of the columns that the model takes, in its order; None if it was fitted without any."""
        names = getattr(self.model, "feature_names_in_", None)
        return None if names is None else [str(name) for name in names]

    def category_columns(self) -> list[str]:
        """Those that the model reads as categories, whatever their type."""
        return []

    def outputs(self, X: Any) -> Any:
        if self.gives == "raw":
            return self.model.decision_function(X)
        if self.gives != "probability":
            return self.model.predict(X)
        outputs = self.model.predict_proba(X)
        if not isinstance(outputs, list) or np.ndim(outputs[0]) < 2:
            return outputs
        # A table for each label, which has one column if the label never varied in training.
        tables = zip(outputs, self.model.classes_, strict=True)
        return np.column_stack([table[:, np.asarray(classes) == 1].sum(axis=1) for table, classes in tables])

    def labels(self, X: Any) -> Any:
        """The model's own choice of classes, beside its scores; None if it makes none."""
        return self.model.predict(X) if hasattr(self.model, "predict") else None

    def has_contributions(self) -> bool:
        return False

    def contributions(self, X: Any) -> np.ndarray:
        """For each row and output, a value per feature and then the reference."""
        raise NotImplementedError

    def log(self) -> Log | None:
        return None

    def for_refits(self) -> Any:
        """An unfitted stand-in, where a plain clone would not fit on (X, y) alone; otherwise None."""
        return None
