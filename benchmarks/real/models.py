"""Ordinary models, small enough to fit in a fraction of a second, and the runs that they make."""

from __future__ import annotations

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, metrics, neighbors
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

Rows = tuple[pd.DataFrame, pd.Series]
Splits = dict[str, Rows]

MODELS = ("forest", "boosting", "linear", "neighbours")
# Resampling changes the share of each class, so these do not depend on it.
METRICS = {"binary": "roc_auc", "multiclass": "balanced_accuracy", "regression": "rmse"}


def model_of(kind: str, task: str) -> Pipeline:
    forest = {"n_estimators": 30, "max_features": "sqrt", "random_state": 0}
    boosting = {"max_iter": 30, "learning_rate": 0.2, "max_bins": 63, "random_state": 0}
    classifier, regressor = {
        "forest": (ensemble.RandomForestClassifier(**forest), ensemble.RandomForestRegressor(**forest)),
        "boosting": (
            ensemble.HistGradientBoostingClassifier(**boosting),
            ensemble.HistGradientBoostingRegressor(**boosting),
        ),
        "linear": (linear_model.LogisticRegression(max_iter=300), linear_model.Ridge()),
        "neighbours": (neighbors.KNeighborsClassifier(), neighbors.KNeighborsRegressor()),
    }[kind]
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", max_categories=15, sparse_output=False)
    columns = make_column_transformer((numbers, make_column_selector(dtype_include="number")), remainder=levels)
    return make_pipeline(columns, regressor if task == "regression" else classifier)


def run_of(splits: Splits, kind: str, task: str) -> dict[str, pd.DataFrame]:
    """Each split's features, labels and predictions, from a model fitted on the training split."""
    model = model_of(kind, task).fit(*splits["train"])
    return {
        name: X.join(pd.DataFrame({"y_true": y, **predictions_of(model, X, task)})) for name, (X, y) in splits.items()
    }


def predictions_of(model: Pipeline, X: pd.DataFrame, task: str) -> dict[str, np.ndarray]:
    if task == "regression":
        return {"y_pred": model.predict(X)}
    scores = model.predict_proba(X)
    if task == "binary":
        return {"y_score": scores[:, 1]}
    return {f"proba_{name}": column for name, column in zip(model.classes_, scores.T, strict=True)}


def error_of(frame: pd.DataFrame, task: str) -> float:
    """By scikit-learn, not by the product."""
    if task == "regression":
        score = metrics.root_mean_squared_error(frame["y_true"], frame["y_pred"])
    elif task == "binary":
        score = metrics.roc_auc_score(frame["y_true"], frame["y_score"])
    else:
        predicted = frame.filter(regex="^proba_").idxmax(axis=1).str.removeprefix("proba_")
        score = metrics.balanced_accuracy_score(frame["y_true"], predicted)
    return as_error(float(score), task)


def as_error(score: float, task: str) -> float:
    return score if task == "regression" else 1 - score
