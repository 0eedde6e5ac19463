"""Synthetic tables, and runs of real scikit-learn models on them, for the leak checks."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from reportgen.analyzers.analyzer import Skipped
from reportgen.core.settings import Settings
from reportgen.inputs import load_run
from reportgen.study import Study

TRAIN = 0.6


def table(task="binary", rows=1200, levels=150, seed=0):
    """Three numbers that tell of the label, and a category that tells a little."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    shop = rng.integers(0, levels, rows)
    signal = 0.7 * frame.a - 0.5 * frame.b + rng.normal(0, 0.3, levels)[shop]
    labels = {
        "binary": (rng.random(rows) < expit(signal - 0.7)).astype(int),
        "regression": 10 + signal + rng.normal(size=rows),
        "multiclass": np.digitize(signal + rng.normal(size=rows), [-0.5, 0.7]),
    }
    return frame.assign(shop=[f"s{code}" for code in shop], y_true=labels[task])


def series(rows=900, seed=0):
    """Hourly, in time order, with a level that wanders."""
    rng = np.random.default_rng(seed)
    heat = rng.normal(size=rows)
    level = 50 + np.cumsum(rng.normal(0, 0.5, rows))
    when = pd.date_range("2023-12-10", periods=rows, freq="h")
    return pd.DataFrame({"timestamp": when, "heat": heat, "y_true": level + heat + rng.normal(size=rows)})


def training(frame):
    return frame[: int(TRAIN * len(frame))]


def scored(frame, unused=(), trees=False):
    """Cut in the order of the rows. The model sees every number but the `unused`."""
    features = frame.select_dtypes("number").drop(columns=["y_true", *unused])
    features = features.fillna(features.min() - 1)
    features = (features - training(features).mean()) / training(features).std().replace(0, 1)
    rows = training(features), training(frame).y_true
    if frame.y_true.dtype.kind == "f":
        model = DecisionTreeRegressor(min_samples_leaf=3, random_state=0) if trees else LinearRegression()
        frame = frame.assign(y_pred=model.fit(*rows).predict(features))
    else:
        scores = LogisticRegression(C=100, max_iter=500).fit(*rows).predict_proba(features)
        names = ["y_score"] if scores.shape[1] == 2 else [f"proba_{code}" for code in range(scores.shape[1])]
        frame = frame.assign(**dict(zip(names, scores.T[-len(names) :], strict=True)))
    return {"train": training(frame), "val": frame[len(training(frame)) :]}


def study_of(run, **options):
    return Study(load_run(run, Settings(**options)))


def findings_of(analyzer, run, **options):
    """One analyzer's, without the cost of a whole report."""
    try:
        return list(analyzer.analyze(study_of(run, **options)).findings)
    except Skipped:
        return []
