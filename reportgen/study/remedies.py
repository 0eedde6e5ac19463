"""Remedies for overfitting and underfitting that suit the model at hand."""

from __future__ import annotations

import re
from collections.abc import Mapping

from reportgen.core.plan import Gain
from reportgen.stats.learners import Kind
from reportgen.study.gains import gain_of, is_clear, matters, metrics_for_gain
from reportgen.study.remembered import per_study
from reportgen.study.rivalry import WORTH_A_MODEL, Rivalry, on_new_rows
from reportgen.study.study import Study
from reportgen.study.unscaled import Neighbours, unscaled_neighbours
from reportgen.wording import split_name

# Parameters that a larger value constrains a model by, and those that a larger value frees it by.
CONSTRAIN = (
    *("min_samples_leaf", "min_child_samples", "min_data_in_leaf", "min_child_weight", "n_neighbors"),
    *("alpha", "l2_leaf_reg", "weight_decay", "dropout"),
)
FREE = ("max_depth", "depth", "num_leaves", "max_leaf_nodes", "C", "hidden_layer_sizes")
# By a pattern of the model's class: the parameter to turn against overfitting, and against underfitting.
USUAL = {
    "HistGradientBoosting": ("max_leaf_nodes", "max_leaf_nodes"),
    "GradientBoosting|XGB": ("max_depth", "max_depth"),
    "Forest|ExtraTree|DecisionTree": ("min_samples_leaf", ""),
    "LGBM": ("num_leaves", "num_leaves"),
    "CatBoost": ("depth", "depth"),
    "KNeighbors": ("n_neighbors", "n_neighbors"),
    "LogisticRegression$|^(Linear)?SV[CR]$": ("C", "C"),
    "MLP": ("alpha", "hidden_layer_sizes"),
    "(Ridge|RidgeClassifier|Lasso|ElasticNet|SGD\\w+)$": ("alpha", "alpha"),
}
LINEAR = "Logistic|Linear|Ridge|Lasso|ElasticNet|SGD"
_LIMITS = ("max_depth", "max_leaf_nodes", "min_samples_leaf")  # of a tree, which has none unless they are set


@per_study
def scaling_gain(study: Study, rivalry: Rivalry) -> tuple[Neighbours, Gain] | None:
    """Where the model is nearest neighbours on unscaled columns, and scaling them clearly helps."""
    if not rivalry.is_fair or rivalry.is_refitted or not (neighbours := unscaled_neighbours(study)):
        return None
    # Scaling would let a leaking column count as much as any other.
    if not set(neighbours.columns) <= set(rivalry.challenger.columns):
        return None
    held, test = (
        (paired := neighbours.scaled(split)) and (on_new_rows(study, split, paired, rivalry.closures) or paired)
        for split in (study.search_split, "test" if rivalry.test else "")
    )
    for metric in metrics_for_gain(study, held) if held else []:
        assert held
        gain = gain_of(metric, held, split_name(study.search_split), test)
        if is_clear(gain) and matters(study, metric, gain, WORTH_A_MODEL):
            return neighbours, gain
    return None


def own_setting(study: Study, fault: str, better: Kind | None) -> str:
    """A sentence on the model's own parameter, where its class or settings are known. `better` is what beat it."""
    params = study.run.params
    model = given if isinstance(given := params.get("model"), str) and given.isidentifier() else ""
    if fault == "underfit" and better in ("boosting", "forest") and re.search(LINEAR, model):
        return f"No setting lets {model} bend; to keep it, add splines or products of features."
    if not (key := _parameter(params, model, fault)):
        return ""
    turn = "raise" if (_own_name(key) in CONSTRAIN) == (fault == "overfit") else "lower"
    now = f" from {value:g}" if isinstance(value := params.get(key), int | float) and value > 0 else ""
    return f"To keep {model or 'this model'}, {turn} its {key}{now} and see what validation gains."


def _own_name(key: str) -> str:
    return re.split(r"__|\.", key)[-1]


def _parameter(params: Mapping[str, object], model: str, fault: str) -> str:
    """As the user would set it, with the name of its pipeline step."""
    given = {_own_name(key): key for key, value in params.items() if value is not None and re.fullmatch(r"[\w.]+", key)}
    usual = next((names for pattern, names in USUAL.items() if re.search(pattern, model)), None)
    if usual is None:
        known = (*CONSTRAIN, *FREE) if fault == "overfit" else (*FREE, *CONSTRAIN)
        return next((given[name] for name in known if name in given), "")
    name = usual[fault == "underfit"] or next((limit for limit in _LIMITS if limit in given), "")
    step = next((f"{key}__" for key, value in reversed(list(params.items())) if value == model and key != "model"), "")
    return given.get(name, step + name) if name else ""
