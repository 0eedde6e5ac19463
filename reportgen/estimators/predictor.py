"""One way to question any fitted model: a search, a pipeline, a booster, or anything with `predict`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from reportgen.core.errors import InputError
from reportgen.estimators.data import class_names, column_names, is_frame, take

CHECKED_ROWS = 1_000


def library_of(model: Any) -> str | None:
    """Without importing either, since neither is a dependency."""
    modules = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    return next(iter(modules & {"xgboost", "lightgbm"}), None)


def is_search(model: Any) -> bool:
    return hasattr(model, "cv_results_") and "params" in getattr(model.cv_results_, "keys", tuple)()


class Predictor:
    """`steps` turn the input into what `final` takes; they run once for all that is asked of `final`."""

    def __init__(self, model: Any, feature_names: Sequence[str] | None = None) -> None:
        self._feature_names = None if feature_names is None else [str(name) for name in feature_names]
        self.steps: list[Any] = []
        self.final = model
        self.search: Any = None  # the outermost one, which may be a pipeline's last step
        while isinstance(self.final, Pipeline) or is_search(self.final):
            if isinstance(self.final, Pipeline):
                # Samplers and "passthrough" do nothing at prediction time.
                self.steps += [step for _, step in self.final.steps[:-1] if hasattr(step, "transform")]
                self.final = self.final[-1]
            elif hasattr(self.final, "best_estimator_"):
                self.search, self.final = self.search or self.final, self.final.best_estimator_
            else:
                raise InputError("The search kept no model, because it ran with refit=False. Fit it with refit=True.")
        if isinstance(model, type) or not any(hasattr(model, m) for m in ("predict", "decision_function")):
            raise InputError(f"The model is a {type(model).__name__}, which cannot predict. Pass a fitted estimator.")
        self.model = model.best_estimator_ if is_search(model) else model
        labels = getattr(self.final, "classes_", None)
        if isinstance(labels, list) and labels and np.ndim(labels[0]):
            raise InputError("The model predicts several targets. Make a report for each, with a model for each.")
        self.classes: list[str] = [] if labels is None else list(class_names(np.asarray(labels)))
        self.kind = self._kind()

    def _kind(self) -> Literal["predict_proba", "decision_function", "predict"]:
        if self.classes and hasattr(self.final, "predict_proba"):
            return "predict_proba"
        by_pairs = len(self.classes) > 2 and getattr(self.final, "decision_function_shape", "") == "ovo"
        if self.classes and hasattr(self.final, "decision_function") and not by_pairs:
            return "decision_function"
        return "predict" if hasattr(self.final, "predict") else "decision_function"

    @property
    def is_regressor(self) -> bool:
        tagged = isinstance(self.final, BaseEstimator) and self.final.__sklearn_tags__().estimator_type == "regressor"
        return tagged or getattr(self.final, "_estimator_type", "") == "regressor"

    @property
    def input_columns(self) -> list[str] | None:
        names = getattr((self.steps or [self.final])[0], "feature_names_in_", None)
        return None if names is None else list(names)

    def input_names(self, X: Any) -> list[str]:
        own = column_names(X)
        if is_frame(X) or self._feature_names is None:
            return own
        if len(self._feature_names) != len(own):
            raise InputError(
                f"X has {len(own):,} columns, but feature_names lists {len(self._feature_names):,}. Give one for each."
            )
        return self._feature_names

    def transform(self, X: Any) -> Any:
        for step in self.steps:
            X = step.transform(X)
        return X

    def names_of(self, X: Any, transformed: Any) -> list[str] | None:
        """What the final estimator's features are called; None where a step does not say."""
        if is_frame(transformed):
            return column_names(transformed)
        names = self.input_names(X) if len(getattr(X, "shape", ())) == 2 else None
        for step in self.steps:
            try:
                names = list(step.get_feature_names_out(None if hasattr(step, "feature_names_in_") else names))
            except (AttributeError, ValueError):
                return None
        if names is None or len(names) != transformed.shape[1]:
            return None
        short = [name.split("__", 1)[-1] for name in names] if self.steps else names
        return short if len(set(short)) == len(short) else names

    def outputs(self, transformed: Any) -> np.ndarray:
        """A column per class; or one column, which for a binary decision function points to the second class."""
        outputs = np.asarray(self._call(self.kind, transformed))
        return outputs.reshape(len(outputs), -1)

    def predict(self, transformed: Any) -> tuple[np.ndarray | None, np.ndarray]:
        """The predicted classes, if the model has scores too, and its outputs."""
        outputs = self.outputs(transformed)
        if self.kind == "predict" or not self.classes:
            return None, outputs
        per_class = outputs if outputs.shape[1] > 1 else np.hstack([np.zeros_like(outputs), outputs])
        top = np.asarray(self.final.classes_)[per_class.argmax(axis=1)]
        if not hasattr(self.final, "predict"):
            return top, outputs
        # Asking for both would double the cost. A model with its own threshold shows it near ties, or anywhere.
        lead = np.diff(np.partition(per_class, -2, axis=1)[:, -2:]).ravel()
        ranked = np.argsort(lead, kind="stable")
        checked = np.union1d(ranked[:CHECKED_ROWS], ranked[:: max(len(ranked) // CHECKED_ROWS, 1)])
        if np.array_equal(np.ravel(self._call("predict", take(transformed, checked))), top[checked]):
            return top, outputs
        return np.ravel(self._call("predict", transformed)), outputs

    def _call(self, method: str, X: Any) -> Any:
        if library_of(self.final) == "xgboost" and not hasattr(self.final, "get_booster"):
            import xgboost

            X = xgboost.DMatrix(X, enable_categorical=True)
        return getattr(self.final, method)(X)

    def column_uses(self, X: Any) -> tuple[list[Any], Any]:
        """The columns that a leading column transformer passes on, and the one that it reads as raw text."""
        first = self.steps[0] if self.steps else None
        if not isinstance(first, ColumnTransformer):
            return list(X.columns), None
        columns = pd.Series(list(X.columns), index=list(X.columns))
        used: set[Any] = set()
        text = None
        for _, step, chosen in first.transformers_:
            if step != "drop":
                ends = [chosen.start, chosen.stop] if isinstance(chosen, slice) else np.atleast_1d(chosen).tolist()
                by_name = any(isinstance(end, str) for end in ends)
                used.update((columns.loc if by_name else columns.iloc)[chosen if isinstance(chosen, slice) else ends])
                text = text or (chosen if isinstance(chosen, str) else None)
        return [column for column in columns if column in used], text
