"""Metrics, thresholds, calibration and fit, through `build`."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import confusion_matrix, roc_auc_score

import reportgen
from tests.runs import build, finding, frames, planted

TEN = pd.DataFrame({"y_true": [0] * 5 + [1] * 5, "y_score": [-0.8, -0.4, 0, 0.4, 0.8, 0.2, 0.6, 1, 1.4, 1.8]})


def test_the_worked_example():
    report = build(TEN, threshold=0.5)
    assert report.sections["thresholds"].values["confusion"] == {"tp": 4, "fp": 1, "tn": 4, "fn": 1}
    assert report.splits["val"].metrics["roc_auc"].value == pytest.approx(0.88)
    assert "log_loss" not in report.splits["val"].metrics


@pytest.mark.parametrize(("threshold", "cost"), [(0, 3), (0.25, 12), (0.5, 11), (0.75, 21), (1, 20)])
def test_the_worked_examples_costs(threshold, cost):
    values = build(TEN, threshold=threshold, cost_fp=1, cost_fn=10).sections["thresholds"].values
    assert (values["cost"], values["best_cost"], values["best_cost_threshold"]) == (cost, 2, 0.2)


def test_raw_scores_are_cut_at_the_highest_youden_threshold_and_called_optimistic():
    report = build(TEN, cost_fn=10)
    assert report.sections["thresholds"].values["threshold"] == 1
    assert any("optimistic" in line for line in report.assumptions)


def test_calling_nothing_positive_can_be_cheapest():
    values = build(TEN.assign(y_true=TEN.y_true[::-1].to_numpy()), cost_fp=100).sections["thresholds"].values
    assert values["best_cost"] == 5
    assert values["best_cost_threshold"] > 1.8


def test_the_cheapest_threshold_comes_from_validation_and_is_scored_on_test_with_weights():
    rng = np.random.default_rng(0)
    run = {name: f.assign(sample_weight=rng.uniform(0, 3, len(f))) for name, f in frames(rows=1000).items()}
    values = build(run, cost_fn=3).sections["thresholds"].values

    def cost(frame, threshold):
        counts = confusion_matrix(frame.y_true, frame.y_score >= threshold, sample_weight=frame.sample_weight)
        return counts[0, 1] + 3 * counts[1, 0]

    assert values["best_cost"] == pytest.approx(min(cost(run["val"], score) for score in run["val"].y_score))
    assert values["test"]["best_cost"] == pytest.approx(cost(run["test"], values["best_cost_threshold"]))


def test_hard_labels_give_one_roc_point_and_say_why():
    report = planted(hard_labels=True)
    assert report.headline.metric == "balanced_accuracy"
    assert "single ROC point" in report.sections["curves"].verdict


def test_a_threshold_without_scores_is_refused():
    with pytest.raises(reportgen.InputError, match="--threshold needs"):
        reportgen.build(frames(hard_labels=True), threshold=0.3)


def test_never_spam_is_misleading():
    report = build(pd.DataFrame({"y_true": ["spam"] * 2 + ["ham"] * 98, "y_pred": "ham"}))
    assert report.splits["val"].metrics["accuracy"].value == 0.98
    assert finding(report, "misleading-accuracy").severity == "warning"


def test_a_good_ranking_with_a_poor_threshold_is_only_a_note():
    rng = np.random.default_rng(0)
    score = expit(1.5 * rng.normal(size=20_000) - 5)
    report = build(pd.DataFrame({"y_true": (rng.random(20_000) < score).astype(int), "y_score": score}))
    assert report.headline.metric == "average_precision"
    assert finding(report, "misleading-accuracy").severity == "note"


def test_folds_are_pooled_with_their_own_figures_beside():
    rows = frames()["train"][["y_true", "y_score"]].assign(fold=lambda frame: frame.index % 3)
    report = build(rows)
    assert report.splits["val"].metrics["roc_auc"].value == pytest.approx(roc_auc_score(rows.y_true, rows.y_score))
    for fold, part in rows.groupby("fold"):
        figures = report.sections["metrics"].values["folds"][str(fold)]["metrics"]
        assert figures["roc_auc"].value == pytest.approx(roc_auc_score(part.y_true, part.y_score))


def test_regression_outliers_are_counted():
    rng = np.random.default_rng(0)
    label = rng.normal(size=500)
    prediction = label + rng.uniform(-0.1, 0.1, 500) + 5 * (np.arange(500) < 3)
    assert build(pd.DataFrame({"y_true": label, "y_pred": prediction})).sections["residuals"].values["outliers"] == 3


def test_stretched_predictions_are_called_too_extreme():
    val = frames(task="regression")["val"][["y_true", "y_pred"]]
    assert "no clear bias" in build(val).sections["residuals"].verdict
    stretched = val.assign(y_pred=1.5 * val.y_pred - 0.5 * val.y_pred.mean())
    assert "too extreme" in build(stretched).sections["residuals"].verdict
