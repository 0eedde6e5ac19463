"""Lays a model's answers out as the parts of a run, named as their files would be."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import NotFittedError

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.estimators.data import Data, class_names, copy_of, is_frame, is_text, to_pandas
from reportgen.estimators.explain import linear_model
from reportgen.estimators.predictor import Predictor
from reportgen.inputs.tables.limits import MOST
from reportgen.wording import shorten

ROLE_KEYS = ("id", "group", "time", "text", "weight")


def parts_of(search: Any, predictor: Predictor, data: Mapping[str, Data], settings: Settings) -> dict[str, Any]:
    parts: dict[str, Any] = {}
    labels = [np.asarray(split.y) for split in data.values() if split.y is not None and predictor.classes]
    seen = {name for each in labels for name in class_names(each).categories}
    unknown = sorted(seen - set(predictor.classes))
    if seen and not seen & set(predictor.classes):
        raise InputError(
            f"y holds labels such as {unknown[0]!r}, but the model predicts classes such as {predictor.classes[0]!r}. "
            "Pass y encoded as it was for fitting."
        )
    for name, split in data.items():
        transformed, predicted, outputs = _ask(predictor, name, split)
        columns = _outcome_columns(predictor, predicted, outputs, unknown)
        if split.y is not None:
            columns[settings.label or "y_true"] = class_names(split.y) if predictor.classes else split.y
        features, names, unseen = _features(predictor, split.X, transformed, settings)
        parts[name] = pd.DataFrame(dict(split.others.items()) | unseen | columns, copy=False)
        parts |= {f"{name}_features": features, "feature_names": names}
    if not unknown and (not predictor.steps or is_text(split.X)) and features is not None:
        parts["coefficients"] = _coefficients(predictor, predictor.names_of(split.X, transformed))
    parts["search"] = getattr(search, "cv_results_", None)
    if not settings.seal_test:  # nothing says which rows an evaluation set held
        parts["history"] = getattr(predictor.final, "evals_result_", None) or None
    return {name: part for name, part in parts.items() if part is not None}


def settings_for(predictor: Predictor, data: Mapping[str, Data], settings: Settings) -> Settings:
    """What the model already says about itself, where the user has not said otherwise."""
    first = next(iter(data.values()))
    known: dict[str, Any] = {role: role for role in ROLE_KEYS if any(role in each.others for each in data.values())}
    if is_frame(first.X) and (text := predictor.column_uses(first.X)[1]):
        known["text"] = text
    if predictor.is_regressor:
        known["task"] = "regression"
    elif len(predictor.classes) > 2:
        known["task"] = "multiclass"
    if (
        (search := predictor.search)
        and isinstance(search.refit, str)
        and f"mean_test_{search.refit}" in search.cv_results_
    ):
        known["search_metric"] = search.refit
    return replace(settings, **{name: value for name, value in known.items() if getattr(settings, name) is None})


def _ask(predictor: Predictor, name: str, split: Data) -> tuple[Any, np.ndarray | None, np.ndarray]:
    kind = type(predictor.model).__name__
    try:
        # A step with copy=False would scale the user's own array.
        transformed = predictor.transform(copy_of(split.X))
        predicted, outputs = predictor.predict(transformed)
    except NotFittedError:
        raise InputError(f"The {kind} is not fitted. Call its fit(X, y) before from_estimator.") from None
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise InputError(
            f"The {kind} cannot predict on {name}: {shorten(str(error), 400).rstrip('.')}. "
            "Pass (X, y), with X in the form that the model was fitted on."
        ) from error
    if len(outputs) != split.rows:
        raise InputError(f"The {kind} gave {len(outputs):,} predictions for the {split.rows:,} rows of {name}.")
    return transformed, predicted, outputs


def _outcome_columns(
    predictor: Predictor, predicted: np.ndarray | None, outputs: np.ndarray, unknown: list[str]
) -> dict[str, Any]:
    if predicted is None and outputs.shape[1] == 1:
        column = "y_pred" if predictor.kind == "predict" else "y_score"
        return {column: class_names(outputs[:, 0]) if predictor.classes else outputs[:, 0]}
    if predicted is None:  # as a bare booster or a network gives: a column per class, by number
        return {f"y_score_{code}": column for code, column in enumerate(outputs.T)}
    probabilities = predictor.kind == "predict_proba"
    if outputs.shape[1] == 1 < len(predictor.classes):
        # A column for each class, so that either can be the positive one.
        outputs = np.hstack([probabilities - outputs, outputs])
    never = np.full(len(outputs), 0.0 if probabilities else outputs.min() - 1)
    scores = dict(zip(predictor.classes, outputs.T, strict=True)) | dict.fromkeys(unknown, never)
    stem = "proba" if probabilities else "y_score"
    return {"y_pred": class_names(predicted)} | {f"{stem}_{name}": column for name, column in scores.items()}


def _features(
    predictor: Predictor, X: Any, transformed: Any, settings: Settings
) -> tuple[Any, list[str] | None, dict[str, Any]]:
    """The features with their names, and the columns of X that are not features."""
    if is_text(X):
        names = predictor.names_of(X, transformed) if sparse.issparse(transformed) else None
        return transformed if names else None, names, {settings.text or "text": pd.array(np.asarray(X, dtype=object))}
    if is_frame(X):
        used, frame = predictor.column_uses(X)[0], to_pandas(X)
        seen = set(used)
        unseen = {str(column): values for column, values in frame.items() if column not in seen}
        fits = len(used) <= MOST["columns"]
        return frame[used].set_axis(predictor.input_names(frame[used]), axis=1) if fits else None, None, unseen
    names = predictor.input_names(X)
    if X.ndim > 2 or len(names) > MOST["sparse columns" if sparse.issparse(X) else "columns"]:
        return None, None, {}
    return X if sparse.issparse(X) else np.asarray(X), names, {}


def _coefficients(predictor: Predictor, names: list[str] | None) -> pd.DataFrame | None:
    model = linear_model(predictor.final, names)
    if model is None or model.intercept is None:
        return None
    titles = [f"coefficient_{name}" for name in predictor.classes] or ["coefficient"]
    titles = titles[1:] if len(titles) == 2 and model.weights.shape[1] == 1 else titles
    if len(titles) != model.weights.shape[1]:
        return None
    table = pd.DataFrame(np.vstack([model.weights, model.intercept]), columns=titles)
    table.insert(0, "feature", [*model.names, "(Intercept)" if "intercept" in model.names else "intercept"])
    return table
