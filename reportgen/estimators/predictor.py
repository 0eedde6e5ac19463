"""One way to question any fitted model: a search, a pipeline, a booster, or anything with `predict`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from reportgen.core.errors import InputError, private
from reportgen.estimators.data import column_names, copy_of, is_frame, take
from reportgen.estimators.libraries import adapter_for
from reportgen.wording import shorten

CHECKED_ROWS = 1_000


def is_search(model: Any) -> bool:
    return hasattr(model, "cv_results_") and "params" in getattr(model.cv_results_, "keys", tuple)()


def thawed(model: Any) -> Any:
    return thawed(model.estimator) if isinstance(model, FrozenEstimator) else model


@dataclass(frozen=True, eq=False)
class Answer:
    """What a model said of some rows. Both arrays have a row for each."""

    outputs: np.ndarray  # scores if it has them, else its predictions
    labels: np.ndarray | None  # the classes that it chose, beside scores


class Predictor:
    """`steps` turn the input into what `final` takes; they run once for all that is asked of `final`."""

    def __init__(self, model: Any, feature_names: Sequence[str] | None = None) -> None:
        self._feature_names = None if feature_names is None else [str(name) for name in feature_names]
        self.steps: list[Any] = []
        self.final = model = thawed(model)
        self.search: Any = None  # the outermost one, which may be a pipeline's last step
        while isinstance(self.final, Pipeline) or is_search(self.final):
            if isinstance(self.final, Pipeline):
                # Samplers and "passthrough" do nothing at prediction time.
                self.steps += [thawed(step) for _, step in self.final.steps[:-1] if hasattr(step, "transform")]
                self.final = thawed(self.final[-1])
            elif hasattr(self.final, "best_estimator_"):
                self.search, self.final = self.search or self.final, thawed(self.final.best_estimator_)
            else:
                raise InputError("The search kept no model, because it ran with refit=False. Fit it with refit=True.")
        methods = ("predict", "predict_proba", "decision_function")
        if isinstance(model, type) or not any(hasattr(model, method) for method in methods):
            raise InputError(f"The model is a {type(model).__name__}, which cannot predict. Pass a fitted estimator.")
        self.model = model.best_estimator_ if is_search(model) else model
        self.adapter = adapter_for(self.final)

    def input_names(self, X: Any) -> list[str]:
        own = column_names(X)
        if is_frame(X):
            return own
        if self._feature_names is None:
            fitted = None if self.steps else self.adapter.fitted_columns(())
            return fitted if fitted and len(fitted) == len(own) else own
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

    @contextmanager
    def blamed(self, split: str) -> Iterator[None]:
        """Turns whatever the model raises into advice. Every library has its own kinds of error."""
        kind = type(self.model).__name__
        try:
            yield
        except NotFittedError:
            raise InputError(f"The {kind} is not fitted. Pass it to from_estimator once it is.") from None
        except (InputError, MemoryError):
            raise
        except Exception as error:
            cause = private(shorten(str(error), 400).rstrip("."), f"it raised {type(error).__name__}")
            raise InputError(
                f"The {kind} cannot predict on {split}: {cause}. "
                "Pass (X, y), with X in the form that the model was fitted on."
            ) from error

    def ask(self, X: Any) -> tuple[Any, Answer]:
        """The input as the final estimator takes it, and the answer."""
        # A step with copy=False would scale the user's own array.
        transformed = self.transform(copy_of(X))
        outputs = self.outputs(transformed)
        has_scores = self.adapter.gives in ("probability", "raw")
        return transformed, Answer(outputs, self._labels(transformed, outputs) if has_scores else None)

    def outputs(self, transformed: Any) -> np.ndarray:
        return _as_rows(self.adapter.outputs(transformed))

    def _labels(self, transformed: Any, outputs: np.ndarray) -> np.ndarray | None:
        """Asking for scores and labels would double the cost, so the top class stands in where a sample agrees."""
        classes, is_raw = self.adapter.classes, self.adapter.gives == "raw"
        per_class = outputs if outputs.shape[1] > 1 else np.hstack([(not is_raw) - outputs, outputs])
        if len(classes) != per_class.shape[1]:
            return self._own_labels(transformed)
        top = np.asarray(classes, dtype=object)[per_class.argmax(axis=1), None]
        # A model with its own threshold shows it near ties, or anywhere.
        lead = np.diff(np.partition(per_class, -2, axis=1)[:, -2:]).ravel()
        ranked = np.argsort(lead, kind="stable")
        checked = np.union1d(ranked[:CHECKED_ROWS], ranked[:: max(len(ranked) // CHECKED_ROWS, 1)])
        own = self._own_labels(take(transformed, checked))
        if own is None:
            return top if is_raw else None
        return top if np.array_equal(own, top[checked]) else self._own_labels(transformed)

    def _own_labels(self, transformed: Any) -> np.ndarray | None:
        labels = self.adapter.labels(transformed)
        return None if labels is None else _as_rows(labels)


def _as_rows(values: Any) -> np.ndarray:
    values = values.toarray() if sparse.issparse(values) else np.asarray(values)
    return values.reshape(len(values), -1)
