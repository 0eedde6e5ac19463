"""A few lines of scikit-learn that fit a model as the report did."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

from reportgen.stats.encoding import FURTHEST, LEAST_LEVEL_ROWS, MOST_LEVELS
from reportgen.study import Study
from reportgen.study.challenger import Challenger
from reportgen.study.feature_table import are_categorical

_MODULES = {
    "HistGradientBoostingClassifier": "ensemble",
    "HistGradientBoostingRegressor": "ensemble",
    "ExtraTreesClassifier": "ensemble",
    "LinearDiscriminantAnalysis": "discriminant_analysis",
    "LogisticRegression": "linear_model",
    "Ridge": "linear_model",
    "KNeighborsClassifier": "neighbors",
    "KNeighborsRegressor": "neighbors",
}
_PLUMBING = ("compose", "impute", "pipeline", "preprocessing")
_WEIGHTLESS = ("discriminant_analysis", "neighbors")
_STANDARDISING = [
    "scaling = pipeline.make_pipeline(",
    "    impute.SimpleImputer(add_indicator=True),",
    "    preprocessing.StandardScaler(),",
    f"    preprocessing.FunctionTransformer(np.clip, kw_args=dict(a_min=-{FURTHEST}, a_max={FURTHEST})),",
    ")",
]


def call_of(estimator: str, parameters: Mapping[str, Any]) -> str:
    written = (f"{value:.3g}" if isinstance(value, float) else repr(value) for value in parameters.values())
    return f"{estimator}({', '.join(map('{}={}'.format, parameters, written))})"


def recipe_of(study: Study, estimator: str, parameters: Mapping[str, Any], columns: Sequence[str]) -> str:
    """It leaves `model` fitted on the data frame `X_train` and the labels `y_train`."""
    is_weighted = study.run.splits["train"].weight is not None and _MODULES[estimator] not in _WEIGHTLESS
    lines = _pipeline(study, "model", estimator, parameters, columns)
    return _script(study, columns, lines, ", learner__sample_weight=w_train" * is_weighted)


def recipe_for(challenger: Challenger) -> str:
    study, learner, columns = challenger.study, challenger.learner, challenger.columns
    if not learner.parts:
        return recipe_of(study, learner.estimator, learner.parameters, columns)
    lines = []
    for part in learner.parts:
        lines += _pipeline(study, part.kind, part.estimator, part.parameters, columns)
    members = ", ".join(f'("{part.kind}", {part.kind})' for part in learner.parts)
    voting = ', voting="soft"' * study.task.has_classes
    return _script(study, columns, [*lines, f"model = ensemble.{learner.estimator}([{members}]{voting})"])


def _script(study: Study, columns: Sequence[str], lines: list[str], fit_arguments: str = "") -> str:
    code = "\n".join(lines)
    used = sorted(module for module in {*_MODULES.values(), *_PLUMBING} if f"{module}." in code)
    head = ["import numpy as np"] * (_STANDARDISING[0] in lines)
    head += [f"from sklearn import {', '.join(used)}"]
    head += ["# Dates are in seconds since 1970."] * (not study.run.date_columns.isdisjoint(columns))
    head += ["# X_train is a data frame, with a column for each sparse feature."] * bool(study.run.sparse_names)
    return "\n".join([*head, code, f"model.fit(X_train, y_train{fit_arguments})"])


def _pipeline(
    study: Study, name: str, estimator: str, parameters: Mapping[str, Any], columns: Sequence[str]
) -> list[str]:
    module, categorical = _MODULES[estimator], are_categorical(study, "train", columns)
    levels, numbers = list(compress(columns, categorical)), list(compress(columns, ~categorical))
    if estimator.startswith("HistGradientBoosting"):
        preparing, scaling = [], '"passthrough"'
        coding = f'OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, max_categories={MOST_LEVELS})'
        parameters = {**parameters, "categorical_features": range(len(levels))} if levels else parameters
    else:
        preparing, scaling = _STANDARDISING, "scaling"
        coding = f'OneHotEncoder(handle_unknown="ignore", min_frequency={LEAST_LEVEL_ROWS}, sparse_output=False)'
    return [
        *preparing * bool(numbers),
        "columns = compose.make_column_transformer(",
        *[f"    (preprocessing.{coding}, {levels!r}),"] * bool(levels),
        *[f"    ({scaling}, {numbers!r}),"] * bool(numbers),
        ")",
        f"learner = {module}.{call_of(estimator, parameters)}",
        f'{name} = pipeline.Pipeline([("columns", columns), ("learner", learner)])',
    ]
