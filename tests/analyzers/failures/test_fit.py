"""Overfitting and underfitting."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles, make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from reportgen.analyzers.failures import fit
from reportgen.analyzers.failures.fit_measures import Fit, Rival
from reportgen.core.blocks import Estimate
from reportgen.core.plan import Gain
from reportgen.stats.intervals import Difference
from reportgen.tasks.classification import BALANCED_ACCURACY, ROC_AUC
from reportgen.tasks.regression import R2
from tests.analyzers.failures.support import calibrated
from tests.analyzers.plan.support import curved, thirds
from tests.analyzers.training.support import ids, section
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


def test_a_large_gap_that_no_challenger_closes_is_a_note():
    x, y = make_classification(2000, n_informative=12, n_clusters_per_class=8, flip_y=0.2, random_state=0)
    assert finding(fitted(RandomForestClassifier(100, random_state=0), x, y), "overfit").severity == "note"


def test_the_challenger_tells_a_simple_model_from_empty_features():
    x, y = make_circles(2000, noise=0.1, factor=0.5, random_state=0)
    simple = finding(fitted(LogisticRegression(), x, y), "underfit")
    assert simple.evidence["cause"] == "model too simple"
    assert "non-linear" in simple.advice
    (empty,) = fitted(LogisticRegression(), x, np.random.default_rng(0).permutation(y)).sections["fit"].findings
    assert empty.evidence["cause"] == "features carry little"


def test_a_shallow_tree_underfits():
    found = finding(
        fitted(DecisionTreeRegressor(max_depth=3), *make_friedman1(1500, noise=1, random_state=0)), "underfit"
    )
    assert found.evidence["challenger"]["kind"] == "boosting"


@pytest.mark.parametrize("share", [1, 0.4])
def test_the_challenger_does_not_win_through_a_column_that_the_model_never_saw(share):
    frame, rng = calibrated(3000, slope=0.8), np.random.default_rng(1)
    frame["later_gain"] = frame.y_true * (rng.random(3000) < share) * rng.gamma(2, 50, 3000)
    assert ids(section(fit, {"train": frame[:2000], "val": frame[2000:]})) == []


def test_the_challenger_does_not_win_by_remembering_groups():
    rng = np.random.default_rng(0)
    user = np.r_[rng.integers(30, size=2700), 30 + np.arange(300)]
    frame = calibrated(3000)[["x"]].assign(user_id=user, height=rng.normal(size=330)[user], y_pred=lambda f: 3 * f.x)
    frame["y_true"] = frame.y_pred + 2 * np.cos(40 * frame.height * user) + rng.normal(0, 0.5, 3000)
    assert ids(section(fit, {"train": frame[:2000], "val": frame[2000:]})) == []


def test_features_are_not_called_empty_when_the_telling_one_was_kept_from_the_challenger():
    frame = calibrated(3000)
    frame["y_score"] = 0.5 + frame.z / 100
    assert section(fit, {"train": frame[:2000], "val": frame[2000:]}).findings[0].evidence["cause"] == "unknown"


def test_the_challenger_does_not_win_through_leftover_parts_of_the_label():
    x, first, second = np.random.default_rng(0).normal(size=(3, 900))
    frame = pd.DataFrame({"x": x, "casual": x + first, "members": x + second, "y_pred": 2 * x})
    frame["y_true"] = frame.casual + frame.members
    assert ids(section(fit, {"train": frame[:600], "val": frame[600:]})) == []


def test_without_features_the_check_does_not_pass():
    frame = calibrated(2000)[["y_true", "y_score"]]
    assert section(fit, {"train": frame[:1000], "val": frame[1000:]}).outcome == "unclear"


def result_for(monkeypatch, train, held, lead=None, z=5.0, margin=0.001, metric=ROC_AUC, on_test=None):
    def around(value):
        return Estimate(value, value - margin, value + margin)

    rival = None
    if lead is not None:
        challenger = SimpleNamespace(name="it", limits="", rows=1, columns="", learner=SimpleNamespace(kind="linear"))
        rival = Rival(challenger, around(held + lead), 1.0, Difference(around(lead), z), 1 - held, metric is R2)
        if z > 2 and (share := rival.removes(lead)) >= 0.08:
            gain = Gain(metric.name, "", around(lead), share, "", None if on_test is None else around(on_test))
            rival = replace(rival, gain=gain, planned=gain)
    chance, gap = 0.0 if metric is R2 else 0.5, Difference(around(train - held), 5.0)
    measured = Fit(metric, "val", chance, around(train), around(held), train, held, gap, rival)
    monkeypatch.setattr(fit, "measure_fit", lambda study, rival: measured)
    monkeypatch.setattr(fit, "rivalry_of", lambda study, leaks: None)
    monkeypatch.setattr(fit, "rival_of", lambda study, rivalry: rival)
    monkeypatch.setattr(fit, "are_metadata", lambda study: False)
    run, task = SimpleNamespace(features_declared=True, params={}), SimpleNamespace(has_quantity=True)
    return fit.analyze(SimpleNamespace(scored=["train"], held_out=["val"], run=run, task=task), [])


@pytest.mark.parametrize(("train", "opening"), [(0.839, "The model is too simple"), (0.841, "A better model exists")])
def test_a_model_is_too_simple_only_if_it_trails_even_on_its_training_rows(monkeypatch, train, opening):
    assert result_for(monkeypatch, train, 0.8, lead=0.04).findings[0].title.startswith(opening)


def judged(monkeypatch, **figures):
    result = result_for(monkeypatch, **figures)
    return " ".join(f"{found.id} {found.severity}" for found in result.findings) or result.outcome


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        ({"train": 0.8, "held": 0.8, "lead": 0.021}, "underfit warning"),
        ({"train": 0.8, "held": 0.8, "lead": 0.019}, "unclear"),
        ({"train": 0.8, "held": 0.8, "lead": 0.031, "z": 1.9}, "passed"),
        ({"train": 0.8, "held": 0.8, "lead": 0.03, "on_test": 0.011}, "underfit warning"),
        ({"train": 0.8, "held": 0.8, "lead": 0.03, "on_test": 0.009}, "unclear"),
        ({"train": 0.65, "held": 0.65, "lead": 0.029}, "unclear"),
        ({"train": 0.65, "held": 0.65, "lead": 0.027}, "passed"),
        ({"train": 0.8, "held": 0.8, "lead": 0, "z": 0, "margin": 0.061}, "unclear"),
        ({"train": 0.8, "held": 0.8, "lead": 0, "z": 0, "margin": 0.059}, "passed"),
        ({"train": 0.8, "held": 0.8, "lead": -0.1, "z": -5}, "unclear"),
        ({"train": 0.999, "held": 0.82, "lead": 0.015}, "overfit warning"),
        ({"train": 0.999, "held": 0.82, "lead": 0.014}, "overfit note"),
        ({"train": 0.999, "held": 0.82, "lead": 0.001, "z": 0.2}, "overfit note"),
        ({"train": 0.999, "held": 0.82, "lead": 0.05}, "overfit warning"),
        ({"train": 0.971, "held": 0.88, "lead": 0.02, "metric": R2}, "overfit warning"),
        ({"train": 0.969, "held": 0.88, "lead": 0.02, "metric": R2}, "unclear"),
        ({"train": 0.971, "held": 0.88, "lead": 0.018, "metric": R2}, "passed"),
        ({"train": 0.9, "held": 0.79, "lead": 0.09}, "underfit warning"),
        ({"train": 0.901, "held": 0.8}, "overfit warning"),
        ({"train": 0.899, "held": 0.8}, "unclear"),
        ({"train": 0.921, "held": 0.8, "metric": BALANCED_ACCURACY}, "overfit warning"),
        ({"train": 0.919, "held": 0.8, "metric": BALANCED_ACCURACY}, "unclear"),
        ({"train": 0.951, "held": 0.8, "metric": R2}, "overfit warning"),
        ({"train": 0.949, "held": 0.8, "metric": R2}, "unclear"),
        ({"train": 0.629, "held": 0.6}, "underfit warning"),
        ({"train": 0.631, "held": 0.6}, "unclear"),
        ({"train": 0.599, "held": 0.58, "metric": BALANCED_ACCURACY}, "underfit warning"),
        ({"train": 0.601, "held": 0.58, "metric": BALANCED_ACCURACY}, "unclear"),
        ({"train": 0.099, "held": 0.08, "metric": R2}, "underfit warning"),
        ({"train": 0.101, "held": 0.08, "metric": R2}, "unclear"),
    ],
)
def test_cut_offs(monkeypatch, figures, expected):
    assert judged(monkeypatch, **figures) == expected


@pytest.mark.parametrize(("metric", "figures"), [("rmse", 1), ("mae", 0), ("r2", 0)])
def test_the_share_of_error_to_remove_is_the_plans_or_is_left_to_it(metric, figures):
    report = build(thirds(curved()), metric=metric)
    said = re.findall(r"(\d+%) less error", finding(report, "underfit").title)
    assert said == re.findall(r"(\d+%) of the error", report.plan.steps[0].worth)[:figures]
