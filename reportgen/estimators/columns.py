"""Which columns of a frame a model was fitted on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from reportgen.core.errors import InputError
from reportgen.estimators.data import Data, column_names, is_frame, to_pandas
from reportgen.estimators.libraries import adapter_for
from reportgen.estimators.predictor import Predictor, is_search, thawed
from reportgen.wording import listing, quote


def as_fitted(predictor: Predictor, name: str, split: Data) -> Data:
    """X with just the model's columns, in its order, since some libraries go by position. The rest join the others."""
    if not is_frame(split.X):
        return split
    given, names = list(split.X.columns), column_names(split.X)
    if len(set(names)) < len(names):
        twice = pd.Index(names)[pd.Index(names).duplicated()][0]
        raise InputError(f"{name}: X has several columns called {quote(twice)}. Give each its own name.")
    fitted = _fitted_columns((predictor.steps or [predictor.final])[0], names)
    if fitted is None:
        return split
    # LightGBM stores a space in a name as an underscore.
    by_name = {text.replace(" ", "_"): column for text, column in zip(names, given, strict=True)}
    by_name |= dict(zip(names, given, strict=True))
    if missing := [quote(column) for column in fitted if column not in by_name]:
        if given == list(range(len(fitted))):  # an array in a frame
            return split
        raise InputError(
            f"The {type(predictor.model).__name__} cannot predict on {name}: X lacks {listing(missing)}, "
            "which the model was fitted on. Pass X with those columns."
        )
    wanted = [by_name[column] for column in fitted]
    if wanted == given:
        return split
    taken = {*wanted, *split.others}
    unseen = [column for column in given if column not in taken]
    others = pd.concat([split.others, to_pandas(split.X[unseen])], axis=1) if unseen else split.others
    return replace(split, X=split.X[wanted], others=others)


def _fitted_columns(model: Any, given: Sequence[str]) -> list[str] | None:
    while model is not None:
        if names := adapter_for(model).fitted_columns(given):
            return names
        model = _first_inside(model)
    return None


def _first_inside(model: Any) -> Any:
    """The fitted model to which a wrapper hands its input; None if it is no wrapper."""
    if isinstance(model, Pipeline):
        return thawed(next(step for _, step in model.steps if step not in (None, "passthrough")))
    if is_search(model):
        return thawed(model.best_estimator_)
    if calibrated := getattr(model, "calibrated_classifiers_", None):
        return thawed(calibrated[0].estimator)
    if hasattr(model, "named_estimators_"):  # a vote or a stack
        return thawed(model.estimators_[0])
    is_threshold = type(model).__name__ in ("FixedThresholdClassifier", "TunedThresholdClassifierCV")
    return thawed(getattr(model, "estimator_" if is_threshold else "regressor_", None))


def used_columns(predictor: Predictor, X: Any) -> tuple[list[Any], Any]:
    """The columns that a leading column transformer passes on, and the one that it reads as raw text."""
    first = predictor.steps[0] if predictor.steps else _first_inside(predictor.final)
    while first is not None and not isinstance(first, ColumnTransformer):
        first = None if hasattr(first, "named_estimators_") else _first_inside(first)  # its members may differ
    if first is None:
        return list(X.columns), None
    columns = pd.Series(list(X.columns), index=list(X.columns))
    used: set[Any] = set()
    text = None
    for _, step, chosen in first.transformers_:
        if step != "drop":
            ends = [chosen.start, chosen.stop] if isinstance(chosen, slice) else np.atleast_1d(chosen).tolist()
            by_name = any(isinstance(end, str) for end in ends)
            used.update((columns.loc if by_name else columns.iloc)[chosen if isinstance(chosen, slice) else ends])
            if text is None and isinstance(chosen, str) and isinstance(next(iter(X[chosen])), str):
                text = chosen
    return [column for column in columns if column in used], text
