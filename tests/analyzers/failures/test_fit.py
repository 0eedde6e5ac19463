"""Overfitting and underfitting."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_circles, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from tests.runs import alarms, build, finding


def fitted(model, x, y):
    half = len(y) // 2
    frame = pd.DataFrame(x).add_prefix("x").assign(y_true=y, y_pred=model.fit(x[:half], y[:half]).predict(x))
    return build({"train": frame[:half], "val": frame[half:]})


def test_a_forest_that_is_perfect_on_training_and_nearly_so_on_validation_is_no_alarm():
    x, y = make_classification(2000, n_informative=6, class_sep=2.2, flip_y=0.01, random_state=1)
    report = fitted(RandomForestClassifier(40, random_state=0), x, y)
    assert report.splits["train"].metrics["accuracy"].value > 0.995 > report.splits["val"].metrics["accuracy"].value
    assert alarms(report) == set()


def test_a_large_gap_that_no_probe_closes_is_a_note():
    x, y = make_classification(2000, n_informative=12, n_clusters_per_class=8, flip_y=0.2, random_state=0)
    assert finding(fitted(RandomForestClassifier(100, random_state=0), x, y), "overfit").severity == "note"


def test_the_probe_tells_a_simple_model_from_empty_features():
    x, y = make_circles(2000, noise=0.1, factor=0.5, random_state=0)
    simple = finding(fitted(LogisticRegression(), x, y), "underfit")
    assert simple.evidence["cause"] == "model too simple"
    assert "non-linear" in simple.advice
    (empty,) = fitted(LogisticRegression(), x, np.random.default_rng(0).permutation(y)).sections["fit"].findings
    assert empty.evidence["cause"] == "features carry little"
