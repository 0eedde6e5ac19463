"""Quick, untuned models of the usual families. One of them stands in for a model that cannot be refitted.

Families gain very differently from a leak: a forest memorises a copied row, and a linear model cannot.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from reportgen.stats.encoding import Encoding
from reportgen.stats.learners import MOST_CLASSES, Examples, learn
from reportgen.stats.sklearn_models import fit

NEIGHBOURS, TREES, ROUNDS = 5, 30, 40
MOST_NODE_CELLS = 300_000  # rows times classes; a forest keeps a share for every class at every node
LEAST_PROBABILITY = 1e-3  # a vote of a few neighbours or trees is never certain

# Fitted on the examples, it answers the table: numbers, or rows × classes of probabilities.
StandIn = Callable[[Examples, np.ndarray], np.ndarray]


def linear(rows: Examples, table: np.ndarray) -> np.ndarray:
    return learn(rows, "linear").predict(table)


def boosting(rows: Examples, table: np.ndarray) -> np.ndarray:
    parameters = {
        "learning_rate": 0.15,
        "max_iter": ROUNDS if rows.classes <= 5 else ROUNDS // 3,
        "min_samples_leaf": int(np.clip(len(rows.label) // 20, 3, 20)),
        "l2_regularization": 0.1,
        "categorical_features": rows.categorical if rows.categorical.any() else None,
        "early_stopping": False,
        "random_state": 0,
    }
    return _answers("ensemble.HistGradientBoosting", parameters, rows, table, Encoding.bins)


def forest(rows: Examples, table: np.ndarray) -> np.ndarray:
    parameters = {"n_estimators": TREES, "max_features": "sqrt" if rows.classes else 0.33, "random_state": 0}
    return _answers("ensemble.RandomForest", parameters, rows, table, Encoding.terms)


def neighbours(rows: Examples, table: np.ndarray) -> np.ndarray:
    parameters = {"n_neighbors": NEIGHBOURS, "algorithm": "brute"}
    return _answers("neighbors.KNeighbors", parameters, rows, table, Encoding.terms)


def affordable(rows: Examples) -> Mapping[str, StandIn]:
    """By the name that the report gives each."""
    found = {"a linear model": linear, "nearest neighbours": neighbours}
    if len(rows.label) * rows.classes <= MOST_NODE_CELLS:
        found["a random forest"] = forest
    if rows.classes <= MOST_CLASSES:
        found["histogram boosting"] = boosting
    return found


def _answers(
    family: str,
    parameters: Mapping[str, Any],
    rows: Examples,
    table: np.ndarray,
    encode: Callable[[Encoding, np.ndarray], np.ndarray],
) -> np.ndarray:
    encoding = Encoding.of(rows.table, rows.categorical)
    known, new = encode(encoding, rows.table), encode(encoding, table)
    if not rows.classes:
        centre, scale = rows.label.mean(), rows.label.std()
        model = fit(f"{family}Regressor", parameters, known, (rows.label - centre) / scale)
        return model.answer("predict", new) * scale + centre
    shares = np.full((len(table), rows.classes), LEAST_PROBABILITY / rows.classes)
    model = fit(f"{family}Classifier", parameters, known, rows.label)
    shares[:, model.classes] += (1 - LEAST_PROBABILITY) * model.answer("predict_proba", new)
    return shares
