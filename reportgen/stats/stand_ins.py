"""Quick, untuned models of the usual families. One of them stands in for a model that cannot be refitted.

Families gain very differently from a leak: a forest memorises a copied row, and a linear model cannot.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from reportgen.stats.encoding import Encoding
from reportgen.stats.learners import MOST_CLASSES, Examples, learn
from reportgen.stats.threads import load_sklearn, one_thread

NEIGHBOURS, TREES, ROUNDS = 5, 30, 40
MOST_NODE_CELLS = 300_000  # rows times classes; a forest keeps a share for every class at every node
LEAST_PROBABILITY = 1e-3  # a vote of a few neighbours or trees is never certain

# Fitted on the examples, it answers the table: numbers, or rows × classes of probabilities.
StandIn = Callable[[Examples, np.ndarray], np.ndarray]


def linear(rows: Examples, table: np.ndarray) -> np.ndarray:
    return learn(rows, "linear").predict(table)


def boosting(rows: Examples, table: np.ndarray) -> np.ndarray:
    load_sklearn()
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    kind = HistGradientBoostingClassifier if rows.classes else HistGradientBoostingRegressor
    model = kind(
        learning_rate=0.15,
        max_iter=ROUNDS if rows.classes <= 5 else ROUNDS // 3,
        min_samples_leaf=int(np.clip(len(rows.label) // 20, 3, 20)),
        l2_regularization=0.1,
        categorical_features=rows.categorical if rows.categorical.any() else None,
        early_stopping=False,
        random_state=0,
    )
    with one_thread():
        return _answers(model, rows, table, Encoding.of(rows.table, rows.categorical).bins)


def forest(rows: Examples, table: np.ndarray) -> np.ndarray:
    load_sklearn()
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    kind = RandomForestClassifier if rows.classes else RandomForestRegressor
    model = kind(TREES, max_features="sqrt" if rows.classes else 0.33, random_state=0)
    return _answers(model, rows, table, Encoding.of(rows.table, rows.categorical).terms)


def neighbours(rows: Examples, table: np.ndarray) -> np.ndarray:
    load_sklearn()
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

    model = (KNeighborsClassifier if rows.classes else KNeighborsRegressor)(NEIGHBOURS, algorithm="brute")
    with one_thread():
        return _answers(model, rows, table, Encoding.of(rows.table, rows.categorical).terms)


def affordable(rows: Examples) -> Mapping[str, StandIn]:
    """By the name that the report gives each."""
    found = {"a linear model": linear, "nearest neighbours": neighbours}
    if len(rows.label) * rows.classes <= MOST_NODE_CELLS:
        found["a random forest"] = forest
    if rows.classes <= MOST_CLASSES:
        found["histogram boosting"] = boosting
    return found


def _answers(model: Any, rows: Examples, table: np.ndarray, encode: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    if not rows.classes:
        centre, scale = rows.label.mean(), rows.label.std()
        return model.fit(encode(rows.table), (rows.label - centre) / scale).predict(encode(table)) * scale + centre
    shares = np.full((len(table), rows.classes), LEAST_PROBABILITY / rows.classes)
    model.fit(encode(rows.table), rows.label)
    shares[:, model.classes_] += (1 - LEAST_PROBABILITY) * model.predict_proba(encode(table))
    return shares
