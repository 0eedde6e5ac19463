"""The tables that a model holds beside its predictions: a linear model's coefficients, and a search's trials."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from reportgen.estimators.explain import linear_model
from reportgen.estimators.meaning import Meaning


def coefficients_of(final: Any, names: list[str] | None, meaning: Meaning) -> pd.DataFrame | None:
    model = linear_model(final, names)
    if model is None or model.intercept is None or meaning.task.has_label_sets:
        return None
    titles = [f"coefficient_{name}" for name in meaning.scored] or ["coefficient"]
    titles = titles[1:] if meaning.task.has_positive_class and model.weights.shape[1] == 1 else titles
    is_whole = set(meaning.scored) == set(meaning.classes) and np.isfinite(model.weights).all()
    # A table's reader trims names, so it could not tell whose column is whose.
    if not is_whole or len(titles) != model.weights.shape[1] or any(name != name.strip() for name in meaning.scored):
        return None
    table = pd.DataFrame(np.vstack([model.weights, model.intercept]), columns=titles)
    table.insert(0, "feature", [*model.names, "(Intercept)" if "intercept" in model.names else "intercept"])
    return table


def trials_of(search: Any) -> dict[str, Any]:
    """With the trial that is the scored model marked, since it need not have the highest score."""
    trials = np.arange(len(search.cv_results_["params"]))
    return {**search.cv_results_, "chosen": trials == search.best_index_}


def ranking_metric(search: Any) -> str | None:
    """Of a search with several, the one that chose its model."""
    is_named = isinstance(search.refit, str) and f"mean_test_{search.refit}" in search.cv_results_
    return search.refit if is_named else None
